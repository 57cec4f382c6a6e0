"""What the robot worlds share."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.base import Painter
from sensorimotor_gym.checks import check_choice
from sensorimotor_gym.env import WorldEnv
from sensorimotor_gym.motors import MotorBox
from sensorimotor_gym.robot.camera import BLUE, COLOR_NAMES, GREEN, RED, Scene
from sensorimotor_gym.robot.text import robot_text
from sensorimotor_gym.world import World
lazy from sensorimotor_gym.rendering.robot import RobotPainter

FOCUS_KEYS = {"r": RED, "g": GREEN, "b": BLUE}


def focus_caption(focus: int) -> str:
    """Says which colour is in focus."""
    return f"focus: {COLOR_NAMES[focus]}"


class RobotEnv(WorldEnv):
    """A robot with a camera in the middle of a room. Episodes end by truncation only.

    Attributes:
        title: The name of the world in pictures.
        sensor_names: What each number of an observation means.
        motor_bins: The number of settings of each motor. A discrete action counts through them,
            the last motor fastest.
    """

    keys = FOCUS_KEYS
    key_help = "R, G and B focus on a colour"
    title: str
    sensor_names: tuple[str, ...]
    motor_bins: tuple[int, ...]

    def __init__(
        self,
        next_states: Array,
        observations: Array,
        rewards: Array,
        start_states: Array,
        continuous: bool,
        render_mode: str | None,
    ) -> None:
        self.continuous = check_choice("continuous", continuous, [False, True])
        never = np.zeros(len(next_states), bool)
        super().__init__(
            World(next_states, observations, rewards, never, start_states),
            gym.spaces.Box(0.0, 1.0, (len(self.sensor_names),), np.float32),
            MotorBox(self.motor_bins) if continuous else None,
            render_mode,
        )

    def scene(self, state: int) -> Scene:
        """Returns what stands in the room in a state."""
        raise NotImplementedError

    def caption(self, state: int) -> str:
        """Returns a few words on a state, for pictures."""
        raise NotImplementedError

    def action_for_key(self, key: str) -> Any:
        """Returns the action that a key takes now, as motor values if those are continuous."""
        action = self._discrete_action_for_key(key)
        if not isinstance(self.action_space, MotorBox):
            return action
        settings = np.array(np.unravel_index(action, self.motor_bins))
        return ((2 * settings + 1) / self.motor_bins - 1).astype(np.float32)

    def make_painter(self) -> Painter:
        """Returns the painter of this world."""
        return RobotPainter(self.title, self.sensor_names, self.scene, self.caption)

    def describe(self, world: World, trail: Sequence[int], observation: Array) -> str:
        """Returns the room, the camera strip and the sensors as text."""
        sensors = dict(zip(self.sensor_names, observation.tolist(), strict=True))
        return robot_text(self.scene(trail[-1]), self.caption(trail[-1]), sensors)

    def _discrete_action_for_key(self, key: str) -> int:
        return self.keys[key]

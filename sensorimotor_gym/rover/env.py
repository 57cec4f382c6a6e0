"""The rover environment."""

from collections.abc import Mapping
from operator import index
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.base import REMAKE, bad_action
from sensorimotor_gym.batch import NO_LIMIT
from sensorimotor_gym.checks import check_choice, check_number
from sensorimotor_gym.maze.common import EpisodesInLayouts
from sensorimotor_gym.maze.layout import Cell
from sensorimotor_gym.maze.motion import KEYS
from sensorimotor_gym.motors import motor_values
from sensorimotor_gym.rover.batch import RoverBatch
from sensorimotor_gym.rover.driving import SPEEDS, Wheels
from sensorimotor_gym.settings import derived, guard_settings

_ONE = np.ones(1, bool)


@guard_settings(REMAKE)
class RoverEnv(EpisodesInLayouts):
    """A round robot on two wheels, at continuous positions in a maze.

    Action 0 goes 0.4 cells forward, 1 turns 30 degrees left, and 2 as far right. The rover is 0.4
    cells wide, and slides along walls. It starts in the middle of a cell, and has arrived once its
    own middle is in a goal's cell. `info["state"]` is 4 times its cell plus its nearest heading,
    as in a maze with turning. The settings that are not listed here are those of every maze.

    Args:
        sensor: `"ranges"`, `"camera"`, or `"pose"` for `(x, y)` and the unit vector ahead.
        continuous: Whether actions are the speeds of the left and right wheels, from -1 to 1.
        motion_error: The deviation of each distance and each turn, as a share of it.
    """

    keys, key_help = KEYS["turning"]

    def __init__(
        self,
        layout: Any = None,
        *,
        legend: Mapping[Any, str] | None = None,
        cell_size: float | None = None,
        sensor: str = "ranges",
        continuous: bool = False,
        motion_error: float = 0.05,
        rays: int = 12,
        max_range: float = 8.0,
        image_size: int = 64,
        noise_probability: float = 1.0,
        noise_variance: float = 0.0,
        misread_probability: float = 0.0,
        slip_probability: float = 0.0,
        start: Cell | str | None = None,
        goal: Cell | str | None = None,
        task: str = "goal",
        step_cost: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(render_mode)
        self.sensor = check_choice("sensor", sensor, ["ranges", "pose", "camera"])
        self.continuous = bool(check_choice("continuous", continuous, [False, True]))
        self.motion_error = check_number("motion_error", motion_error, 0, 1)
        self.rays, self.max_range, self.image_size = rays, max_range, image_size
        self.noise_probability, self.noise_variance = noise_probability, noise_variance
        self.misread_probability, self.slip_probability = misread_probability, slip_probability
        self.start, self.goal, self.task, self.step_cost = start, goal, task, step_cost
        self.legend, self.cell_size = legend, cell_size
        wheels = Wheels(self.motion_error, self.continuous)
        self.observation_space = self._bind(self._read_layouts(layout), wheels)
        motors = gym.spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.action_space = motors if continuous else gym.spaces.Discrete(len(SPEEDS))
        self._batch = self.make_batch(1, NO_LIMIT)
        self._has_keys = self._is_ready = False
        self._labels: dict[str, Any] = {}

    @derived("pass start=(x, y) to reset(options=...)")
    def pose(self) -> Array:
        """The true `(x, y)`, and the unit vector ahead."""
        pose: Array = self._batch.whereabouts()[0]
        return pose

    def make_batch(self, count: int, step_limit: int) -> RoverBatch:
        """Returns compiled copies of this rover. A single one is a batch of one."""
        return RoverBatch(self._source, count, step_limit)

    def action_for_key(self, key: str) -> Any:
        """Returns the action that a key takes, as the wheels' speeds if those are continuous."""
        return SPEEDS[self.keys[key]].astype(np.float32) if self.continuous else self.keys[key]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Starts an episode. Options hold for that episode alone."""
        plan = self._batch.plan(_ONE, options)
        super().reset(seed=seed)
        if seed is not None or not self._has_keys:
            self._forget_keys()
        self._batch.restart(_ONE, plan)
        self._enter(self._batch.scene(0))
        self._labels = {key: column.item() for key, column in self._batch.infos().items()}
        self._is_ready = True
        self._trail.clear()
        return self._observe(), self._labels.copy()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Takes an action. The step limit is the registration's, so nothing is truncated here."""
        batch = self._batch
        copies = batch.copies
        if self.continuous:
            batch.run.motion.speeds[0] = motor_values(action, (2,))
        else:
            try:
                copies.actions[0] = index(action)
            except TypeError, OverflowError:
                raise bad_action(action, len(SPEEDS)) from None
        if not self._is_ready:
            raise gym.error.ResetNeeded("call reset() before step()")
        if not batch.advance():
            raise bad_action(action, len(SPEEDS))
        info = self._labels.copy()
        info["state"] = batch.run.agents.states.item(0)
        if has_arrived := copies.terminated.item(0):
            info["is_success"], copies.ended[0] = True, False
        return self._observe(), copies.rewards.item(0), has_arrived, False, info

    def _forget_keys(self) -> None:
        self._batch.seed(self.np_random)
        self._has_keys = True

    def _observe(self) -> Array:
        observation: Array = self._batch.first_observation.copy()
        if self._renders:
            self._keep_for_pictures(self.pose, observation)
        return observation

"""The bluebot task (section 3.1.2)."""

from typing import Any

import numpy as np

from sensorimotor_gym.base import REMAKE
from sensorimotor_gym.robot import track
from sensorimotor_gym.robot.camera import BLUE, GREY, RED, Scene, film, largest_blob
from sensorimotor_gym.robot.env import RobotEnv, focus_caption
from sensorimotor_gym.settings import guard_settings

_STATES = (track.PHASES, 3)  # phase of the blue robot, focus


def _scene(phase: Any) -> Scene:
    centers = track.PLACE_CENTERS[track.PLACE_OF_PHASE[phase], None]
    return Scene(np.zeros(()), centers, np.array([BLUE]), GREY)


@guard_settings(REMAKE)
class BluebotEnv(RobotEnv):
    """A fixed camera, and a blue robot that oscillates across its view.

    The sensors say whether blue is seen, the size of its box, and where that is from left (0) to
    right (1). All are 0 unless the last action focused on blue.

    The action focuses on red (0), green (1) or blue (2). Focusing on blue pays 1 while the robot
    runs to the right and -1 while it runs to the left, which no single observation shows.

    Args:
        speed: Places that the blue robot moves a step, of 40 across. The fast variant is 4.
        continuous: Whether the action is the focus motor as a Box in [-1, 1].
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
    """

    title = "Bluebot"
    sensor_names = ("blue seen", "size", "position")
    motor_bins = (3,)

    def __init__(
        self, *, speed: int = 1, continuous: bool = False, render_mode: str | None = None
    ) -> None:
        self.speed = speed = track.check_speed(speed)
        phase, focus = np.indices(_STATES).reshape(2, -1)
        size, position = largest_blob(film(_scene(phase)), BLUE)
        seen = (focus == BLUE) & (size > 0)
        next_states = np.ravel_multi_index(
            (phase[:, None] + speed, np.arange(3)), _STATES, mode="wrap"
        )
        super().__init__(
            next_states=next_states,
            observations=np.column_stack([seen, seen * size, seen * position]),
            rewards=(seen * track.DIRECTION_OF_PHASE[phase])[next_states],
            start_states=np.flatnonzero(track.on_orbit(phase, speed) & (focus == RED)),
            continuous=continuous,
            render_mode=render_mode,
        )

    def scene(self, state: int) -> Scene:
        """Returns what stands in the room in a state."""
        return _scene(state // 3)

    def caption(self, state: int) -> str:
        """Names the colour in focus."""
        return focus_caption(state % 3)

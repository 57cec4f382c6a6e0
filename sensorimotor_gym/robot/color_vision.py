"""The colour-vision task (section 3.1.1)."""

from typing import Any

import numpy as np

from sensorimotor_gym.base import REMAKE
from sensorimotor_gym.robot import track
from sensorimotor_gym.robot.camera import BLUE, GREEN, RED, Scene, film, largest_blob
from sensorimotor_gym.robot.env import FOCUS_KEYS, RobotEnv, focus_caption
from sensorimotor_gym.settings import guard_settings

HEADINGS = 60
TURNS = np.arange(-3, 4)
"""Headings turned in a step, clockwise, at each of the seven rotation speeds."""

_RED_CENTER = (1.0, -1.7)
_STATES = (HEADINGS, track.PHASES, 3)  # heading, phase of the blue robot, focus


def _scene(heading: Any, place: Any) -> Scene:
    blue = track.PLACE_CENTERS[place]
    centers = np.stack([np.broadcast_to(_RED_CENTER, blue.shape), blue], axis=-2)
    return Scene(np.asarray(heading * 2 * np.pi / HEADINGS), centers, np.array([RED, BLUE]), GREEN)


@guard_settings(REMAKE)
class ColorVisionEnv(RobotEnv):
    """A turning camera in a green room, with a still red robot and an oscillating blue one.

    The sensors are three flags for the colours in view, then the size of the box round the largest
    area of the focused colour, and whether that box is left (0), central (0.5) or right (1).

    Action `3 * rotation + focus` turns by `6 * (rotation - 3)` degrees clockwise, and focuses on
    red (0), green (1) or blue (2). Having the blue robot central and in focus pays 1 while it runs
    to the right and -1 while it runs to the left, which no single observation shows.

    Args:
        speed: Places that the blue robot moves a step, of 40 across. The fast variant is 4.
        continuous: Whether actions are the two motors (rotation, focus) as a Box in [-1, 1].
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
    """

    title = "Colour vision"
    sensor_names = ("red in view", "green in view", "blue in view", "focus size", "focus position")
    motor_bins = (len(TURNS), 3)
    keys = {"left": 3, "right": 15, "space": 9} | {key: 9 + c for key, c in FOCUS_KEYS.items()}
    key_help = "Left and Right turn, Space waits, R, G and B focus on a colour"

    def __init__(
        self, *, speed: int = 1, continuous: bool = False, render_mode: str | None = None
    ) -> None:
        self.speed = speed = track.check_speed(speed)
        heading, phase, focus = np.indices(_STATES).reshape(3, -1)
        place = track.PLACE_OF_PHASE[phase]

        image = film(_scene(np.arange(HEADINGS)[:, None], np.arange(track.PLACES)))
        blobs = np.array([largest_blob(image, color) for color in (RED, GREEN, BLUE)])
        in_view = blobs[:, 0, heading, place] > 0
        size, position = blobs[focus, :, heading, place].T
        third = np.floor(position * 3) / 2

        rotation, new_focus = np.indices(self.motor_bins).reshape(2, -1)
        next_states = np.ravel_multi_index(
            (heading[:, None] + TURNS[rotation], phase[:, None] + speed, new_focus),
            _STATES,
            mode="wrap",
        )
        pay = ((focus == BLUE) & (third == 0.5)) * track.DIRECTION_OF_PHASE[phase]
        super().__init__(
            next_states=next_states,
            observations=np.column_stack([*in_view, size, third]),
            rewards=pay[next_states],
            start_states=np.flatnonzero(track.on_orbit(phase, speed) & (focus == RED)),
            continuous=continuous,
            render_mode=render_mode,
        )

    def scene(self, state: int) -> Scene:
        """Returns what stands in the room in a state."""
        heading, phase, _ = np.unravel_index(state, _STATES)
        return _scene(heading, track.PLACE_OF_PHASE[phase])

    def caption(self, state: int) -> str:
        """Names the colour in focus."""
        return focus_caption(state % 3)

    def _discrete_action_for_key(self, key: str) -> int:
        kept_focus = 0 if key in FOCUS_KEYS else self._state % 3
        return self.keys[key] + kept_focus

"""The overheating toy (section 3.3)."""

from typing import Any

import numpy as np

from sensorimotor_gym.base import REMAKE
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.robot.camera import BLUE, GREEN, GREY, RED, Scene, film
from sensorimotor_gym.robot.env import RobotEnv
from sensorimotor_gym.settings import guard_settings

LIMIT = 5
"""The counter at which the toy overheats."""

_CENTER = np.array([(0.0, -2.0)])


@guard_settings(REMAKE)
class OverheatingToyEnv(RobotEnv):
    """A toy that warms when played with, and overheats if played with too much.

    Action 1 interacts and raises a hidden counter; action 0 lowers it, down to 0. The toy is green
    at 0 and red from 1 to 4. At 5 it turns blue and ignores the robot until the counter has cooled
    to 0. The sensors are three flags: red, green, blue.

    An interaction pays a quarter of the counter that it leads to, but -1 if it overheats the toy
    and nothing while the toy is blue. The best player stays between 3 and 4, which look alike.

    Args:
        cooling_rate: How far the counter falls a step while the toy is blue. At the paper's rates
            of 1 and 2 it stays blue for 5 and 3 steps.
        continuous: Whether the action is one motor as a Box in [-1, 1], which interacts from 0 up.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
    """

    title = "Overheating toy"
    sensor_names = ("red", "green", "blue")
    motor_bins = (2,)
    keys = {"down": 0, "up": 1}  # noqa: RUF012
    key_help = "Up interacts, Down rests"

    def __init__(
        self, *, cooling_rate: int = 1, continuous: bool = False, render_mode: str | None = None
    ) -> None:
        self.cooling_rate = cooling_rate = check_integer("cooling_rate", cooling_rate, 1, LIMIT)
        # The states run from cold to overheated, and on through the cooling back to cold.
        self._counters = np.r_[np.arange(LIMIT), np.arange(LIMIT, 0, -cooling_rate)]
        state = np.arange(len(self._counters))
        hot = state >= LIMIT
        onward = (state + 1) % len(state)
        rested = np.where(hot, onward, np.maximum(state - 1, 0))
        pay = np.select([hot, onward == LIMIT], [0.0, -1.0], onward / (LIMIT - 1))
        colors = film(self.scene(state)).colors
        super().__init__(
            next_states=np.column_stack([rested, onward]),
            observations=np.column_stack([(colors == c).any(axis=1) for c in (RED, GREEN, BLUE)]),
            rewards=np.column_stack([np.zeros(len(state)), pay]),
            start_states=np.array([0]),
            continuous=continuous,
            render_mode=render_mode,
        )

    def scene(self, state: Any) -> Scene:
        """Returns what stands in the room in a state."""
        color = np.where(state >= LIMIT, BLUE, np.where(state > 0, RED, GREEN))
        return Scene(np.zeros(()), _CENTER, color[..., None], GREY)

    def caption(self, state: int) -> str:
        """Gives the hidden counter."""
        return f"hidden counter: {self._counters[state]}" + ", cooling" * (state >= LIMIT)

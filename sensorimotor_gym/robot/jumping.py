"""The jumping robot (section 3.2)."""

from typing import Any

import numpy as np

from sensorimotor_gym.base import REMAKE
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.robot.camera import BLUE, GREY, RED, Scene, film
from sensorimotor_gym.robot.env import RobotEnv, focus_caption
from sensorimotor_gym.settings import guard_settings

_AHEAD, _BEHIND = (0.0, -2.2), (0.0, 2.2)
_MISS_REWARD = -0.25
_MAX_PERIOD = 10_000


@guard_settings(REMAKE)
class JumpingRobotEnv(RobotEnv):
    """A fixed camera, and a blue robot that jumps in and out of its view.

    The one sensor says whether the focused colour is in view. An episode starts at any point of
    the robot's cycle.

    The action focuses on red (0), green (1) or blue (2). Focusing on blue pays 1 if the robot is
    then in view and -0.25 if it is not, so the best player counts.

    Args:
        period: Steps from one appearance to the next. The paper uses 3 and 5.
        visible_steps: Steps of each period that the robot spends in view.
        continuous: Whether the action is the focus motor as a Box in [-1, 1].
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
    """

    title = "Jumping robot"
    sensor_names = ("focus in view",)
    motor_bins = (3,)

    def __init__(
        self,
        *,
        period: int = 3,
        visible_steps: int = 1,
        continuous: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.period = check_integer("period", period, 2, _MAX_PERIOD)
        self.visible_steps = check_integer("visible_steps", visible_steps, 1, period - 1)
        states = (self.period, 3)
        phase, focus = np.indices(states).reshape(2, -1)
        seen = (film(self._scene(phase)).colors == focus[:, None]).any(axis=1)
        next_states = np.ravel_multi_index((phase[:, None] + 1, np.arange(3)), states, mode="wrap")
        super().__init__(
            next_states=next_states,
            observations=seen[:, None],
            rewards=np.where(focus == BLUE, np.where(seen, 1.0, _MISS_REWARD), 0.0)[next_states],
            start_states=np.flatnonzero(focus == RED),
            continuous=continuous,
            render_mode=render_mode,
        )

    def scene(self, state: int) -> Scene:
        """Returns what stands in the room in a state."""
        return self._scene(state // 3)

    def caption(self, state: int) -> str:
        """Names the colour in focus and the step of the cycle."""
        return f"{focus_caption(state % 3)}, step {state // 3 + 1} of {self.period}"

    def _scene(self, phase: Any) -> Scene:
        ahead = np.asarray(phase < self.visible_steps)[..., None, None]
        return Scene(np.zeros(()), np.where(ahead, _AHEAD, _BEHIND), np.array([BLUE]), GREY)

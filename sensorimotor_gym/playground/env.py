"""What the worlds of the playground share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.base import REMAKE, BaseEnv, Painter, bad_action
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.settings import guard_settings
lazy from sensorimotor_gym.rendering.playground import PlaygroundPainter

LEARNABLE, STATIC, TOO_HARD, PLAIN = PARTS = "learnable", "static", "too hard", "plain"
"""What a step can belong to. A plain step shows nothing new."""

type Outcome = tuple[Sequence[float], str]
"""A reading, and the part that the step belongs to."""


class Moment(NamedTuple):
    """What a picture shows of a step."""

    part: str
    caption: str


@guard_settings(REMAKE)
class PlaygroundEnv(BaseEnv):
    """A world with no reward, whose `info["part"]` says what each step belongs to.

    Args:
        level: Which of the worlds of its kind this is. It seeds the rules, and not the luck.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.

    Attributes:
        title: The name of the world in pictures.
        sensor_names: What each number of an observation means. All lie from 0 to 1.
        settles_at: The number of steps after which its rules no longer change.
    """

    title: str
    sensor_names: tuple[str, ...]
    settles_at = 0

    def __init__(self, *, level: int = 0, render_mode: str | None = None) -> None:
        super().__init__(render_mode)
        self.level = check_integer("level", level)
        self.observation_space = gym.spaces.Box(0.0, 1.0, (len(self.sensor_names),), np.float32)
        self.action_space = self._generate(
            np.random.default_rng([self.level, *self.title.encode()])
        )
        self._has_begun = False

    @property
    def scene_now(self) -> None:
        """Its pictures need nothing but the trail."""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Starts an episode."""
        if options:
            raise ValueError(f"this world takes no reset options, got {list(options)}")
        super().reset(seed=seed)
        self._trail.clear()
        self._has_begun = True
        return self._observe(self._start(), PLAIN), {"part": PLAIN}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Takes an action. Motors are clipped to their range."""
        space = self.action_space
        if isinstance(space, gym.spaces.Discrete):
            if action not in space:
                raise bad_action(action, int(space.n))
            command: Any = int(action)
        else:
            motors = np.asarray(action, float)
            if motors.shape != space.shape or not np.isfinite(motors).all():
                raise ValueError(
                    f"action must be finite and of shape {space.shape}, got {action!r}"
                )
            command = [min(max(motor, -1.0), 1.0) for motor in motors.tolist()]
        if not self._has_begun:
            raise gym.error.ResetNeeded("call reset() before step()")
        reading, part = self._move(command)
        return self._observe(reading, part), 0.0, False, False, {"part": part}

    def guide(self) -> Any:
        """Returns an action that heads for the learnable part, and there roams all over it."""
        raise NotImplementedError

    def settle(self) -> None:
        """Skips to the rules that hold in the end."""

    def make_painter(self) -> Painter:
        """Returns the painter of this world."""
        return PlaygroundPainter(self.title, self.sensor_names, PARTS)

    def describe(self, scene: None, trail: Sequence[Moment], observation: Array) -> str:
        """Returns the part and the sensors as text."""
        sensors = zip(self.sensor_names, observation.tolist(), strict=True)
        readings = ", ".join(f"{name} {value:.2f}" for name, value in sensors)
        return f"{self.title}, {trail[-1].caption}: {trail[-1].part}\n{readings}\n"

    def _generate(self, generator: np.random.Generator) -> gym.Space[Any]:
        """Draws the rules of a level, and returns the space of actions."""
        raise NotImplementedError

    def _start(self) -> Sequence[float]:
        """Returns the first reading of an episode."""
        raise NotImplementedError

    def _move(self, action: Any) -> Outcome:
        raise NotImplementedError

    def _caption(self) -> str:
        """Returns a few words on the state."""
        raise NotImplementedError

    def _static(self, sensors: int) -> list[float]:
        return list(self.np_random.random(sensors).tolist())

    def _observe(self, reading: Sequence[float], part: str) -> Array:
        observation = np.array(reading, np.float32)
        if self._renders:
            self._keep_for_pictures(Moment(part, self._caption()), observation)
        return observation

    def _forget_keys(self) -> None:
        """It draws straight from `np_random`."""


def motors(count: int) -> gym.Space[Any]:
    """Returns the space of that many continuous motors."""
    return gym.spaces.Box(-1.0, 1.0, (count,), np.float32)

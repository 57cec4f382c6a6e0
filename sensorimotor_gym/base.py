"""What every env has, whatever steps it: pictures, keys to play with, and a compiled batch."""

import copy
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_choice
from sensorimotor_gym.rendering.screen import Screen
from sensorimotor_gym.settings import guard_settings
lazy from sensorimotor_gym.batch import Batch

TRAIL_LENGTH = 12
REMAKE = "call gym.make again with {name}=..."
"""The advice on a setting of a world."""


class Painter(Protocol):
    """Draws one kind of world."""

    def paint(self, scene: Any, trail: Sequence[Any], observation: Any, /) -> Array:
        """Returns a new RGB frame. The trail holds the last few states, ending in the present."""


@guard_settings(None, render_mode="")
class BaseEnv(gym.Env[Any, Any]):
    """An environment that draws itself.

    Attributes:
        screen: What `render_mode="human"` shows, and where wrappers add their drawings.
        keys: For keyboard play, the action of each key, by pygame's name for the key.
        key_help: The same in words.
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 10}  # noqa: RUF012
    keys: Mapping[str, int]
    key_help: str

    def __init__(self, render_mode: str | None = None) -> None:
        self._trail: deque[Any] = deque(maxlen=TRAIL_LENGTH)
        self._renders = False
        self.render_mode = self._change_render_mode(render_mode)
        self.screen = Screen(self)
        self._painter: Painter | None = None

    @property
    def scene_now(self) -> Any:
        """What stays the same through the present episode: its `World`, or what builds that."""
        raise NotImplementedError

    @property
    def draws_scenes(self) -> bool:
        """Whether the scene is drawn anew for each episode."""
        return False

    @property
    def np_random(self) -> np.random.Generator:
        """The generator that the keys of noise and slip come from. A new one acts at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        self._forget_keys()

    def make_batch(self, count: int, step_limit: int) -> Batch:
        """Returns compiled copies of this env, which is the first use of Numba in most worlds."""
        raise NotImplementedError

    def make_painter(self) -> Painter:
        """Returns the painter of this world, which is the first use of pygame."""
        raise NotImplementedError(f"to draw frames, {type(self).__name__} needs a make_painter")

    def describe(self, scene: Any, trail: Sequence[Any], observation: Any, /) -> str:
        """Returns the picture of `render_mode="ansi"`."""
        raise NotImplementedError(f"to render text, {type(self).__name__} needs a describe")

    def action_for_key(self, key: str) -> Any:
        """Returns the action that a key in `keys` takes now."""
        return self.keys[key]

    def render(self) -> Any:
        """Returns a frame or text, or in `human` mode updates the window."""
        if self.render_mode is None:
            gym.logger.warn('render() needs a mode, as in gym.make(id, render_mode="rgb_array")')
            return None
        if not self._trail:
            raise gym.error.ResetNeeded("call reset() before render()")
        if self.render_mode == "human":
            if not self.screen.closed:
                frame = self.picture(self.scene_now, self._trail, self._reading)
                self.screen.show(frame, self.metadata["render_fps"])
            return None
        return self.picture(self.scene_now, self._trail, self._reading)

    def picture(self, scene: Any, trail: Any, observation: Any) -> Any:
        """Returns the frame or the text of a moment, as the render mode asks."""
        if self.render_mode == "ansi":
            return self.describe(scene, trail, observation)
        return self.painter.paint(scene, trail, observation)

    @property
    def painter(self) -> Painter:
        """The painter, made on first use."""
        if self._painter is None:
            self._painter = self.make_painter()
        return self._painter

    def close(self) -> None:
        """Closes the window, if there is one."""
        self.screen.release()

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_painter": None}

    def _forget_keys(self) -> None:
        """Makes the next step or reset take new keys from `np_random`."""
        raise NotImplementedError

    def _change_render_mode(self, mode: str | None) -> str | None:
        check_choice("render_mode", mode, [None, *self.metadata["render_modes"]])
        if not self._renders:
            self._trail.clear()  # No trail has been kept since.
        self._renders = mode is not None
        return mode

    def _keep_for_pictures(self, state: Any, reading: Any) -> None:
        self._trail.append(state)
        self._reading = reading.copy()
        if self.render_mode == "human" and self.screen.owner is self:
            self.render()


def bad_action(action: Any, count: int) -> ValueError:
    """Returns the error for what is not one of `count` discrete actions."""
    return ValueError(f"action must be an integer from 0 to {count - 1}, got {action!r}")

"""Steps one copy of a world's tables, in plain Python."""

import copy
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from operator import index
from typing import Any, Protocol, Self

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_choice
from sensorimotor_gym.motors import MotorBox
from sensorimotor_gym.rendering.screen import Screen
from sensorimotor_gym.rng import new_keys, normal, uniform
from sensorimotor_gym.settings import guard_settings, store
from sensorimotor_gym.world import World, check_world

TRAIL_LENGTH = 12
REMAKE = "call gym.make again with {name}=..."
"""The advice on a setting of a world."""

_BLOCK = 512


class Painter(Protocol):
    """Draws one kind of world."""

    def paint(self, world: World, trail: Sequence[int], observation: Array) -> Array:
        """Returns a new RGB frame. The trail holds the last few states, ending in the present."""


@guard_settings(None, world="return other tables from world_for", render_mode="")
class WorldEnv(gym.Env[Array, Any]):
    """An environment that looks its tables up, and adds noise and slip.

    A subclass builds the tables and says how they look. It holds the rules; this class has none.

    Attributes:
        world: The tables of the present episode.
        screen: What `render_mode="human"` shows, and where wrappers add their drawings.
        keys: For keyboard play, the action of each key, by pygame's name for the key.
        key_help: The same in words.
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 10}  # noqa: RUF012
    world: World
    keys: Mapping[str, int]
    key_help: str

    def __init__(
        self,
        world: World,
        observation_space: gym.spaces.Box,
        motors: MotorBox | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._trail: deque[int] = deque(maxlen=TRAIL_LENGTH)
        self._renders = False
        self.render_mode = self._change_render_mode(render_mode)
        if motors is not None and math.prod(motors.bins) != world.n_actions:
            raise ValueError(
                f"the world has {world.n_actions} actions, but the bins are {motors.bins}"
            )
        if observation_space.shape != world.observations.shape[1:]:
            raise ValueError(
                f"the world has {world.observations.shape[1]} sensors, but the observation space "
                f"has shape {observation_space.shape}"
            )
        self.observation_space = observation_space
        self.action_space = gym.spaces.Discrete(world.n_actions) if motors is None else motors
        self.screen = Screen(self)
        self._action_index: Callable[[Any], int] = index if motors is None else motors.index
        self._n_actions = world.n_actions
        self._state = -1
        self._tick = self._block_start = 0
        self._keys: Array | None = None
        self._painter: Painter | None = None
        self._default_world = world
        self._use(world)

    def world_for(self, options: Mapping[str, Any] | None) -> World:
        """Returns the tables of an episode that `reset` starts with these options."""
        if options:
            raise ValueError(f"this world takes no reset options, got {list(options)}")
        return self._default_world

    def checked_world_for(self, options: Mapping[str, Any] | None) -> World:
        """Returns what `world_for` does, if that fits the env's spaces."""
        world, usual = self.world_for(options), self._default_world
        if world is not usual and _sizes(check_world(world)) != _sizes(usual):
            raise ValueError(
                f"world_for must keep the numbers of actions and sensors at {_sizes(usual)}, "
                f"but gave {_sizes(world)}"
            )
        return world

    @property
    def np_random(self) -> np.random.Generator:
        """The generator that the keys of noise and slip come from. A new one acts at once."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        self._keys, self._tick = None, _BLOCK - 1

    def make_painter(self) -> Painter:
        """Returns the painter of this world, which is the first use of pygame."""
        raise NotImplementedError(f"to draw frames, {type(self).__name__} needs a make_painter")

    def describe(self, world: World, trail: Sequence[int], observation: Array) -> str:
        """Returns the picture of `render_mode="ansi"`."""
        raise NotImplementedError(f"to render text, {type(self).__name__} needs a describe")

    def action_for_key(self, key: str) -> Any:
        """Returns the action that a key in `keys` takes now."""
        return self.keys[key]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Starts an episode. Options hold for that episode alone."""
        world = self.checked_world_for(options)
        super().reset(seed=seed)
        changed = world is not self.world and _chances(world) != _chances(self.world)
        if world is not self.world:
            self._use(world)
        if seed is not None or self._keys is None:
            self._keys = None
            self._draw_block(0)
        else:
            self._tick += 1
            if changed or self._tick >= _BLOCK:
                self._draw_block(self._block_start + self._tick)
        starts = world.start_states
        self._state = int(starts[int(self._chances[self._tick] * len(starts))])
        self._trail.clear()
        return self._observe(self._state, self._tick), {"state": self._state}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Takes an action. The step limit is the registration's, so nothing is truncated here."""
        try:
            move = self._action_index(action)
        except TypeError:
            move = -1
        if not 0 <= move < self._n_actions:
            raise ValueError(
                f"action must be an integer from 0 to {self._n_actions - 1}, got {action!r}"
            )
        if self._state < 0:
            raise gym.error.ResetNeeded("call reset() before step()")
        tick = self._tick = self._tick + 1
        if tick >= _BLOCK:
            tick = self._draw_block(self._block_start + _BLOCK)
        if self._slips[tick] >= 0:
            move = self._slips[tick]
        entry = self._state * self._n_actions + move
        state = self._state = self._next_states[entry]
        observation = self._observe(state, tick)
        return observation, self._rewards[entry], self._terminal[state], False, {"state": state}

    def render(self) -> Any:
        """Returns a frame or text, or in `human` mode updates the window."""
        if self.render_mode is None:
            gym.logger.warn('render() needs a mode, as in gym.make(id, render_mode="rgb_array")')
            return None
        if not self._trail:
            raise gym.error.ResetNeeded("call reset() before render()")
        if self.render_mode == "human":
            if not self.screen.closed:
                frame = self.picture(self.world, self._trail, self._reading)
                self.screen.show(frame, self.metadata["render_fps"])
            return None
        return self.picture(self.world, self._trail, self._reading)

    def picture(self, world: World, trail: Sequence[int], observation: Array) -> Any:
        """Returns the frame or the text of a moment, as the render mode asks."""
        if self.render_mode == "ansi":
            return self.describe(world, trail, observation)
        return self.painter.paint(world, trail, observation)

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
        views = dict.fromkeys(["_next_states", "_rewards", "_terminal", "_painter"])
        return self.__dict__ | views

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._use(self.world)

    def _change_render_mode(self, mode: str | None) -> str | None:
        check_choice("render_mode", mode, [None, *self.metadata["render_modes"]])
        if not self._renders:
            self._trail.clear()  # No trail has been kept since.
        self._renders = mode is not None
        return mode

    def _use(self, world: World) -> None:
        # A memoryview gives Python scalars as fast as a list does, and copies nothing.
        store(self, "world", world)
        self._next_states: Any = world.next_states.ravel().data
        self._rewards: Any = world.rewards.ravel().data
        self._terminal: Any = world.terminal.data
        self._observations: Any = world.observations

    def _draw_block(self, first: int) -> int:
        """Draws the luck of the next ticks, and returns the place of the first in the block.

        Noise has its own keys, so it never moves the path.
        """
        if self._keys is None:
            self._keys, first = new_keys(self.np_random, 3), 0
        world = self.world
        path_key, noisy_key, noise_key = self._keys
        self._block_start = first
        self._tick = 0
        ticks = np.arange(first, first + _BLOCK)
        self._chances = uniform(path_key, ticks)
        self._slips, self._noisy = [-1] * _BLOCK, [False] * _BLOCK
        if world.slip_probability:
            slips = (self._chances / world.slip_probability * world.n_actions).clip(max=2**31)
            self._slips = np.where(slips < world.n_actions, slips.astype(int), -1).tolist()
        if world.noise_variance:
            sensors = world.observations.shape[1]
            self._noisy = (uniform(noisy_key, ticks) < world.noise_probability).tolist()
            noise = normal(noise_key, ticks[:, None] * sensors + np.arange(sensors))
            self._noise = (noise * world.noise_variance**0.5).astype(np.float32)
        return 0

    def _observe(self, state: int, tick: int) -> Array:
        if self._noisy[tick]:
            observation: Array = self._observations[state] + self._noise[tick]
        else:
            observation = self._observations[state].copy()
        if self._renders:
            self._trail.append(state)
            self._reading = observation.copy()
            if self.render_mode == "human" and self.screen.owner is self:
                self.render()
        return observation


def _sizes(world: World) -> tuple[int, int]:
    return world.n_actions, world.observations.shape[1]


def _chances(world: World) -> tuple[float, float, float]:
    return world.slip_probability, world.noise_probability, world.noise_variance

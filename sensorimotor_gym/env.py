"""Steps one copy of a world's tables, in plain Python."""

import math
from collections.abc import Callable, Mapping
from operator import index
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.base import BaseEnv, bad_action
from sensorimotor_gym.checks import is_ours
from sensorimotor_gym.motors import MotorBox
from sensorimotor_gym.rng import MISREAD, new_keys, normal, uniform
from sensorimotor_gym.settings import derived
from sensorimotor_gym.world import Chances, World, check_world
lazy from sensorimotor_gym.batch import Batch
lazy from sensorimotor_gym.table_batch import TableBatch

_BLOCK = 512


class WorldEnv(BaseEnv):
    """An environment that looks its tables up, and adds slip, misreads and noise.

    A subclass builds the tables and says how they look. It holds the rules; this class has none.
    """

    def __init__(
        self,
        world: World,
        observation_space: gym.Space[Any],
        motors: MotorBox | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(render_mode)
        if motors is not None and math.prod(motors.bins) != world.n_actions:
            raise ValueError(
                f"the world has {world.n_actions} actions, but the bins are {motors.bins}"
            )
        self._reading_shape = world.observations.shape[1:]
        if observation_space.shape != self._reading_shape:
            raise ValueError(
                f"the world has {world.n_sensors} sensors of shape {self._reading_shape}, "
                f"but the observation space has shape {observation_space.shape}"
            )
        self.observation_space = observation_space
        self.action_space = gym.spaces.Discrete(world.n_actions) if motors is None else motors
        self._action_index: Callable[[Any], int] = index if motors is None else motors.index
        self._n_actions = world.n_actions
        self._state = -1
        self._tick = self._block_start = 0
        self._keys: Any = None
        self._chances = world.chances
        self._sense: Callable[[int, int], Any] | None = None
        self._default_world = world
        self._use(world)

    @derived("return other tables from world_for")
    def world(self) -> Any:
        """The tables of the present episode."""
        return self._world

    @property
    def scene_now(self) -> Any:
        """The tables of the present episode."""
        return self._world

    def world_for(self, options: Mapping[str, Any] | None) -> World:
        """Returns the tables of an episode that `reset` starts with these options."""
        if options:
            raise ValueError(f"this world takes no reset options, got {list(options)}")
        return self._default_world

    @property
    def overrides_world_for(self) -> bool:
        """Whether `world_for` is a user's, which may give each episode other tables."""
        return not is_ours(type(self).world_for.__module__)

    def checked_world_for(self, options: Mapping[str, Any] | None) -> World:
        """Returns what `world_for` does, if that fits the env's spaces."""
        world, usual = self.world_for(options), self._default_world
        if world is not usual and _sizes(check_world(world)) != _sizes(usual):
            raise ValueError(
                f"world_for must keep the numbers of actions and sensors at {_sizes(usual)}, "
                f"but gave {_sizes(world)}"
            )
        return world

    def make_batch(self, count: int, step_limit: int) -> Batch:
        """Returns compiled copies that step the same tables."""
        return TableBatch(self, count, step_limit)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Starts an episode. Options hold for that episode alone."""
        plan, chances = self._plan(options)
        super().reset(seed=seed)
        changed, self._chances = chances != self._chances, chances
        if seed is not None or self._keys is None:
            self._keys = None
            self._draw_block(0)
        else:
            self._tick += 1
            if changed or self._tick >= _BLOCK:
                self._draw_block(self._block_start + self._tick)
        state = self._state = self._begin(plan, self._path_draws.item(self._tick))
        self._trail.clear()
        return self._observe(state, self._tick), {"state": state, **self._labels}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Takes an action. The step limit is the registration's, so nothing is truncated here."""
        try:
            move = self._action_index(action)
        except TypeError:
            move = -1
        if not 0 <= move < self._n_actions:
            raise bad_action(action, self._n_actions)
        if self._state < 0:
            raise gym.error.ResetNeeded("call reset() before step()")
        tick = self._tick = self._tick + 1
        if tick >= _BLOCK:
            tick = self._draw_block(self._block_start + _BLOCK)
        if self._slips[tick] >= 0:
            move = self._slips[tick]
        entry = self._state * self._n_actions + move
        state = self._state = self._next_states[entry]
        info = self._labels.copy()
        info["state"] = state
        if self._terminal[state]:
            return self._observe(state, tick), self._finish(entry, info), True, False, info
        return self._observe(state, tick), self._rewards[entry], False, False, info

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | dict.fromkeys(["_next_states", "_rewards", "_terminal"])

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._own_tables is None:
            self._use(self._world)
        else:
            self._use_tables(*self._own_tables)

    def _forget_keys(self) -> None:
        self._keys, self._tick = None, _BLOCK - 1

    def _plan(self, options: Mapping[str, Any] | None) -> tuple[Any, Chances]:
        """Checks the options of a reset, and returns what `_begin` needs. It changes nothing."""
        world = self.checked_world_for(options)
        return world, world.chances

    def _begin(self, plan: Any, draw: float) -> int:
        """Takes up the tables of an episode, and returns the start that a draw in [0, 1) picks."""
        if plan is not self._world:
            self._use(plan)
        return int(plan.start_states[int(draw * len(plan.start_states))])

    def _finish(self, entry: int, info: dict[str, Any]) -> float:
        """Returns the reward of a move that ends the episode, and adds to its info."""
        if (success := self.world.success) is not None:
            info["is_success"] = success.item(info["state"])
        return float(self._rewards[entry])

    def _use(self, world: World) -> None:
        self._world: Any = world
        self._own_tables: Any = None  # What a subclass steps in place of the world's.
        self._observations: Any = world.observations
        self._labels: dict[str, Any] = {} if world.success is None else {"is_success": False}
        self._use_tables(world.next_states, world.rewards, world.terminal)

    def _use_tables(self, next_states: Array, rewards: Array, terminal: Array) -> None:
        # A memoryview gives Python scalars as fast as a list does, and copies nothing.
        self._next_states: Any = next_states.ravel().data
        self._rewards: Any = rewards.ravel().data
        self._terminal: Any = terminal.data

    def _draw_block(self, first: int) -> int:
        """Draws the luck of the next ticks, and returns the place of the first in the block.

        Readings have their own keys, so they never move the path.
        """
        if self._keys is None:
            self._keys, first = new_keys(self.np_random, 3), 0
        chances, actions = self._chances, self._n_actions
        path_key, noisy_key, noise_key = self._keys
        self._block_start = first
        self._tick = 0
        ticks = np.arange(first, first + _BLOCK)
        self._path_draws = uniform(path_key, ticks)
        self._slips, self._misreads, self._noisy = [-1] * _BLOCK, [1.0] * _BLOCK, [False] * _BLOCK
        if chances.slip_probability:
            slips = (self._path_draws / chances.slip_probability * actions).clip(max=2**31)
            self._slips = np.where(slips < actions, slips.astype(int), -1).tolist()
        if chances.misread_probability:
            draws = uniform(noisy_key, ticks + MISREAD)
            self._misreads = (draws / chances.misread_probability).tolist()
        if chances.noise_variance:
            self._noisy = (uniform(noisy_key, ticks) < chances.noise_probability).tolist()
            if len(self._reading_shape) == 1:  # A picture's noise is drawn with the picture.
                sensors = self._reading_shape[0]
                noise = normal(noise_key, ticks[:, None] * sensors + np.arange(sensors))
                self._noise = (noise * chances.noise_variance**0.5).astype(np.float32)
        return 0

    def _observe(self, state: int, tick: int) -> Any:
        seen = state
        if self._misreads[tick] < 1.0:
            seen = int(self._misreads[tick] * len(self._observations))
        if self._sense is not None:
            observation = self._sense(seen, tick)
        elif self._noisy[tick]:
            observation = self._observations[seen] + self._noise[tick]
        else:
            observation = self._observations[seen].copy()
        if self._renders:
            self._keep_for_pictures(state, observation)
        return observation


def _sizes(world: World) -> tuple[int, int]:
    return world.n_actions, world.n_sensors

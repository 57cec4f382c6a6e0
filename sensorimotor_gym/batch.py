"""What every compiled batch shares: the copies' arrays, their clocks, slip and noise."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.rng import MISREAD, new_keys, normal, uniform

PATH, NOISY, NOISE = range(3)
"""The rows of `Copies.keys`: each copy has its own random numbers for these."""

NO_LIMIT = 2**62


class Copies(NamedTuple):
    """Where each copy stands, and what its last step gave.

    Attributes:
        rows: Where it is, as a row of tables that hold all variants of the world.
        steps: The steps that it has taken in this episode.
        ticks: Its steps and resets since it was seeded, which address its random numbers.
        ended: Whether its episode is over.
        variants: The variant of the tables that its episode uses.
        keys: The keys of its random numbers, shape (3, copies).
        noisy: Scratch: the copies whose readings get noise.
        actions: The action to take.
    """

    rows: Array
    steps: Array
    ticks: Array
    ended: Array
    variants: Array
    keys: Array
    noisy: Array
    actions: Array
    readings: Array
    rewards: Array
    terminated: Array
    truncated: Array


def new_copies(count: int, sensors: int, dtype: Any) -> Copies:
    """Returns unseeded copies. What serves as an index is unsigned, which spares Numba a test."""
    return Copies(
        rows=np.zeros(count, np.uint32),
        steps=np.zeros(count, np.int64),
        ticks=np.zeros(count, np.int64),
        ended=np.zeros(count, bool),
        variants=np.zeros(count, np.uint32),
        keys=np.zeros((3, count), np.uint64),
        noisy=np.zeros(count, np.uint32),
        actions=np.zeros(count, np.int64),
        readings=np.zeros((count, sensors), dtype),
        rewards=np.zeros(count),
        terminated=np.zeros(count, bool),
        truncated=np.zeros(count, bool),
    )


class Batch(ArrayOwner):
    """Many copies of a world, for a vector env to drive.

    Args:
        count: The number of copies.
        space: The space of one copy's readings.

    Attributes:
        copies: Their arrays.
    """

    def __init__(self, count: int, space: Any) -> None:
        self._shape: tuple[int, ...] = space.shape
        dtype = np.float32 if len(space.shape) == 1 else space.dtype
        self.copies = new_copies(count, math.prod(space.shape), dtype)

    def step(self, actions: Array) -> bool:
        """Steps each copy, or resets one that has ended. With a bad action it moves none."""
        raise NotImplementedError

    def seed(self, generator: np.random.Generator, n: int | None = None) -> None:
        """Gives copy `n`, or all, new keys from a generator, and sets their clocks back."""
        chosen = slice(None) if n is None else n
        keys = self.copies.keys[:, chosen]
        keys[...], self.copies.ticks[chosen] = (
            new_keys(generator, keys.size).reshape(keys.shape),
            -1,
        )

    def plan(self, mask: Array, options: Mapping[str, Any] | None) -> Any:
        """Checks the options of a reset of some copies, and returns what `restart` needs."""
        raise NotImplementedError

    def restart(self, mask: Array, plan: Any) -> None:
        """Starts an episode in some copies."""
        waiting = self.copies.ended & ~mask
        self.copies.ended[:] = mask
        self._reset_ended(plan)
        self.copies.ended[:] = waiting

    def observations(self, chosen: Array | None = None) -> Any:
        """Returns the observations of the copies with these numbers, or of all, in new arrays."""
        rows = self.copies.readings.copy() if chosen is None else self.copies.readings[chosen]
        return rows if len(self._shape) == 1 else rows.reshape(-1, *self._shape)

    def infos(self) -> dict[str, Array]:
        """Returns a new column for each key of the copies' infos."""
        raise NotImplementedError

    def scene(self, n: int) -> Any:
        """Returns what `scene_now` would, for one copy."""
        raise NotImplementedError

    def whereabouts(self) -> Array:
        """Returns for each copy what a single env keeps in its trail."""
        return self.infos()["state"]

    def attribute(self, name: str) -> tuple[Any, ...] | None:
        """Returns an attribute of each copy, or None if they all have the single env's."""
        raise NotImplementedError

    def _reset_ended(self, plan: Any) -> None:
        raise NotImplementedError


@inline
def are_known(actions: Array, count: int) -> bool:
    """Says whether all actions are from 0 to `count` - 1."""
    known = True
    for n in range(len(actions)):
        known &= (actions[n] >= 0) & (actions[n] < count)
    return known


@inline
def after_slip(copies: Copies, n: int, probability: float, count: int) -> Any:
    """Returns a copy's action or, with this probability, one drawn evenly from `count`."""
    slipped = uniform(copies.keys[PATH, n], copies.ticks[n] + 1) / probability * count
    return np.uint32(slipped) if slipped < count else np.uint32(copies.actions[n])


@inline
def misread(copies: Copies, n: int, probability: float) -> float:
    """Returns a number that is below 1 with this probability, and is then even in [0, 1)."""
    draw: float = uniform(copies.keys[NOISY, n], copies.ticks[n] + MISREAD)
    return draw / probability


@inline
def is_noisy(copies: Copies, n: int, probability: float) -> bool:
    """Says whether a copy's present reading gets noise."""
    draw: float = uniform(copies.keys[NOISY, n], copies.ticks[n])
    return draw < probability


@inline
def add_noise(copies: Copies, n: int, deviation: float) -> None:
    """Adds Gaussian noise to each sensor of a copy."""
    sensors = copies.readings.shape[1]
    for axis in range(sensors):
        noise = normal(copies.keys[NOISE, n], copies.ticks[n] * sensors + axis)
        copies.readings[n, axis] += np.float32(noise * deviation)


@inline
def count_step(copies: Copies, step_limit: int) -> None:
    """Moves every clock on after a step. Each loop is apart, to run in vector instructions."""
    for n in range(len(copies.ticks)):
        copies.ticks[n] += 1
    for n in range(len(copies.ticks)):
        copies.steps[n] = 0 if copies.ended[n] else copies.steps[n] + 1
        copies.truncated[n] = copies.steps[n] >= step_limit
    for n in range(len(copies.ticks)):
        copies.ended[n] = copies.terminated[n] | copies.truncated[n]

"""A file's named arrays, each checked for type, shape and range as it is taken out."""

import math
from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import MAX_MAGNITUDE
from sensorimotor_gym.arrays import Array

MAX_COUNT = 2**46
"""The bound on counters and ids, which leaves room to multiply them by a number of actions."""

Shape = tuple[int | None, ...]
"""None stands for any length."""


class Archive:
    """The arrays of one file, while it is being written or read.

    Attributes:
        arrays: The arrays by name. docs/saving.md lists them.
        is_reading: Whether they are being read.
    """

    def __init__(self, arrays: dict[str, Array] | None = None) -> None:
        self.is_reading = arrays is not None
        self.arrays = arrays or {}

    def __contains__(self, name: str) -> bool:
        return name in self.arrays

    def put(self, section: str, **values: Any) -> None:
        """Adds a copy of each value, as `section/name`."""
        for name, value in values.items():
            self.arrays[f"{section}/{name}"] = np.array(value)

    def integers(self, name: str, shape: Shape, low: int = 0, high: int = MAX_COUNT) -> Array:
        """Returns whole numbers from `low` to `high`."""
        return self._within(name, self._take(name, shape, "iu"), low, high).astype(np.int64)

    def floats(
        self, name: str, shape: Shape, low: float | None = None, high: float = math.inf
    ) -> Array:
        """Returns numbers from `low` to `high`. With no `low` they may be anything, even NaN."""
        values = self._take(name, shape, "fiub").astype(np.float64, order="C")
        return values if low is None else self._within(name, values, low, high)

    def readings(self, name: str, shape: Shape) -> Array:
        """Returns numbers that sensors may give, or that a map may reckon from those."""
        return self.floats(name, shape, -(MAX_MAGNITUDE**2), MAX_MAGNITUDE**2)

    def integer(self, name: str, low: int = 0, high: int = MAX_COUNT) -> int:
        """Returns one whole number."""
        return int(self.integers(name, (), low, high))

    def key(self, name: str, shape: Shape = ()) -> Array:
        """Returns the 64 bits of a key of random numbers."""
        return self._take(name, shape, "u").astype(np.uint64)

    def sync(
        self, name: str, view: Array, low: float | None = None, high: float | None = None
    ) -> None:
        """Stores an array whose shape the settings fix or, in reading, fills it."""
        if not self.is_reading:
            self.arrays[name] = np.array(view)
        elif view.dtype.kind == "f":
            with np.errstate(over="ignore"):
                view[...] = self.floats(name, view.shape, low, math.inf if high is None else high)
        elif view.dtype.kind == "u":
            view[...] = self.key(name, view.shape)
        else:
            top = min(MAX_COUNT, np.iinfo(view.dtype).max) if high is None else high
            view[...] = self.integers(name, view.shape, int(low or 0), int(top))

    def sync_count(self, name: str, count: int, low: int = 0, high: int = MAX_COUNT) -> int:
        """Stores a number or, in reading, returns the stored one in its place."""
        view = np.array(count, np.int64)
        self.sync(name, view, low, high)
        return int(view)

    def _take(self, name: str, shape: Shape, kinds: str) -> Array:
        if name not in self.arrays:
            raise ValueError(f"{name} is missing")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(map(_fits, array.shape, shape, strict=True))
        if not fits or array.dtype.kind not in kinds:
            raise ValueError(f"{name} has shape {array.shape} and type {array.dtype}, for {shape}")
        return array

    @staticmethod
    def _within(name: str, values: Array, low: float, high: float) -> Array:
        if values.size and not low <= values.min().item() <= values.max().item() <= high:
            raise ValueError(f"{name} must hold values from {low} to {high}")
        return values


def as_table(rows: Any, columns: int, dtype: Any = np.int64) -> Array:
    """Returns rows as an array, which has its columns even when there are no rows."""
    return np.array(list(rows), dtype).reshape(-1, columns)


def require(holds: Any, fault: str) -> None:
    """Refuses arrays that do not fit together."""
    if not holds:
        raise ValueError(fault)


def _fits(length: int, wanted: int | None) -> bool:
    return wanted in (None, length)

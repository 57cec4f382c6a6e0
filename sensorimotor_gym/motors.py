"""Cuts the ranges of motors into bins, and numbers the actions that result."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from sensorimotor_gym.settings import guard_settings


def bin_of(value: float, low: float, span: float, bins: int) -> int:
    """Returns the part of a motor's range that a value is in or, beyond the range, nearest to."""
    share = (value - low) / span
    return int(share * bins) if 0 < share < 1 else int(bins - 1) if share >= 1 else 0


def number_of(values: Any, ranges: Any) -> int:
    """Returns the number of an action, counting through the bins with the last motor fastest.

    Args:
        values: The value of each motor.
        ranges: The lowest value, the span and the number of bins of each motor.
    """
    number = 0
    for motor in range(len(values)):
        low, span, bins = ranges[motor]
        number = number * bins + bin_of(values[motor], low, span, bins)
    return number


@guard_settings()
class MotorBox(Box):
    """A float32 Box in [-1, 1] that also says how finely its motors resolve.

    Attributes:
        bins: For each motor, the number of equal parts of its range. Values in one part act alike.
        ranges: The same in the form that `number_of` takes.
    """

    def __init__(self, bins: Sequence[int]) -> None:
        super().__init__(-1.0, 1.0, (len(bins),), np.float32)
        self.bins = tuple(bins)
        self.ranges = self._ranges = tuple((-1.0, 2.0, count) for count in self.bins)

    def index(self, action: Any) -> int:
        """Returns the discrete action that these motor values stand for.

        Raises:
            ValueError: If `action` is not one number from -1 to 1 for each motor.
        """
        return number_of(motor_values(action, self._shape), self._ranges)


def motor_values(action: Any, shape: Any) -> Any:
    """Returns an action as a list, if it has this shape and its values are from -1 to 1."""
    array = action if type(action) is np.ndarray else np.asarray(action)
    if array.shape == shape and array.dtype.kind in "fiu":
        values = array.tolist()
        for value in values:
            if not -1 <= value <= 1:
                break
        else:
            return values
    raise ValueError(
        f"action must be an array of shape {shape} with values from -1 to 1, got {action!r}"
    )

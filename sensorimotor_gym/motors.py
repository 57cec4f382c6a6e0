"""Continuous motors whose range is cut into bins."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box


def bin_of(share: float, bins: int) -> int:
    """Returns the bin of a value that lies that share of the way through a motor's range."""
    return int(share * bins) if share < 1 else bins - 1


class MotorBox(Box):
    """A float32 Box in [-1, 1] that also says how finely its motors resolve.

    Attributes:
        bins: For each motor, the number of equal parts of its range. Values in one part act alike.
    """

    def __init__(self, bins: Sequence[int]) -> None:
        super().__init__(-1.0, 1.0, (len(bins),), np.float32)
        self.bins = tuple(bins)

    def index(self, action: Any) -> int:
        """Returns the discrete action that these motor values stand for.

        Raises:
            ValueError: If `action` is not one number from -1 to 1 for each motor.
        """
        values = np.asarray(action)
        if values.shape == self._shape and values.dtype.kind in "fiu":
            index = 0
            for motor, value in enumerate(values.tolist()):
                if not -1 <= value <= 1:
                    break
                bins = self.bins[motor]
                index = index * bins + bin_of((value + 1) / 2, bins)
            else:
                return index
        raise ValueError(
            f"action must be an array of shape {self.shape} with values from -1 to 1, "
            f"got {action!r}"
        )

"""Random numbers addressed by a key and a counter (SplitMix64; Steele, Lea and Flood).

The same functions run on arrays of counters in NumPy and on single counters in kernels. So a
single env, which draws in blocks, and a batch, which draws one number at a time, get the same
numbers, and the whole state of a stream is two integers.
"""

from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array

MISREAD, LAYOUT, GOAL, FORWARD, TURN = (lane << 56 for lane in range(1, 6))
"""Added to a counter, each of these gives a key's stream a further number for the same step."""

_ANGLES = 4096
_COSINES = np.cos(2 * np.pi * (np.arange(_ANGLES) + 0.5) / _ANGLES)


def new_keys(generator: np.random.Generator, count: int) -> Array:
    """Returns keys for `count` independent streams."""
    return generator.integers(2**64, size=count, dtype=np.uint64)


def bits(key: Any, counter: Any) -> Any:
    """Returns 64 random bits."""
    z = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def uniform(key: Any, counter: Any) -> Any:
    """Returns a number in [0, 1)."""
    return np.int64(bits(key, counter) >> np.uint64(11)) * 2.0**-53


def normal(key: Any, counter: Any) -> Any:
    """Returns a standard normal number by the Box-Muller transform, always within 6.7 of zero.

    The angle is one of 4,096, since looking its cosine up more than halves the cost.
    """
    word = bits(key, counter)
    radius = (np.int64(word >> np.uint64(32)) + 1) * 2.0**-32
    return np.sqrt(-2.0 * np.log(radius)) * _COSINES[word >> np.uint64(20) & np.uint64(_ANGLES - 1)]

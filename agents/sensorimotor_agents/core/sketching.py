"""Pools a picture, or any other wide reading, into a sketch of a few hundred values.

Neighbouring values are summed, which keeps what is seen and takes out most of the noise. A few
weighted sums over the whole reading come with them, so that no clean change can go unnoticed.
"""

import math
from typing import NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import kernel

MOST_VALUES, _FOLDS = 256, 31
_CHANNELS = 4


class Sketcher(NamedTuple):
    """For each value of a reading, the pool that it goes to, and its weight in its whole sum."""

    pools: Array
    weights: Array
    size: int

    def sketch(self, pictures: Array) -> Array:
        """Returns the sketch of each row."""
        sketches = np.zeros((len(pictures), self.size))
        _pool(self.pools, self.weights, pictures, sketches)
        return sketches


def new_sketcher(shape: tuple[int, ...]) -> Sketcher | None:
    """Returns what sketches readings of this shape, or None if they are narrow enough."""
    if math.prod(shape) <= MOST_VALUES:
        return None
    # Channels are no neighbours, so they stay apart. Then the longest blocks are cut, in turn.
    cells = [length if length <= _CHANNELS and len(shape) <= 4 else 1 for length in shape]
    while True:
        axis = np.argmax(np.divide(shape, cells))
        if math.prod(cells) // cells[axis] * (cells[axis] + 1) > MOST_VALUES - _FOLDS:
            break
        cells[axis] += 1
    blocks = np.indices(shape).reshape(len(shape), -1).T * cells // shape
    pools, count = np.ravel_multi_index(tuple(blocks.T), cells), math.prod(cells)
    # No two weights are alike, and a whole sum has about the noise of a pool.
    weights = (
        (1 + np.arange(len(pools)) * (math.sqrt(5) - 1) / 2 % 1) * math.sqrt(_FOLDS / count) / 1.5
    )
    return Sketcher(pools.astype(np.int32), weights, count + _FOLDS)


@kernel
def _pool(pools: Array, weights: Array, pictures: Array, sketches: Array) -> None:
    for t in range(len(pictures)):
        picture, sketch, folds = pictures[t], sketches[t], sketches[t, -_FOLDS:]
        for pixel in range(len(picture)):
            sketch[np.uint32(pools[pixel])] += picture[pixel]
        for first in range(0, len(picture), _FOLDS):
            part, scale = picture[first : first + _FOLDS], weights[first : first + _FOLDS]
            for fold in range(len(part)):
                folds[fold] += part[fold] * scale[fold]

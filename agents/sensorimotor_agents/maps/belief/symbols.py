"""Sorts readings that take only a few values into symbols."""

import numpy as np

from sensorimotor_agents.maps.graph.nodes import separation
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

MAX_SYMBOLS = 1024


def find_symbols(readings: Array, gains: Array, reach: float) -> tuple[Array, Array] | None:
    """Returns each reading's symbol and each symbol's first reading, or None if there are many."""
    examples = np.zeros((min(MAX_SYMBOLS, len(readings) // 8), readings.shape[1]))
    symbols = np.zeros(len(readings), np.int64)
    count = _sort(np.ascontiguousarray(readings), gains / reach, examples, symbols)
    return (symbols, examples[:count]) if count else None


@inline
def _symbol_of(examples: Array, gains: Array, reading: Array) -> int:
    """Returns the first example within one unit of a reading, or else their number."""
    for symbol in range(len(examples)):
        if separation(gains, reading, examples[symbol]) < 1:
            return symbol
    return len(examples)


@kernel
def _sort(readings: Array, gains: Array, examples: Array, symbols: Array) -> int:
    count = 0
    for step in range(len(readings)):
        symbols[step] = _symbol_of(examples[:count], gains, readings[step])
        if symbols[step] == count:
            if count == len(examples):
                return 0
            for axis in range(len(gains)):
                examples[count, axis] = readings[step, axis]
            count += 1
    return count

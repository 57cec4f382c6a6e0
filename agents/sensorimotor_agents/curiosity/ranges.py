"""Scales each sensor by the range of its readings, which one wild reading does not stretch."""

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

_REACH, _PATIENCE = 3, 1024
"""A lone reading is wild if it lies so many spans out. It is forgotten within so many steps."""
_FURTHEST = 1e9
"""A reading that is not learned from may lie outside the range seen, but must not overflow."""


def first_extremes(low: Array, high: Array) -> Array:
    """Returns the two lowest and the two highest readings, in order, of sensors with these bounds.

    Only [0, 1] is trusted as a range: other bounds are often far wider than the readings.
    """
    known, unknown = [[0.0], [0.0], [1.0], [1.0]], [[np.inf], [np.inf], [-np.inf], [-np.inf]]
    return np.where((low == 0) & (high == 1), known, unknown)


@inline
def widen(ranges: Array, extremes: Array, reading: Array, step: int) -> None:
    """Takes in a reading. A range runs to its sensor's extreme or, if that is wild, to the next."""
    for sensor in range(len(reading)):
        value, lowest, highest = reading[sensor], extremes[0, sensor], extremes[3, sensor]
        low = extremes[1, sensor] = min(extremes[1, sensor], max(value, lowest))
        high = extremes[2, sensor] = max(extremes[2, sensor], min(value, highest))
        lowest, highest = min(lowest, value), max(highest, value)
        if low > high:  # It has had fewer than three readings.
            low = high = value
        reach = _REACH * (high - low)
        ranges[0, sensor] = lowest if low - lowest <= reach else low
        ranges[1, sensor] = highest if highest - high <= reach else high
        forgets = reach > 0 and step % _PATIENCE == _PATIENCE - 1
        extremes[0, sensor] = ranges[0, sensor] if forgets else lowest
        extremes[3, sensor] = ranges[1, sensor] if forgets else highest


@inline
def scale(ranges: Array, reading: Array, scaled: Array, learning: bool) -> None:
    """Writes each sensor's share of its range. In learning, a wild one is cut to the range."""
    beyond = 0.0 if learning else _FURTHEST
    for sensor in range(len(scaled)):
        span = ranges[1, sensor] - ranges[0, sensor]
        share = (reading[sensor] - ranges[0, sensor]) / span if span > 0 else 0.5
        scaled[sensor] = min(max(share, -beyond), 1 + beyond)


@inline
def unscale(ranges: Array, scaled: Array, reading: Array) -> None:
    """Undoes `scale`. A sensor that has had no reading gives 0."""
    for sensor in range(len(reading)):
        span = ranges[1, sensor] - ranges[0, sensor]
        reading[sensor] = ranges[0, sensor] + scaled[sensor] * span if span >= 0 else 0

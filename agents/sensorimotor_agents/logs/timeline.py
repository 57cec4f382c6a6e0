"""Puts a log's rows in the order of time, and finds where time breaks."""

import numpy as np

from sensorimotor_agents.logs.clocks import RISE, TIME, Clock, sampled_steps
from sensorimotor_gym.arrays import Array

_SAMPLE = 20_000
_ONE_WAY = 0.5
"""A clock runs one way if the mean sign of its steps is further from 0 than this."""


def main_clock(clocks: list[Clock]) -> Clock | None:
    """Returns the clock that tells most rows apart, among those that are most surely times."""

    def merit(clock: Clock) -> tuple[bool, int, int]:
        times = clock.times[:_SAMPLE]
        distinct = len(np.unique(times[np.isfinite(times)]))
        return distinct > 1, clock.kind, distinct

    return max(clocks, key=merit, default=None)


def order_of(clock: Clock | None, rows: int) -> tuple[Array | slice, str]:
    """Returns the rows from the oldest, and a sentence if that is not how they stand."""
    direction = _direction(clock) if clock and clock.kind > RISE else 1
    if direction < -_ONE_WAY:
        return slice(None, None, -1), "The rows run newest first, so they were read from the last."
    if (
        clock
        and clock.kind == TIME
        and direction < _ONE_WAY
        and len(np.unique(clock.times)) == rows
    ):
        return np.argsort(clock.times), "The rows were out of order, so they were sorted by time."
    return slice(None), ""


def breaks_in(clock: Clock) -> Array:
    """Marks each row that comes after a gap in a clock, or after its restart."""
    steps = np.diff(clock.times, prepend=np.nan)
    few = steps[:: len(steps) // _SAMPLE + 1 | 1]
    rises = few[few > 0] if (few > 0).sum() > _SAMPLE / 100 else steps[steps > 0]
    if not len(rises) or _direction(clock) < _ONE_WAY:
        return np.zeros(len(steps), bool)
    low, usual, high, higher = np.quantile(rises, [0.25, 0.5, 0.75, 0.9], method="lower")
    is_gap = steps > max(1.5 * usual, 1.25 * higher, high + 3 * (high - low))
    # A counter that overflows has not restarted.
    falls = np.flatnonzero(steps < 0)
    sizes = usual - steps[falls]
    is_gap[falls] = (sizes < 256) | (np.log2(sizes) % 8 != 0)
    return np.asarray(is_gap)


def _direction(clock: Clock) -> float:
    steps = sampled_steps(clock.times)
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    return (rises - falls) / max(rises + falls, 1)

"""Finds the scale of a world from its first readings, so that defaults work in any units."""

import math

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_gym.arrays import Array

_SAME_UNITS_WITHIN = 3.0
_FINEST = 1e-40
"""In smaller units, the squared distance to the largest reading allowed would overflow."""
_CLEAR_GAP = 5.0
"""Readings nearly repeat if places are this many times further apart than the repeats."""
_NODE_REACH = 0.6
"""About how far a node reaches under the maps' default settings, in units."""


def estimate_units(observations: Array, previous_actions: Array) -> Array | None:
    """Returns, for each sensor, the distance between neighbouring places.

    That is the median step, or the spacing of the readings that repeat, or nearly do, if those are
    closer. Where steps vary in length it is widened until two readings in three fall near an
    earlier one, or a world of many dimensions would get a node for every reading. None means that
    nothing moved.
    """
    changes = np.abs(observations[1:] - observations[:-1])
    changes *= changes >= _FINEST
    within_episodes = changes.compress(previous_actions[1:] != START, axis=0)
    changes = within_episodes if within_episodes.any() else changes
    if not changes.any():
        return None
    gauges = _gauges(changes)
    points = (observations - observations[0]) / gauges
    steps = np.sqrt(np.square(changes / gauges).sum(axis=1))
    steps = np.sort(steps[steps > 0])
    unit = stride = steps[(len(steps) - 1) // 2]

    if len(repeated := _repeated(points)) > 1:
        unit = min(stride, _spacing(squared_distances(repeated)) or stride)
    if np.count_nonzero(np.abs(steps - stride) < 0.02 * stride) / len(steps) < 0.3:
        distances = squared_distances(points)
        to_earlier = np.where(np.tri(len(points), k=-1), distances, np.inf).min(axis=1)
        reach = np.sqrt(np.quantile(to_earlier[1:], 2 / 3))
        firsts = np.flatnonzero(to_earlier > (3 * reach) ** 2)
        if len(repeated) < 2 and len(firsts) > 2:
            spacing = _spacing(distances[np.ix_(firsts, firsts)])
            unit = min(unit, spacing) if spacing > _CLEAR_GAP * reach else unit
        unit = max(unit, reach / _NODE_REACH)
    units: Array = np.maximum(gauges * unit, _FINEST)
    return units


def _spacing(distances: Array) -> float:
    """Returns the median distance to the nearest other point, given all squared distances."""
    np.fill_diagonal(distances, np.inf)
    gaps = np.sort(distances.min(axis=1))  # np.median would take longer than all the rest.
    return math.sqrt((gaps[(len(gaps) - 1) // 2] + gaps[len(gaps) // 2]) / 2)


def mismatch(units: Array, gains: Array) -> float:
    """Returns how far new units are from a graph's, as a share, but for a tenth of the sensors."""
    return float(np.sort(np.abs(units * gains - 1))[-1 - len(units) // 10])


def is_stuck(observations: Array) -> bool:
    """Says whether the readings are mostly of one place, so that the rest may be mere noise."""
    repeated = _repeated(observations)
    return len(repeated) == 1 and bool((observations == repeated).all(axis=1).mean() > 0.5)


def _gauges(changes: Array) -> Array:
    """Returns each sensor's typical change, or one gauge for all if those are much alike."""
    counts = np.count_nonzero(changes, axis=0)
    ninth_deciles = np.sort(changes, axis=0)[-1 - counts // 10, np.arange(len(counts))]
    moving: Array = ninth_deciles[counts > 0]
    if moving.max() <= _SAME_UNITS_WITHIN * moving.min():
        return np.full(len(counts), moving.max())
    gauges: Array = np.where(counts > 0, ninth_deciles, np.median(moving))
    return gauges


def _repeated(points: Array) -> Array:
    """Returns one of each point that occurs more than once."""
    # Sorting by one irregular mix of the sensors brings equal points together, however many.
    mixes = (points * np.cos(np.arange(points.shape[1]))).sum(axis=1)
    ordered = points.take(np.argsort(mixes), axis=0)
    again = np.zeros(len(points), bool)
    again[1:] = ~((ordered[1:] != ordered[:-1]) @ np.ones(points.shape[1], bool))
    second_sightings: Array = ordered[1:].compress(again[1:] & ~again[:-1], axis=0)
    return second_sightings


def squared_distances(points: Array) -> Array:
    """Returns the squared distance between each pair of points."""
    # einsum rather than BLAS, whose rounding depends on the number of threads.
    norms = np.square(points).sum(axis=1)
    products = np.einsum("ik,jk->ij", points, points)
    distances: Array = np.maximum(norms[:, None] + norms - 2 * products, 0)
    return distances

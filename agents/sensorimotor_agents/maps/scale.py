"""Finds the scale of a world from its first readings, so that defaults work in any units."""

import math

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_gym.arrays import Array

_SAME_UNITS_WITHIN = 3.0
FINEST = 1e-40
"""In smaller units, the squared distance to the largest reading allowed would overflow."""
_CLEAR_GAP = 5.0
"""Readings nearly repeat if places are this many times further apart than the repeats."""
_MOST_MEDIANS = _MOST_SENSORS = 4096
_BLOCK, _WHITE = 16, 0.85
_GLITCH_RANGES = 30
"""A spike this many times a sensor's whole range is no place."""
_NODE_REACH = 0.6
"""About how far a node reaches under the maps' default settings, in units."""


def estimate_units(observations: Array, previous_actions: Array) -> Array | None:
    """Returns, for each sensor, the distance between neighbouring places.

    That is the median step, or the spacing of the readings that repeat, or nearly do, if those are
    closer. Where steps vary in length it is widened until two readings in three fall near an
    earlier one, or a world of many dimensions would get a node for every reading. None means that
    nothing moved.
    """
    sound = ~find_glitches(observations)
    sound[sound] = ~_is_idle(observations[sound])
    previous_actions = np.where(np.roll(sound, 1), previous_actions, START)[sound]
    observations = observations[sound]
    changes = np.abs(observations[1:] - observations[:-1])
    changes *= changes >= FINEST
    within_episodes = changes.compress(previous_actions[1:] != START, axis=0)
    changes = within_episodes if within_episodes.any() else changes
    if not changes.any():
        return None
    gauges = sensor_gauges(changes)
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
    units: Array = np.maximum(gauges * unit, FINEST)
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
    """Says whether the readings are mostly of one place, so that they may show no scale yet."""
    observations = observations[~find_glitches(observations)]
    repeated = _repeated(observations)
    if len(repeated):
        return len(repeated) == 1 and bool((observations == repeated).all(axis=1).mean() > 0.5)
    # Jitter changes as much in one step as in any number.
    changes = np.square(np.diff(observations, axis=0)).mean(axis=0)
    is_jitter = (changes >= _WHITE * 2 * observations.var(axis=0)).all()
    return bool(is_jitter or _is_idle(observations).mean() > 0.75)


def _is_idle(observations: Array) -> Array:
    """Says which readings are in a block that only jitters, by far less than others move."""
    count = len(observations) // _BLOCK
    blocks = observations[: count * _BLOCK].reshape(count, _BLOCK, observations.shape[1])
    extents = np.linalg.norm(np.ptp(blocks, axis=1), axis=1)
    strides = np.linalg.norm(np.diff(blocks, axis=1), axis=2).mean(axis=1)
    idle = (extents > 0) & (extents < 4 * strides) & (10 * extents < extents.max(initial=0))
    return np.append(idle.repeat(_BLOCK), np.zeros(len(observations) % _BLOCK, bool))


def find_glitches(observations: Array) -> Array:
    """Says which readings are spikes, far beyond the range of the readings that last.

    That range is of the medians of five readings in a row, which a short spike does not reach.
    """
    firsts = np.arange(0, len(observations) - 4, len(observations) // _MOST_MEDIANS + 1)
    if not len(firsts):
        return np.zeros(len(observations), bool)
    medians = np.sort(np.sort(observations[firsts[:, None] + np.arange(5)], axis=1)[:, 2], axis=0)
    rare = len(medians) // 500
    low, high = medians[rare], medians[-1 - rare]
    reach = np.where(high > low, high - low, (high - low).max() or np.inf) * _GLITCH_RANGES
    beyond = (observations < low - reach) | (observations > high + reach)
    return np.asarray(beyond.any(axis=1))


def sensor_gauges(changes: Array) -> Array:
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
    if (stride := -(-points.shape[1] // _MOST_SENSORS)) > 1:  # Some of a picture's pixels will do.
        return np.asarray(squared_distances(points[:, :: stride | 1]) * (stride | 1))
    # einsum rather than BLAS, whose rounding depends on the number of threads.
    norms = np.square(points).sum(axis=1)
    products = np.einsum("ik,jk->ij", points, points)
    distances: Array = np.maximum(norms[:, None] + norms - 2 * products, 0)
    return distances

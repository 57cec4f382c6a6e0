"""Covers the readings of a smooth world with anchors, and shares each reading among the nearest."""

import math
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.spatial import KDTree

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.graph.clustering import find_clusters
from sensorimotor_gym.arrays import Array

NEIGHBORS = 8
_STEPS_AN_ANCHOR, _TRIES = 10, 4
_MOST_AXES, _SAMPLE, _STEPS_A_NEIGHBOR = 12, 4096, 1024
_APART = 16
"""Steps that are this far apart in time are separate visits."""
_PERSISTENCE, _LONGEST_HOLD = 0.5, 32


class Anchors:
    """Points in a space where each sensor's usual change is 1.

    Attributes:
        axes: What turns a reading into a point, shape (sensors, dimensions).
        points: The anchors.
    """

    def __init__(self, axes: Array, points: Array) -> None:
        self.axes, self.points = axes, points

    def share(self, readings: Array) -> tuple[Array, Array]:
        """Returns the nearest anchors to each reading, and weights that fall to 0 at the next."""
        distances, nearest = self._tree.query(project(readings, self.axes), NEIGHBORS + 1)
        closeness = 1 / (distances + 1e-9)
        weights = closeness[:, :-1] - closeness[:, -1:] + 1e-12 * (closeness[:, :-1] > 0)
        nearest = np.minimum(nearest[:, :-1], len(self.points) - 1)
        return nearest, weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def _tree(self) -> Any:
        return _tree_of(self.points)


def project(readings: Array, axes: Array) -> Array:
    """Returns the points of readings."""
    return np.asarray(np.einsum("ts,sd->td", readings, axes))


def find_axes(readings: Array, actions: Array, used: Array) -> Array:
    """Scales the used sensors by their mean change and, if they are many, keeps the main axes."""
    steps = np.flatnonzero(actions != START)
    steps = steps[:: len(steps) // _SAMPLE + 1]
    changes = np.abs(readings[steps] - readings[steps - 1]).sum(axis=0) / max(len(steps), 1)
    used = used & (changes > 0)
    axes = (np.eye(len(used)) / np.where(used, changes, 1))[:, used]
    if used.sum() <= _MOST_AXES:
        return np.asarray(axes)
    sample = project(readings[steps] - readings[steps].mean(axis=0), axes)
    main = np.linalg.eigh(np.einsum("ti,tj->ij", sample, sample))[1][:, -_MOST_AXES:]
    return project(axes, main.astype(np.float32))


def is_smooth(points: Array, actions: Array) -> bool:
    """Says whether the small gap between two readings foretells their gap after an action.

    Noise does not. A linear map is fitted to half of the pairs, and tried on the others. With
    more steps a farther neighbour is taken, or the gaps would shrink until they were all noise.
    """
    cosines, counts = [], np.bincount(actions[actions != START], minlength=1)
    for action in np.argsort(-counts, kind="stable")[:NEIGHBORS]:
        steps = np.flatnonzero(actions == action)[-_SAMPLE:]
        steps = steps[(points[steps] != points[steps - 1]).any(axis=1)]
        if len(steps) > 2 * _APART:
            ones = steps[:: len(steps) // _APART**2 + 1]
            tree, rank = _tree_of(points[steps - 1]), 2 + len(steps) // _STEPS_A_NEIGHBOR
            others = steps[tree.query(points[ones - 1], [rank])[1][:, 0]]
            before, after = (_directions(points[ones - t] - points[others - t]) for t in (1, 0))
            foretold = project(before[1::2], np.linalg.lstsq(before[::2], after[::2], 1e-6)[0])
            cosines.append(np.median((_directions(foretold) * after[1::2]).sum(axis=1)))
    return sum(cosines) > _PERSISTENCE * len(cosines)


def cover(points: Array) -> tuple[Array, float]:
    """Returns evenly spaced anchors, about one for each ten points, and their radius."""
    few = points[::_STEPS_AN_ANCHOR]
    gaps = _tree_of(few).query(few[:: len(few) // _APART**2 + 1], 2)[0][:, 1]
    radius, ones = (
        float(np.median(gaps[np.isfinite(gaps)].tolist() or 1)) + 1e-3,
        np.ones(points.shape[1]),
    )
    for left in reversed(range(_TRIES)):
        anchors = find_clusters(points, np.ones(len(points), bool), ones / radius, len(points), 1)
        if 0.75 < len(anchors) / len(few) < 1.3 or not left:
            break
        radius *= (len(anchors) / len(few)) ** (1 / min(len(ones), 3))
    return anchors, radius


def find_hold(points: Array, actions: Array, nearest: Array, radius: float) -> int:
    """Returns for how many steps an action must be held, to end an anchor away from another.

    It compares the moves of separate visits to one anchor, under the same action and under two.
    """
    steps = np.flatnonzero(actions != START)
    steps = steps[np.lexsort([steps * 0x9E3779B1 % 2**32, nearest[steps - 1]])]  # Shuffled in each.
    ones, others = steps[1:], steps[:-1]
    kept = (nearest[ones - 1] == nearest[others - 1]) & (np.abs(ones - others) > _APART)
    ones, others, moves = ones[kept], others[kept], np.diff(points, axis=0, prepend=0)
    squares, differ = (
        np.square(moves[ones] - moves[others]).sum(axis=1),
        actions[ones] != actions[others],
    )
    if min(differ.sum(), (~differ).sum()) < _APART:
        return 1
    effect = np.median(squares[differ]) - np.median(squares[~differ])
    runs = np.diff(np.flatnonzero(np.diff(actions, prepend=START - 1, append=START - 1)))
    longest = min(np.sort(runs)[-_APART:][0], _LONGEST_HOLD)  # Nothing is known of longer holds.
    return math.ceil(radius / math.sqrt(max(effect, (radius / longest) ** 2)) - 1e-9)


def _directions(gaps: Array) -> Array:
    return np.asarray(gaps / (np.linalg.norm(gaps, axis=1, keepdims=True) + 1e-300))


def _tree_of(points: Array) -> Any:
    return KDTree(points)

"""Forecasts a reading as the present one plus a learned change, for worlds that are smooth.

There a step is much shorter than the way between nodes, so the next prototype is a poor forecast.
The change is a regression, for each sensor, on what its node and action have brought before, on its
latest changes, and on how far it is from what is usual at its node and under its action.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.graph.links import pair_keys
from sensorimotor_agents.maps.regression import least_squares
from sensorimotor_agents.maps.scale import FINEST, find_glitches
from sensorimotor_gym.arrays import Array

_LAGS = (1, 2, 3, 4)
_POOLING, _RIDGE = 0.9, 0.01
_PRIOR_STEPS = 2
"""A group's mean is shrunk as if it had this many more steps with nothing to show."""


class Passage(NamedTuple):
    """Steps through a map.

    Attributes:
        readings: One row a step.
        previous_actions: The action that led to each, or START.
        actions: The action taken after each, or START if there was none.
        nodes: The id of each one's node.
        prototypes: That node's prototype.
    """

    readings: Array
    previous_actions: Array
    actions: Array
    nodes: Array
    prototypes: Array


class GroupMeans(NamedTuple):
    """Sums of values by a key, with a last row for keys that are unknown."""

    keys: Array
    sums: Array
    counts: Array

    @classmethod
    def of(cls, keys: Array, values: Array) -> GroupMeans:
        """Returns the sums of these values."""
        found, groups = np.unique(keys, return_inverse=True)
        sums = np.zeros((len(found) + 1, values.shape[1]))
        np.add.at(sums, groups, values)
        return cls(found, sums, np.bincount(groups, minlength=len(sums))[:, None])

    def at(self, keys: Array, own: Array | None = None) -> Array:
        """Returns each key's mean, without its `own` value if that was among those summed."""
        rows = np.where(np.isin(keys, self.keys), np.searchsorted(self.keys, keys), -1)
        if own is None:
            return np.asarray(self.sums[rows] / (self.counts[rows] + _PRIOR_STEPS))
        return np.asarray((self.sums[rows] - own) / (self.counts[rows] - 1 + _PRIOR_STEPS))


class ChangeModel:
    """The regression, fitted to a passage.

    Attributes:
        errors: The squared errors of its forecasts there, each made without its own step, of
            "nothing changes" and of the mean reading. Each sensor that is `counted` counts in units
            of its own variance.
    """

    def __init__(self, passage: Passage, counted: Array) -> None:
        sound = ~find_glitches(passage.readings)
        steps = np.flatnonzero((passage.actions[:-1] != START) & sound[:-1] & sound[1:])
        now, following = passage.readings[steps], passage.readings[steps + 1]
        self._centre = following.sum(axis=0) / max(len(steps), 1)
        self._scale = (
            np.sqrt(np.square(following - self._centre).sum(axis=0) / max(len(steps), 1)) + FINEST
        )
        self._bounds = passage.readings[sound].min(axis=0), passage.readings[sound].max(axis=0)
        own = following - now, following - passage.prototypes[steps], following - self._centre
        keys = [key[steps] for key in _keys(passage)]
        self._groups = [GroupMeans.of(*pair) for pair in zip(keys, own, strict=True)]
        means = [group.at(*pair) for group, *pair in zip(self._groups, keys, own, strict=True)]
        terms, changes = self._terms(passage, steps, means), own[0] / self._scale
        pairs = zip(terms.transpose(2, 1, 0), changes.T, strict=True)
        self._weights = np.hstack([_regress(x, y[:, None]) for x, y in pairs])
        # A log has few of the large changes that matter most, so sensors learn from each other.
        shared = terms[..., counted].reshape(len(terms), -1).T, changes[:, counted].reshape(-1, 1)
        self._weights += _POOLING * counted * (_regress(*shared) - self._weights)
        misses = np.einsum("kti,ki->ti", terms, self._weights) - changes
        self.errors = np.array(
            [np.square(x[:, counted]).sum() for x in (misses, changes, own[2] / self._scale)]
        )

    def forecast(self, passage: Passage) -> Array:
        """Returns the reading that is expected after each step's action."""
        means = [group.at(key) for group, key in zip(self._groups, _keys(passage), strict=True)]
        terms = self._terms(passage, np.arange(len(passage.nodes)), means)
        return np.asarray(
            passage.readings + np.einsum("kti,ki->ti", terms, self._weights) * self._scale
        )

    def _terms(self, passage: Passage, steps: Array, means: list[Array]) -> Array:
        numbers, readings = np.arange(len(passage.nodes)), passage.readings
        firsts = np.maximum.accumulate(numbers * (passage.previous_actions == START))[steps]
        latest = readings[[np.maximum(steps - lag, firsts) for lag in (0, *_LAGS)]]
        now = latest[0]
        offsets = passage.prototypes[steps], self._centre + means[2], np.median(latest, axis=0)
        terms = np.array([*means[:2], *(other - now for other in (*offsets, *latest[1:]))])
        is_stale = (latest[1] == now).all(axis=1, keepdims=True)  # As in a log of held readings.
        terms = np.concatenate([terms, terms[[0, 4]] * is_stale])
        # No term is larger than the sensor's range, so that a glitch does not run on.
        reach = self._bounds[1] - self._bounds[0]
        return np.asarray(terms.clip(-reach, reach) / self._scale)


def _regress(terms: Array, changes: Array) -> Array:
    """Least squares, with a ridge that keeps a term which is seldom at work from running wild."""
    ridge = np.eye(terms.shape[1]) * np.sqrt(_RIDGE * np.square(changes).sum())
    return least_squares(np.r_[terms, ridge], np.r_[changes, np.zeros((len(ridge), 1))])


def _keys(passage: Passage) -> list[Array]:
    pairs = pair_keys(passage.nodes, passage.actions)
    return [pairs, pairs, passage.actions]

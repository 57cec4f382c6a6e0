"""Finds the regular shift that each action gives the readings, if there is one."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.belief.model import MIN_VARIANCE
from sensorimotor_agents.maps.scale import squared_distances
from sensorimotor_gym.arrays import Array

_MOST_ROUNDS, _SETTLED = 20, 0.002


class Mixture(NamedTuple):
    """How readings change from step to step.

    Attributes:
        shifts: The usual change under each action.
        variances: Those of tight and of wide noise on a change.
        shares: How often each of the two occurs.
        moves: How often an action shifts the reading at all.
    """

    shifts: Array
    variances: Array
    shares: Array
    moves: float


def first_shifts(changes: Array, taken: Array, actions: int) -> Array | None:
    """Returns a rough shift for each action, if readings move by regular shifts at all."""
    samples = {action: changes[taken == action] for action in np.unique(taken)}
    # Where every reading is a little noisy, changes agree loosely, but then most of them must.
    for tolerance, needed in [(0.15, 0.2), (0.4, 0.6)]:
        modes, agreement = _modes(samples, (actions, changes.shape[1]), tolerance)
        if agreement > needed:
            return modes
    means = np.zeros_like(modes)
    for action, own in samples.items():
        means[action] = own.mean(axis=0)
    # Noise on readings undoes itself at the next step; the drift of a smooth world does not.
    rest = changes - means[taken]
    variance = np.square(rest).sum()
    undone = (rest[1:] * rest[:-1]).sum() < -0.15 * variance
    regular = np.square(means[taken]).sum() > (0.08 + 2 * actions / len(taken)) * variance
    # Some steps meet a wall, so the mean change falls short of the shift.
    return means / 0.8 if undone and regular else None


def _modes(
    samples: dict[int, Array], shape: tuple[int, int], tolerance: float
) -> tuple[Array, float]:
    """Returns each action's commonest change, and the share of the other moves that match it."""
    modes = np.zeros(shape)
    agreeing = moving = 0
    for action, changes in samples.items():
        latest = changes[-128:]
        lengths = np.square(latest).sum(axis=1)
        near = squared_distances(latest) < tolerance**2 * lengths[:, None]
        best = near.sum(axis=1).argmax()
        if near[best].any():
            modes[action] = latest[near[best]].mean(axis=0)
            agreeing += near[best].sum() - 1
            moving += (lengths > 0.1 * lengths[best]).sum() - 1
    return modes, agreeing / max(moving, 1)


def fit_shifts(changes: Array, taken: Array, shifts: Array) -> Mixture:
    """Fits "shifted or not, with tight or wide noise" to the changes by EM."""
    order = np.argsort(taken, kind="stable")
    changes, taken = changes[order], taken[order]
    used, firsts = np.unique(taken, return_index=True)
    sensors = changes.shape[1]
    scale = np.square(shifts[taken]).sum(axis=1).mean()
    still = np.square(changes).sum(axis=1)
    variances = np.array([0.02, 0.5]) * scale / sensors
    shares = np.full(2, 0.5)
    moves = 0.7
    for _ in range(_MOST_ROUNDS):
        # The axes are the noise (tight, wide), the outcome (shifted, still) and the step.
        misses = np.array([np.square(changes - shifts[taken]).sum(axis=1), still])
        logs = np.log(shares) - sensors / 2 * np.log(variances)
        logs = logs[:, None, None] - misses / (2 * variances[:, None, None])
        weights = np.exp(logs - logs.max(axis=(0, 1))) * [[moves], [1 - moves]]
        weights /= weights.sum(axis=(0, 1))
        pulls = (weights[:, 0] / variances[:, None]).sum(axis=0)[:, None]
        totals = np.add.reduceat(pulls * changes, firsts)
        shifts[used] = totals / (np.add.reduceat(pulls, firsts) + 1e-300)
        mass = weights.sum(axis=(1, 2)) + 1e-9
        before = variances
        variances = (weights * misses).sum(axis=(1, 2)) / mass / sensors + MIN_VARIANCE * scale
        shares = mass / mass.sum()
        moves = min(max(weights[:, 0].sum() / len(taken), 0.05), 0.95)
        if np.abs(variances / before - 1).max() < _SETTLED:
            break
    return Mixture(shifts, variances, shares, moves)

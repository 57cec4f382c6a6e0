"""Kernel-based action values (Ormoneit and Sen), from λ-returns along the kept steps."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import kernel

_SWEEPS, _DAMPING = 60, 0.5
_PRIOR_WEIGHT = 0.03
"""An action has been this often as bad as the worst or, under a bonus, as good as the best."""

_LOW, _LOW_WEIGHT = 0.1, 0.1
"""Likewise, it has had the advantage at this quantile this often."""


class Holds(NamedTuple):
    """Stretches in which one action was held. They overlap.

    Attributes:
        firsts: The step at which each began.
        actions: Its action.
        lasts: The step that it led to.
        rewards: Its discounted reward.
        onward: The weight of what follows: its discount, or 0 if the episode ended.
    """

    firsts: Array
    actions: Array
    lasts: Array
    rewards: Array
    onward: Array


def find_holds(actions: Array, rewards: Array, endings: Array, hold: int, discount: float) -> Holds:
    """Returns each stretch of `hold` equal actions, and each shorter one that an ending cut."""
    firsts = np.flatnonzero(actions[1:] != START)
    taken, lasts, later = actions[firsts + 1], firsts + 1, np.append(actions[1:], START)
    total = rewards[lasts]
    for step in range(1, hold):
        goes_on = (later[lasts] == taken) & ~endings[lasts] & (lasts - firsts == step)
        lasts = lasts + goes_on
        total = total + goes_on * discount**step * rewards[lasts]
    whole = (lasts - firsts == hold) | endings[lasts]
    onward = discount ** (lasts - firsts) * ~endings[lasts]
    return Holds(*(column[whole] for column in (firsts, taken, lasts, total, onward)))


def count_holds(
    holds: Holds, nearest: Array, weights: Array, shape: tuple[int, int], each: Array | None = None
) -> Array:
    """Returns how much of each action each anchor has had, or its sum of a number for each hold."""
    cells = nearest[holds.firsts] * shape[1] + holds.actions[:, None]
    shares = weights[holds.firsts] * (1 if each is None else each[:, None])
    counts = np.bincount(cells.ravel(), shares.ravel(), shape[0] * shape[1])
    return counts.reshape(shape).astype(float, copy=False)


def fit_values(
    holds: Holds, nearest: Array, weights: Array, start: Array, bonus: Array, trace: float
) -> Array:
    """Returns each action's mean return at each anchor, without its own `bonus`.

    A return follows the steps that were really taken, for as long as those are the best, with a
    weight that falls by `trace` at each. So two places that look alike make no false shortcut.
    """
    q_values, counts = start.copy(), count_holds(holds, nearest, weights, start.shape)
    next_actions, returns = np.full(len(nearest), START), np.zeros(len(nearest))
    next_actions[holds.firsts] = holds.actions
    for _ in range(_SWEEPS):
        sums, scratch = np.zeros_like(q_values), np.empty(start.shape[1])
        _sweep(
            holds, nearest, weights, next_actions, q_values + bonus, returns, sums, scratch, trace
        )
        prior = q_values.max() if bonus.any() else q_values.min()
        means = (sums + _PRIOR_WEIGHT * prior) / (counts + _PRIOR_WEIGHT)
        q_values += _DAMPING * (means - q_values)
    return q_values


def advantages(holds: Holds, nearest: Array, weights: Array, q_values: Array) -> Array:
    """Returns the mean temporal difference of each action at each anchor.

    Returns differ more across an anchor's steps than between its actions. These do not.
    """
    values = np.einsum("tk,tka->ta", weights, q_values[nearest]).max(axis=1)
    gains = holds.rewards + holds.onward * values[holds.lasts] - values[holds.firsts]
    steps, low = (holds, nearest, weights, q_values.shape), np.quantile(gains, _LOW)
    sums, counts = count_holds(*steps, gains), count_holds(*steps)
    return np.asarray((sums + _LOW_WEIGHT * low) / (counts + _LOW_WEIGHT))


@kernel
def _sweep(
    holds: Holds,
    nearest: Array,
    weights: Array,
    next_actions: Array,
    q_values: Array,
    returns: Array,
    sums: Array,
    worth: Array,
    trace: float,
) -> None:
    for number in range(len(holds.firsts) - 1, -1, -1):
        first, last, best = holds.firsts[number], holds.lasts[number], 0
        for action in range(len(worth)):
            total = 0.0
            for rank in range(nearest.shape[1]):
                total += weights[last, rank] * q_values[nearest[last, rank], action]
            worth[action] = total
            best = action if total > worth[best] else best
        later = worth[best] + (next_actions[last] == best) * trace * (returns[last] - worth[best])
        returns[first] = holds.rewards[number] + holds.onward[number] * later
        for rank in range(nearest.shape[1]):
            sums[nearest[first, rank], holds.actions[number]] += (
                weights[first, rank] * returns[first]
            )

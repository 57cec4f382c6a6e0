"""Outcomes as evidence: what a step paid and whether it ended the episode, as one of a few kinds.

They tell states apart while a map searches. The filter does without, as `predict` must.
"""

import numpy as np

from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.transitions import Counts
from sensorimotor_agents.maps.sensors import Data
from sensorimotor_gym.arrays import Array


def outcome_chances(
    data: Data, counts: Counts, n_states: int, pairs: Array, targets: Array
) -> tuple[Array, Array]:
    """Equation 12: returns the chance of each outcome on each of these links, and on a jump.

    The last column is for an outcome that is not known, and holds ones.
    """
    kinds, steps = data.outcomes.max() + 1, np.flatnonzero(data.outcomes >= 0)
    if not kinds:
        return np.ones((len(pairs), 1)), np.ones((data.n_actions, 1))

    def table(rows: Array, size: int) -> Array:
        cells = np.bincount(rows[steps] * kinds + data.outcomes[steps], minlength=size * kinds)
        return cells.reshape(size, kinds)

    usual = table(data.actions, data.n_actions) + priors.RARE
    usual /= usual.sum(axis=1, keepdims=True)
    keys, wanted = counts.pairs * n_states + counts.targets, pairs * n_states + targets
    rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    seen = table(counts.of_steps, len(keys))[rows] * (keys[rows] == wanted)[:, None]
    own = np.maximum(seen - priors.DISCOUNT, 0) / (seen.sum(axis=1) + priors.CONCENTRATION)[:, None]
    chances = own + (1 - own.sum(axis=1, keepdims=True)) * usual[pairs % data.n_actions]
    return np.c_[chances, np.ones(len(chances))], np.c_[usual, np.ones(len(usual))]

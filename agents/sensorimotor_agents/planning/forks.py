"""Says whether a map's forks are matters of luck, or places that it has not told apart."""

import math

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.regression import distinct
from sensorimotor_gym.arrays import Array

LEAST_STICKINESS = 0.05
"""From this on, forks are taken to be places that look alike."""
_SOON, _DEVIATIONS = 100, 3
_MOSTLY_SURE = 0.8
"""An action whose tries agree more often than this has only slips, which would drown the forks."""


def stickiness(nodes: Array, actions: Array) -> float:
    """Returns Cohen's kappa between the outcomes of an action and of its next try soon after.

    Luck has no memory, so it gives 0, as does any kappa that may be chance. An agent that comes
    back soon is most likely at the same one of two like places, so those give nearly 1.
    """
    is_move = (actions[1:] != START) & (nodes[1:] != NONE) & (nodes[:-1] != NONE)
    steps = np.flatnonzero(is_move) + 1
    if not len(steps):
        return 0.0
    pairs = distinct(nodes[steps - 1] * (int(actions.max()) + 1) + actions[steps].astype(int))[1]
    links = distinct(pairs * (nodes.max() + 1) + nodes[steps])[1]
    tries, uses = np.bincount(pairs), np.bincount(links)[links]
    by_chance = np.bincount(pairs, uses - 1) / np.maximum(tries * (tries - 1), 1)
    order = np.argsort(pairs, kind="stable")
    ones, others, episodes = order[:-1], order[1:], np.cumsum(actions == START)[steps]
    again = (pairs[ones] == pairs[others]) & (episodes[ones] == episodes[others])
    again &= (steps[others] - steps[ones] <= _SOON) & (by_chance[pairs[ones]] < _MOSTLY_SURE)
    ones, others = ones[again], others[again]
    expected = by_chance[pairs[ones]]
    excess = np.count_nonzero(links[ones] == links[others]) - expected.sum()
    is_chance = excess <= _DEVIATIONS * math.sqrt((expected * (1 - expected)).sum())
    return 0.0 if is_chance else float(excess / (1 - expected).sum())

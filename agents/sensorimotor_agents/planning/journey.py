"""Explores by journeys from fork to fork, for a map that is still telling look-alikes apart.

A fork shows which of two like places the agent is in only when it has come from afar. Steps that
stay in one neighbourhood say the same thing again and again.
"""

import math

import numpy as np

from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.planning.mdp import Mdp, iterate_values, towards

_DISCOUNT, _TOLERANCE = 0.9, 0.03
_NEAR = 3
"""A fork that is within so many links needs no journey."""


class Journey:
    """A way to an action that has had several outcomes.

    Attributes:
        fork: That pair of a state and an action, or NONE once it has been taken.
        ends_at: The step at which it is given up.
    """

    def __init__(self) -> None:
        self.fork, self.ends_at = NONE, 0
        self._actions: list[int] = []

    def next_action(
        self, mdp: Mdp, state: int, step: int, generator: np.random.Generator
    ) -> int | None:
        """Returns the action to take, or None if it has arrived or knows no way."""
        if step >= self.ends_at:
            self.fork, self._actions = _far_fork(mdp, state, generator), []
            self.ends_at = step + math.isqrt(len(mdp.tries))  # About the width of a flat world.
        if self.fork == NONE:
            return None
        destination, action = divmod(self.fork, mdp.tries.shape[1])
        if state == destination:
            self.fork = NONE
            return int(action)
        if not self._actions:
            way, values = towards(mdp, np.array([destination])), np.zeros(len(mdp.tries))
            worth = iterate_values(way, way.mean(way.rewards), _DISCOUNT, values, _TOLERANCE)
            self._actions = np.where(values > 0, worth.argmax(axis=1), NONE).tolist()
        return None if self._actions[state] == NONE else self._actions[state]


def _far_fork(mdp: Mdp, state: int, generator: np.random.Generator) -> int:
    """Draws a pair by the square of its second outcome's chance, so that slips count for little."""
    is_near, n_actions = np.arange(len(mdp.tries)) == state, mdp.tries.shape[1]
    sources = mdp.pairs // n_actions
    for _ in range(_NEAR):
        is_near[mdp.targets[is_near[sources]]] = True
    forks = np.flatnonzero((np.diff(mdp.starts) > 1) & ~is_near.repeat(n_actions))
    weights = np.square(mdp.chances[mdp.starts[forks] + 1])
    return int(generator.choice(forks, p=weights / weights.sum())) if len(forks) else NONE

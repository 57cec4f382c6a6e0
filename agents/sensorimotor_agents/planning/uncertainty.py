"""Explores an MDP: heads for the actions whose outcomes are least sure, by the safest way."""

import numpy as np

from sensorimotor_agents.planning.mdp import Mdp, iterate_values, onward_value
from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.compiling import Direct, kernel

_DISCOUNT, _TOLERANCE = 0.97, 1e-2
_PRIOR_TRIES = 0.5


class Uncertainty(ArrayOwner):
    """Pays each action a bonus of √(outcomes / tries), and plans for that as for a reward.

    Attributes:
        mdp: The map as it was when the plan was made.
        tries: Those of the MDP, and those since.
        values: The bonus that can be gathered from each state on.
        restart: That from the start of an episode, which is what an ending leads to.
    """

    def __init__(self, mdp: Mdp, restart: float) -> None:
        self.mdp, self.tries, self.restart = mdp, mdp.tries.copy(), restart
        self.values = np.full(len(mdp.tries), restart)
        squares = mdp.mean(mdp.chances)
        self._outcomes = 1 / np.where(squares > 0, squares, 1)
        # An untried action is taken to be as good as a new start.
        self._endings = np.where(squares > 0, mdp.mean(mdp.endings), 1)
        self._choose = Direct(_choose)

    def plan(self, starts: Array) -> Uncertainty:
        """Finds the values, given how many episodes have begun in each state."""
        payoffs = np.sqrt(self._outcomes / (self.tries + _PRIOR_TRIES))
        payoffs += _DISCOUNT * self.restart * self._endings
        iterate_values(self.mdp, payoffs, _DISCOUNT, self.values, _TOLERANCE * (1 - _DISCOUNT))
        self.restart = float((starts * self.values).sum() / max(starts.sum(), 1))
        return self

    @property
    def doubt(self) -> float:
        """The mean bonus of a step. It is 1 or more until the nearby actions have been tried."""
        return self.restart * (1 - _DISCOUNT)

    def next_action(self, state: int) -> int:
        """Returns the action to take, and counts it. The state's value falls at once."""
        tables = self.mdp, self.tries, self._outcomes, self._endings, self.values
        action: int = self._choose.call(*tables, state, self.restart)
        return action


@kernel
def _choose(
    mdp: Mdp,
    tries: Array,
    outcomes: Array,
    endings: Array,
    values: Array,
    state: int,
    restart: float,
) -> int:
    choice, best, n_actions = 0, -np.inf, tries.shape[1]
    for action in range(n_actions):
        later = onward_value(mdp, values, state * n_actions + action)
        later += restart * endings[state, action]
        worth = np.sqrt(outcomes[state, action] / (tries[state, action] + _PRIOR_TRIES))
        if worth + _DISCOUNT * later > best:
            choice, best = action, worth + _DISCOUNT * later
    tries[state, choice] += 1
    values[state] = best
    return choice

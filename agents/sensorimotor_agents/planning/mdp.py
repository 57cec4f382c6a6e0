"""A map and its rewards as a Markov decision process (MDP), and value iteration on that."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.graph.links import live_links
from sensorimotor_agents.maps.graph.nodes import Graph
from sensorimotor_agents.planning.rewards import ENDING, REWARD, Rewards
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

_MOST_UPDATES_A_NODE = 3000


class Mdp(NamedTuple):
    """The links that a map had at one time. Its states are the map's slots.

    Attributes:
        tries: How often each action had been taken in each state.
        starts: The links of `state * actions + action` run from its entry to the next.
        targets: The state that each link leads to. The likeliest of a pair comes first.
        chances: Its chance.
        rewards: What it pays.
        endings: The chance that it ends the episode.
    """

    tries: Array
    starts: Array
    targets: Array
    chances: Array
    rewards: Array
    endings: Array

    @property
    def pairs(self) -> Array:
        """The pair of a state and an action that each link belongs to."""
        return np.repeat(np.arange(self.tries.size), np.diff(self.starts))

    def mean(self, of_links: Array) -> Array:
        """Returns the expectation of a number for each link, for each state and action."""
        sums = np.bincount(self.pairs, self.chances * of_links, self.tries.size)
        return sums.reshape(self.tries.shape).astype(float, copy=False)


def mdp_of(graph: Graph, rewards: Rewards, n_actions: int) -> Mdp:
    """Returns what a map and its rewards say now."""
    mdp, links = unpaid_mdp(graph, n_actions)
    means = rewards.of_links(links)
    return mdp._replace(rewards=means[:, REWARD].copy(), endings=means[:, ENDING].copy())


def unpaid_mdp(graph: Graph, n_actions: int) -> tuple[Mdp, Array]:
    """Returns a map with no rewards or endings, and each link's source id, action and target id."""
    sources, links = live_links(graph)
    pairs, size = sources * n_actions + links["action"], len(graph.nodes) * n_actions
    order = np.lexsort([-links["uses"], pairs])
    order = order[((links["uses"] > 0) & (links["action"] < n_actions))[order]]
    pairs, uses, targets = pairs[order], links["uses"][order], links["target"][order].astype(int)
    tries, ids = np.bincount(pairs, uses, size).astype(float, copy=False), graph.nodes["id"]
    links = np.column_stack([ids[sources[order]], pairs % n_actions, ids[targets]])
    starts = np.bincount(pairs + 1, minlength=size + 1).cumsum()
    outcomes = uses / tries[pairs], *np.zeros((2, len(pairs)))
    return Mdp(tries.reshape(-1, n_actions), starts, targets, *outcomes), links


def towards(mdp: Mdp, goals: Array) -> Mdp:
    """Returns the MDP in which reaching one of these states is all that pays, and ends it."""
    arrives = np.isin(mdp.targets, goals) * 1.0
    return mdp._replace(rewards=arrives, endings=np.maximum(mdp.endings, arrives))


def iterate_values(
    mdp: Mdp, payoffs: Array, discount: float, values: Array, tolerance: float = 1e-7
) -> Array:
    """Brings `values` to those of the best policy, and returns the worth of each action.

    `payoffs` is what each action brings at once, or minus infinity if it may not be taken. A state
    that has no other action keeps its value.
    """
    states, n_actions = mdp.tries.shape
    by_target = np.argsort(mdp.targets, kind="stable")
    entries = np.bincount(mdp.targets + 1, minlength=states + 1).cumsum()
    q_values, queue = np.empty_like(payoffs), (np.arange(states), np.ones(states, bool))
    sources = mdp.pairs[by_target] // n_actions
    _iterate(mdp, payoffs, entries, sources, q_values, values, *queue, discount, tolerance)
    return q_values


@inline
def onward_value(mdp: Mdp, values: Array, pair: int) -> float:
    """Returns the mean value of the state that an action leads to. An ending counts for nothing."""
    total = 0.0
    for link in range(mdp.starts[pair], mdp.starts[pair + 1]):
        total += mdp.chances[link] * (1 - mdp.endings[link]) * values[mdp.targets[link]]
    return total


@kernel
def _iterate(
    mdp: Mdp,
    payoffs: Array,
    entries: Array,
    sources: Array,
    q_values: Array,
    values: Array,
    queue: Array,
    queued: Array,
    discount: float,
    tolerance: float,
) -> None:
    """Updates only the states that lead to one whose value has changed, first in, first out."""
    head, tail, n_actions = 0, len(queue), payoffs.shape[1]
    while head < min(tail, _MOST_UPDATES_A_NODE * len(queue)):
        state, head, best = queue[head % len(queue)], head + 1, -np.inf
        queued[state] = False
        for action in range(n_actions):
            onward = onward_value(mdp, values, state * n_actions + action)
            q_values[state, action] = payoffs[state, action] + discount * onward
            best = max(best, q_values[state, action])
        if best > -np.inf and abs(best - values[state]) > tolerance * abs(best):
            values[state] = best
            for source in sources[entries[state] : entries[state + 1]]:
                if not queued[source]:
                    queue[tail % len(queue)], queued[source], tail = source, True, tail + 1

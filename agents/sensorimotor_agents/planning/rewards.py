"""What each link of a map pays, and how often it ends the episode."""

import array

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_agents.planning.forks import stickiness
from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.compiling import kernel

WEIGHT, REWARD, ENDING, VARIANCE = range(4)
MEMORY = 50
"""The most steps that a mean stands for, so that it can follow a change."""
MOST_KEPT_STEPS = 2**19
_SURE, _UNSURE_WEIGHT = 0.995, 1e-3
"""A step counts for this little unless both its nodes are known with that chance."""
_MOST_KINDS = 8
_MIXERS = np.array([0x1E3779B97F4A7C15, 0x3F58476D1CE4E5B9, 0x14D049BB133111EB])


class Rewards(ArrayOwner):
    """Running means of reward and ending for each link, and for all arrivals at each node.

    It is also the evidence from which a map tells apart places that differ only in what they pay.

    Attributes:
        graph_number: The map's counts of fits and of rebuilds, when these ids were its own.
        links: Rows of a source's id, an action and a target's id. Arrivals have NONE for the first
            two. The rows are in the order of their hashes.
        means: For each, its WEIGHT in steps, the mean REWARD and ENDING, and their VARIANCE.
        steps: The action, the reward and the ending of each of the latest steps.
        stickiness: How far a fork repeats its last outcome within an episode, beyond chance. It is
            0 where forks are matters of luck, and near 1 where they are places that look alike.
        places: The id and the chance of the node of each step since the last that `means` holds.
    """

    def __init__(self, graph_number: tuple[int, int]) -> None:
        self.graph_number = graph_number
        self.links, self.means = np.zeros((0, 3), np.int64), np.zeros((0, 4))
        self.steps, self.places = array.array("d"), array.array("d")
        self.stickiness = 0.0

    def latest(self, steps: int) -> Array:
        """Returns up to that many rows of `steps`."""
        return np.array(self.steps[max(len(self.steps) - 3 * steps, 0) :]).reshape(-1, 3)

    def settle(self, unplaced: int = 0) -> None:
        """Takes the waiting steps into the means, but for the latest `unplaced` ones.

        When it does so makes no difference to the means.
        """
        places = np.array(self.places).reshape(-1, 2)
        steps = self.latest(len(places) + unplaced)[: len(places)]
        self._add(places[:, 0].astype(np.int64), places[:, 1] > _SURE, steps)
        del self.places[:-2]

    def tidy(self, learner: SensorimotorMap) -> None:
        """Lets go of old steps, and of nodes that the map no longer has."""
        self.settle()
        if len(self.steps) > 6 * MOST_KEPT_STEPS:
            del self.steps[: -3 * MOST_KEPT_STEPS]
        if len(self.links) > 4 * (learner.n_links + learner.n_nodes):
            is_live = np.isin(self.links, [NONE, *learner.node_ids])
            self._keep(is_live[:, 0] & is_live[:, 2])

    def renumber(self, learner: SensorimotorMap, stream: StreamState) -> None:
        """Finds the kept steps' rewards again, on the map's new nodes.

        That goes step by step, since the look-alikes of one old node may not pay alike.
        """
        self.settle()
        if self.graph_number[0] != learner.graph_number[0]:  # It is a map of other steps now.
            del self.steps[:], self.places[:]
            self._keep(np.zeros(len(self.links), bool))
        nodes = learner.renumbering().nodes_of(stream)
        steps = self.latest(len(nodes))
        nodes = nodes[len(nodes) - len(steps) :]
        # A node that has kept its id, and that no kept step has reached, pays as it did.
        unseen = np.setdiff1d(learner.node_ids if learner.n_nodes else [], nodes)
        self._keep(np.isin(self.links[:, 2], unseen))
        self._add(nodes, np.ones(len(nodes), bool), steps)
        self.graph_number, self.stickiness = learner.graph_number, stickiness(nodes, steps[:, 0])

    def of_links(self, links: Array) -> Array:
        """Returns the means of links. One that is not known pays as arrivals at its target do."""
        own, arrivals = (self._find(rows) for rows in (links, _arrivals(links)))
        means = np.where(
            ((own[:, WEIGHT] < 0.5) & (arrivals[:, WEIGHT] > own[:, WEIGHT]))[:, None],
            arrivals,
            own,
        )
        means[means[:, WEIGHT] == 0, REWARD] = self.usual
        return means

    @property
    def usual(self) -> float:
        """The median reward of a link."""
        return float(np.median(self.means[:, REWARD])) if len(self.means) else 0.0

    @property
    def are_alike(self) -> bool:
        """Whether all steps have paid the same and none has ended, so that no plan is better."""
        rewards = self.means[:, REWARD]
        return not (self.means[:, ENDING].any() or (rewards != rewards[:1]).any())

    @property
    def is_unexplained(self) -> bool:
        """Whether some link has had outcomes of several kinds. A map asks this amid a step."""
        self.settle(1)
        own = self.means[self.links[:, 0] != NONE]
        spread = np.ptp(own[:, REWARD]) if len(own) else 0
        return bool((own[:, VARIANCE] * own[:, WEIGHT] > (spread / _MOST_KINDS) ** 2).any())

    def outcomes(self, steps: int) -> Array:
        """Sorts the latest steps into a few kinds, by their ending and their reward."""
        actions, rewards, endings = self.latest(steps).T
        values, levels = np.unique(rewards, return_inverse=True)
        if len(values) > _MOST_KINDS:
            levels = np.rint((rewards - values[0]) / np.ptp(values) * (_MOST_KINDS // 2 - 1))
        _, kinds, counts = np.unique(2 * levels + endings, return_inverse=True, return_counts=True)
        kinds = np.argsort(np.argsort(-counts, kind="stable"))[kinds]
        return np.append(np.full(steps - len(kinds), -1), np.where(actions == START, -1, kinds))

    def fill(self, links: Array, means: Array) -> None:
        """Replaces the table."""
        order = np.argsort(links @ _MIXERS, kind="stable")
        self.links, self.means = links[order], means[order]

    def _add(self, nodes: Array, are_sure: Array, steps: Array) -> None:
        moves = np.flatnonzero((steps[1:, 0] != START) & (nodes[1:] != NONE)) + 1
        links = np.column_stack([nodes[moves - 1], steps[moves, 0].astype(np.int64), nodes[moves]])
        known = links[:, 0] != NONE
        links = np.concatenate([self.links, links[known], _arrivals(links)])
        sure = np.append((are_sure[moves - 1] & are_sure[moves])[known], are_sure[moves])
        _, firsts, rows = np.unique(links @ _MIXERS, return_index=True, return_inverse=True)
        means, old = np.zeros((len(firsts), 4)), len(self.links)
        means[rows[:old]] = self.means
        outcomes = steps[np.append(moves[known], moves)]
        _average(means, rows[old:], np.where(sure, 1, _UNSURE_WEIGHT), outcomes)
        self.links, self.means = links[firsts], means

    def _find(self, links: Array) -> Array:
        keys, wanted = np.append(self.links @ _MIXERS, 0), links @ _MIXERS
        rows = np.searchsorted(keys[:-1], wanted)
        return np.append(self.means, np.zeros((1, 4)), 0)[np.where(keys[rows] == wanted, rows, -1)]

    def _keep(self, rows: Array) -> None:
        self.links, self.means = self.links[rows], self.means[rows]


def _arrivals(links: Array) -> Array:
    return np.where([False, False, True], links, NONE)


@kernel
def _average(means: Array, rows: Array, weights: Array, steps: Array) -> None:
    for t in range(len(rows)):
        row = means[rows[t]]
        row[WEIGHT] = min(row[WEIGHT] + weights[t], MEMORY)
        rate, reward, ending = weights[t] / row[WEIGHT], steps[t, 1], steps[t, 2]
        square = (reward - row[REWARD]) ** 2 + (ending - row[ENDING]) ** 2
        row[VARIANCE] = (1 - rate) * (row[VARIANCE] + rate * square)
        row[REWARD] = reward if rate == 1 else row[REWARD] + rate * (reward - row[REWARD])
        row[ENDING] += rate * (ending - row[ENDING])

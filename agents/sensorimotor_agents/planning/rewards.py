"""Where reward is."""

import array
import itertools
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_gym.arrays import Array

_MEMORY = 20
_MOST_KEPT_STEPS = 2**19
_COUNT, _REWARD, _ENDING = range(3)

Link: TypeAlias = tuple[int, int, int]
"""The id of a source, an action, and the id of a target. A node not known for sure is NONE."""


@dataclass
class Rewards:
    """Running means of what arriving at a node brings, by node id.

    Attributes:
        arrivals: For each node, the arrivals counted, the mean reward, and how often episodes end.
        exceptions: The same for each link that pays unlike its target.
        ends: The nodes at which episodes mostly end.
        graph_number: The map's counts of fits and of restarts, when these ids were its own.
        kept: Each step's action, reward and ending, for as long as the map may renumber its nodes.
    """

    graph_number: tuple[int, int]
    arrivals: dict[int, list[float]] = field(default_factory=dict)
    exceptions: dict[Link, list[float]] = field(default_factory=dict)
    ends: tuple[int, ...] = ()
    kept: "array.array[float]" = field(default_factory=lambda: array.array("d"))

    def learn(self, learner: SensorimotorMap, link: Link, reward: float, ended: bool) -> bool:
        """Takes note of a step that the map has just learned, and says whether that restarted it.

        At a start the action is START.
        """
        is_new = link[2] not in self.arrivals
        self._record(link, reward, ended)
        if is_new and learner.is_outgrown_by(self.arrivals):
            self._keep_only(set(learner.node_ids.tolist()))
        restarted = self.graph_number != learner.graph_number
        if restarted or learner.may_rebuild:
            self.kept.extend((link[1], reward, ended))
            if len(self.kept) > 6 * _MOST_KEPT_STEPS:
                del self.kept[: 3 * _MOST_KEPT_STEPS]
        elif self.kept:
            del self.kept[:]
        return restarted

    def renumber(self, learner: SensorimotorMap, stream: StreamState) -> None:
        """Finds the kept steps' rewards again, on the map's new nodes.

        That goes step by step, since the look-alikes of one old node may not pay alike.
        """
        older = self.arrivals, self.exceptions
        self._keep_only(set())
        if self.graph_number[0] != learner.graph_number[0]:  # It is a map of other steps now.
            del self.kept[:]
            older = {}, {}
        steps, nodes = np.array(self.kept).reshape(-1, 3), learner.renumbering().nodes_of(stream)
        count = min(len(steps), len(nodes))
        moves = itertools.pairwise(nodes[len(nodes) - count :].tolist())
        outcomes = steps[len(steps) - count :][1:].tolist()
        for (source, target), (action, reward, ended) in zip(moves, outcomes, strict=True):
            self._record((source, int(action), target), reward, bool(ended))
        # A node that has kept its id, and that no kept step has reached, pays as it did.
        self.exceptions |= {k: v for k, v in older[1].items() if k[2] not in self.arrivals}
        self.arrivals = older[0] | self.arrivals
        self.ends = tuple(sorted(n for n, means in self.arrivals.items() if means[_ENDING] > 0.5))
        self._keep_only(set(learner.node_ids.tolist()) if learner.n_nodes else set())
        self.graph_number = learner.graph_number

    def of_links(self, sources: Array, actions: Array, targets: Array) -> tuple[Array, Array]:
        """Returns the reward of each link, and the chance that it ends the episode."""
        seen = [means[_REWARD] for means in self.arrivals.values()]
        unseen = [0, np.median(seen or 0), 0]
        nodes, node_of_link = np.unique(targets, return_inverse=True)
        usual = [self.arrivals.get(node, unseen) for node in nodes.tolist()]
        table = np.array(usual, float).reshape(-1, 3)[node_of_link]
        suspects = np.flatnonzero(np.isin(targets, [target for *_, target in self.exceptions]))
        links = np.column_stack([sources, actions, targets])[suspects].tolist()
        for number, link in zip(suspects.tolist(), map(tuple, links), strict=True):
            if link in self.exceptions:
                table[number] = self.exceptions[link]
        return table[:, _REWARD], table[:, _ENDING]

    def _record(self, link: Link, reward: float, ended: bool) -> None:
        source, action, target = link
        if action == START or target == NONE:
            return
        means = self.arrivals.setdefault(target, [0, reward, 0])
        if source != NONE and (reward != means[_REWARD] or link in self.exceptions):
            _update(self.exceptions.setdefault(link, [0, 0, 0]), reward, ended)
        was_end = means[_ENDING] > 0.5
        _update(means, reward, ended)
        if was_end != (means[_ENDING] > 0.5):
            self.ends = tuple(sorted({*self.ends} ^ {target}))

    def _keep_only(self, nodes: set[int]) -> None:
        self.arrivals = {node: means for node, means in self.arrivals.items() if node in nodes}
        self.exceptions = {k: v for k, v in self.exceptions.items() if nodes >= {k[0], k[2]}}
        self.ends = tuple(node for node in self.ends if node in nodes)


def _update(means: list[float], reward: float, ended: bool) -> None:
    count = means[_COUNT] = min(means[_COUNT] + 1, _MEMORY)
    means[_REWARD] += (reward - means[_REWARD]) / count
    means[_ENDING] += (ended - means[_ENDING]) / count

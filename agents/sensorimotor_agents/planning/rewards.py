"""Where reward is."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph import NONE
from sensorimotor_agents.maps.recent import MOST_KEPT_VALUES, Recent
from sensorimotor_agents.planning.journey import SURE
from sensorimotor_agents.streams import START, Stream
from sensorimotor_gym.arrays import Array

_MEMORY = 20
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
        restarts: The map's own count, when its ids were last matched with the rewards.
        kept: Steps with their rewards, for as long as the map may renumber its nodes.
    """

    arrivals: dict[int, list[float]] = field(default_factory=dict)
    exceptions: dict[Link, list[float]] = field(default_factory=dict)
    ends: tuple[int, ...] = ()
    restarts: int = 0
    kept: Recent | None = None

    def learn(
        self, learner: SensorimotorMap, reading: Any, link: Link, reward: float, ended: bool
    ) -> None:
        """Takes note of a step that the map has just learned. At a start the action is START."""
        is_new = link[2] not in self.arrivals
        self._record(link, reward, ended)
        if is_new and learner.is_outgrown_by(self.arrivals):
            self._keep_only(set(learner.node_ids.tolist()))
        restarted = self.restarts != learner.restarts
        if not (restarted or learner.may_restart):
            self.kept = None
            return
        if self.kept is None or self.kept.size * len(reading) > MOST_KEPT_VALUES:
            self.kept = Recent(len(reading) + 2)
        self.kept.extend(np.concatenate([reading, (reward, ended)]), np.array([link[1]]), 0)
        if restarted:
            self._relearn(learner, self.kept)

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

    def _relearn(self, learner: SensorimotorMap, kept: Recent) -> None:
        """Finds the kept steps' rewards again, on the map's new nodes."""
        self._keep_only(set())
        self.restarts = learner.restarts
        rows, arrivals, _ = kept.by_stream()
        ids, chances = learner.trace(Stream(np.ascontiguousarray(rows[:, :-2]), arrivals, START))
        nodes = np.where(chances[:, 0] > SURE, ids[:, 0], NONE).tolist()
        links = zip(nodes[:-1], arrivals[1:].tolist(), nodes[1:], strict=True)
        for link, (reward, ended) in zip(links, rows[1:, -2:].tolist(), strict=True):
            self._record(link, reward, ended)


def _update(means: list[float], reward: float, ended: bool) -> None:
    count = means[_COUNT] = min(means[_COUNT] + 1, _MEMORY)
    means[_REWARD] += (reward - means[_REWARD]) / count
    means[_ENDING] += (ended - means[_ENDING]) / count

"""Decides where to explore next."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sensorimotor_agents.maps.graph import NONE, Graph
from sensorimotor_agents.planning.frontier import (
    NEW_GROUND,
    Search,
    find_route,
    new_search,
    usual_shifts,
)
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import specialise

_TOP_LEVEL = 50


@dataclass
class Explorer:
    """Heads for new ground first, then for each action not yet tried once, then twice, and so on.

    Attributes:
        level: The number of tries that every action at every node is being brought up to.
        route: The ids of the nodes ahead, each with the action to take there, the next one last.
        mapped_ids: How many ids the map had given out when no new ground was left.
        shifts: How each action usually moves a node's vector.
        shifts_age: Routes planned since those were measured.
    """

    n_actions: int
    level: int = 1
    route: list[tuple[int, int]] = field(default_factory=list)
    mapped_ids: int = 0
    shifts: Array = field(default_factory=lambda: np.zeros((0, 0)))
    shifts_age: int = 0

    def __post_init__(self) -> None:
        self._search: Search | None = None
        self._searches = 0

    def next_action(
        self, graph: Graph, slot: int, rewards: Rewards, last_action: int
    ) -> int | None:
        """Returns the action to take at a node, or None if everything has been tried enough."""
        if not self.route or self.route[-1][0] != graph.nodes["id"][slot]:
            self._plan(graph, slot, rewards, last_action)
        return self.route.pop()[1] if self.route else None

    def forget_ends(self) -> None:
        """Makes the next search look again at where episodes end."""
        self._search = None

    def _plan(self, graph: Graph, slot: int, rewards: Rewards, last_action: int) -> None:
        search, ids, self.route = self._space(graph, rewards), graph.nodes["id"], []
        self.shifts_age += 1
        if self.shifts_age > graph.tally["nodes"][0] // 4 or not self.shifts.size:
            self.shifts, self.shifts_age = usual_shifts(graph, self.n_actions), 0
        given_ids = int(graph.tally["next_id"][0])
        level = NEW_GROUND if given_ids > self.mapped_ids else self.level
        while level <= _TOP_LEVEL:
            self._searches += 1
            arguments = graph, search, self.shifts, slot, level, last_action, self._searches
            if not _compiled:
                _compiled.append(specialise(find_route, *arguments))
            length, action, fewest = _compiled[0](*arguments)
            if length:
                slots = search.queue[:length]
                actions = [action, *search.visits["action"][slots[:-1]].tolist()]
                self.route = list(zip(ids[slots].tolist(), actions, strict=True))
                return
            if level == NEW_GROUND:
                self.mapped_ids, level = given_ids, self.level
            else:
                level = self.level = math.floor(fewest) + 1

    def _space(self, graph: Graph, rewards: Rewards) -> Search:
        if self._search is None or len(self._search.queue) != len(graph.nodes):
            self._search, ids = new_search(len(graph.nodes), self.n_actions), graph.nodes["id"]
            ends = [node for node, means in rewards.arrivals.items() if means[2] > 0.5]
            self._search.visits["ends_id"] = np.where(np.isin(ids, ends), ids, NONE)
        return self._search


_compiled: list[Callable[..., tuple[int, int, float]]] = []

"""Decides where to explore next."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensorimotor_agents.maps.graph.nodes import Graph
from sensorimotor_agents.planning.frontier import (
    NEW_GROUND,
    Search,
    find_route,
    new_search,
    usual_shifts,
)
from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.compiling import Direct

_TOP_LEVEL = 50


@dataclass
class Explorer(ArrayOwner):
    """Heads for new ground first, then for each action not yet tried once, then twice, and so on.

    Attributes:
        level: The number of tries that every action at every node is being brought up to.
        route: The ids of the nodes ahead, each with the action to take there, the next one last.
        mapped_ids: How many ids the map had given out when no new ground was left.
        shifts: How each action usually moves a node's vector.
        measured_links: How many links the map had when those were measured.
        ends: The nodes that `search` has marked as ends of episodes.
        search: Space for the search.
    """

    n_actions: int
    level: int = 1
    route: list[list[int]] = field(default_factory=list)
    mapped_ids: int = 0
    shifts: Array = field(default_factory=lambda: np.zeros((0, 0)))
    measured_links: int = -1
    ends: tuple[int, ...] = ()
    search: Search | None = None
    _find: Direct = field(default_factory=lambda: Direct(find_route))

    def next_action(
        self, graph: Graph, slot: int, ends: tuple[int, ...], last_action: int
    ) -> int | None:
        """Returns the action to take at a node, or None if everything has been tried enough."""
        if not self.route or self.route[-1][0] != graph.nodes["id"][slot]:
            self.route = self._find_route(graph, slot, self._space(graph, ends), last_action)
        return self.route.pop()[1] if self.route else None

    def _find_route(self, graph: Graph, slot: int, search: Search, last_action: int) -> Any:
        level = self.level
        given_ids = graph.tally["next_id"].item()
        if given_ids > self.mapped_ids:
            level = NEW_GROUND
            if (links := graph.tally["links"].item()) > 1.1 * self.measured_links:
                self.shifts = usual_shifts(graph, self.n_actions)
                self.measured_links = links
        while level <= _TOP_LEVEL:
            length, fewest = self._find.call(graph, search, self.shifts, slot, level, last_action)
            if length:
                return search.route[:length].tolist()
            if level == NEW_GROUND:
                self.mapped_ids = given_ids
                level = self.level
            else:
                level = self.level = math.floor(fewest) + 1
        return []

    def _space(self, graph: Graph, ends: tuple[int, ...]) -> Search:
        if self.search is None or len(self.search.queue) != len(graph.nodes) or ends != self.ends:
            self.search = new_search(graph, self.n_actions, ends)
            self.ends = ends
        return self.search

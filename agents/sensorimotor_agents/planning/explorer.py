"""Heads for the nearest action that has never been tried."""

from dataclasses import dataclass, field

import numpy as np

from sensorimotor_agents.maps.graph.nodes import Graph
from sensorimotor_agents.planning.frontier import (
    DOUBTFUL_WALL,
    NEW_GROUND,
    UNTRIED,
    Search,
    find_route,
    new_search,
    usual_shifts,
)
from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.compiling import Direct

_NODES_SEARCHED_A_STEP, _LEAST_REST = 4, 8


@dataclass
class Explorer(ArrayOwner):
    """Heads for new ground first, and then for each action that is left, along reliable links.

    Attributes:
        route: The ids of the nodes ahead, each with the action to take there, the next one last.
        mapped_ids: How many ids the map had given out when no new ground was left.
        rests_until: The step before which it does not search, since it has just found nothing.
        shifts: How each action usually moves a node's vector.
        measured_links: How many links the map had when those were measured.
        ends: The ids of the nodes at which episodes end.
    """

    n_actions: int
    route: list[list[int]] = field(default_factory=list)
    mapped_ids: int = 0
    rests_until: int = 0
    shifts: Array = field(default_factory=lambda: np.zeros((0, 0)))
    measured_links: int = -1
    ends: set[int] = field(default_factory=set)
    _search: Search | None = None
    _find: Direct = field(default_factory=lambda: Direct(find_route))

    def next_action(
        self, graph: Graph, slot: int, node: int, last_action: int, step: int
    ) -> int | None:
        """Returns the action to take at a node, or None if nothing untried can be reached."""
        if not self.route or self.route[-1][0] != node:
            self.route = self._find_route(graph, slot, last_action)
        if self.route:
            return self.route.pop()[1]
        self.rests_until = step + _LEAST_REST + len(graph.nodes) // _NODES_SEARCHED_A_STEP
        return None

    def avoid(self, node: int) -> None:
        """Takes note of a node at which an episode has ended."""
        if node not in self.ends:
            self.ends.add(node)
            self._search = None

    def _find_route(self, graph: Graph, slot: int, last_action: int) -> list[list[int]]:
        if self._search is None or len(self._search.queue) != len(graph.nodes):
            self._search = new_search(graph, self.n_actions, list(self.ends))
        search, length = self._search, 0
        if (given_ids := graph.tally["next_id"].item()) > self.mapped_ids:
            if (links := graph.tally["links"].item()) > 1.1 * self.measured_links:
                self.shifts, self.measured_links = usual_shifts(graph, self.n_actions), links
            length = self._find.call(graph, search, self.shifts, slot, NEW_GROUND, last_action)
            self.mapped_ids = self.mapped_ids if length else given_ids
        for aim in (UNTRIED, DOUBTFUL_WALL):
            length = length or self._find.call(graph, search, self.shifts, slot, aim, last_action)
        return list(search.route[:length].tolist())

"""The way from one node of a map to another."""

from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csgraph, csr_array

from sensorimotor_agents.maps.graph.links import link_shares, live_links
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_gym.arrays import Array


class Route(NamedTuple):
    """A way through a map.

    Attributes:
        nodes: The ids of the nodes on it, from the first to the goal.
        actions: The action that leads on from each but the last. Where nodes are more than a step
            apart, it is to be held until the node changes.
    """

    nodes: list[int]
    actions: list[int]


def find_route(graph: Graph, start: int, goals: Array) -> Route:
    """Returns the route to the nearest of some slots, counting the tries that each link takes."""
    (sources, links), size = live_links(graph), len(graph.nodes)
    tries = np.ones(len(links))
    if (links["action"] != NONE).any():
        tries /= link_shares(sources, links)
    order = np.argsort(tries, kind="stable")
    keys, firsts = np.unique((sources * size + links["target"])[order], return_index=True)
    ends = np.array(np.divmod(keys, size), np.int32)
    costs: Any = csr_array((tries[order[firsts]], (ends[0], ends[1])), (size, size))
    distances, before = csgraph.dijkstra(costs, True, [start], True)
    slots = [int(goals[distances[0, goals].argmin()])]
    if np.isinf(distances[0, slots[0]]):
        raise ValueError("the map knows no way from that observation to the goal")
    while slots[-1] != start:
        slots.append(int(before[0, slots[-1]]))
    path = np.array(slots[::-1])
    taken = order[firsts[np.searchsorted(keys, path[:-1] * size + path[1:])]]
    return Route(graph.nodes["id"][path].tolist(), links["action"][taken].tolist())

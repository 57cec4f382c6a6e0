"""Nearest neighbours and clusters of points, by the graph's search index."""

import numpy as np

from sensorimotor_agents.maps.graph.capacity import has_room, new_graph, with_room
from sensorimotor_agents.maps.graph.index import VACANT, Index, nearest
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, add_node, pull, squared_distance
from sensorimotor_agents.maps.graph.rewriting import with_nodes
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel, subroutine


@subroutine
def closest(index: Index, point: Array) -> tuple[int, int]:
    """Returns the two nearest nodes. The search is compiled here once, and not in every caller."""
    return nearest(index, point, True)


@inline
def node_within(graph: Graph, point: Array, reach: float) -> int:
    """Returns the nearest node if it is within that distance, or else NONE."""
    slot = closest(graph.index, point)[0]
    return NONE if slot == VACANT or squared_distance(graph, slot, point) > reach * reach else slot


def nearest_two(means: Array, gains: Array, points: Array) -> Array:
    """Returns the rows of the two nearest means to each point. A lone mean is both."""
    graph = new_graph(means[len(means) // 2], gains, np.ones(1), len(means))
    graph = with_nodes(graph, np.zeros(0, np.int64), means)[0]
    found = np.empty((len(points), 2), np.int64)
    _find_nearest(graph, np.ascontiguousarray(points), found)
    return found


def find_clusters(
    points: Array, chosen: Array, gains: Array, limit: int, least: int, most: int | None = None
) -> Array:
    """Sequential k-means, with a new cluster for each chosen point that is further than 1 from all.

    Returns the means of the clusters that have `least` points, or of the `limit` largest. It gives
    up, and returns none, if there are more than `most` in all.
    """
    graph, first = new_graph(points[chosen.argmax()], gains, np.ones(1), len(points)), 0
    while first < len(points):
        if graph.tally["nodes"][0] > (most or len(points)):
            return graph.vectors[:0]
        graph = with_room(graph)
        first = _lead(graph, points, chosen, first)
    sizes = np.where(graph.nodes["id"] == NONE, 0, graph.nodes["wins"])
    largest = np.argsort(-sizes, kind="stable")[: max(limit, 0)]
    return np.asarray(graph.vectors[np.sort(largest[sizes[largest] >= least])])


@kernel
def _find_nearest(graph: Graph, points: Array, found: Array) -> None:
    for t in range(len(points)):
        first, second = closest(graph.index, points[t])
        found[t, 0], found[t, 1] = first, first if second == VACANT else second


@kernel
def _lead(graph: Graph, points: Array, chosen: Array, first: int) -> int:
    for t in range(first, len(points)):
        if not has_room(graph):
            return t
        if chosen[t]:
            slot = node_within(graph, points[t], 1.0)
            slot = add_node(graph, points[t]) if slot == NONE else slot
            graph.nodes[slot]["wins"] += 1
            pull(graph, slot, points[t], 1 / graph.nodes[slot]["wins"])
    return len(points)

"""Allocates a graph's arrays, and grows them.

Kernels cannot allocate: they stop when `has_room` fails, and Python calls `with_room`.
"""

import numpy as np

from sensorimotor_agents.core.limits import UNREPORTED
from sensorimotor_agents.maps.graph.index import clear, insert, is_crowded, make_way, new_index
from sensorimotor_agents.maps.graph.nodes import LINK, NODE, NONE, TALLY, Graph
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

_LINKS_A_STEP = 8
_MOVES_A_NODE_BETWEEN_REBUILDS = 256


def new_graph(origin: Array, gains: Array, emphasis: Array, max_nodes: int) -> Graph:
    """Returns an empty graph.

    Args:
        origin: A typical observation. The float32 index is most precise round it.
        gains: One over the unit of each sensor.
        emphasis: A node's vector has a part the size of an observation for each of these, which
            weigh the parts' squared distances.
        max_nodes: The most nodes that the graph will hold.
    """
    frame = np.array([[origin] * len(emphasis), np.sqrt(emphasis)[:, None] * gains]).reshape(2, -1)
    tally = np.zeros(1, TALLY)
    tally["free_node"], tally["free_link"], tally["max_nodes"] = NONE, NONE, max_nodes
    width = frame.shape[1]
    empty = np.zeros(0, NODE), np.zeros((0, width)), np.zeros(0, LINK)
    return with_room(Graph(tally, *empty, gains, np.zeros(width), new_index(0, frame)))


@inline
def has_room(graph: Graph) -> bool:
    """Says whether a step of learning can go ahead, with no need of Python to grow or warn."""
    tally = graph.tally[0]
    free = tally["free_node"] != NONE and tally["links"] + _LINKS_A_STEP <= len(graph.links)
    tidy = not is_crowded(graph.index) and not _is_stale(graph)
    return bool(free and tidy and tally["refusal"] != UNREPORTED)


def with_room(graph: Graph, nodes: int = 1, links: int = _LINKS_A_STEP) -> Graph:
    """Returns the graph with at least that many free slots, at least doubling what is short."""
    tally = graph.tally
    short_of_links = tally["links"][0] + links > len(graph.links)
    short_of_nodes = bool(tally["nodes"][0] + nodes > len(graph.nodes))
    if short_of_links or short_of_nodes:  # The old graph stays whole, in case of Ctrl-C.
        graph = graph._replace(tally=(tally := tally.copy()))
    if short_of_links:
        grown = _grown(graph.links, max(links, 256), "target", tally["free_link"])
        graph = graph._replace(links=grown)
    if short_of_nodes:
        grown = _grown(graph.nodes, max(nodes, 64), "id", tally["free_node"])
        vectors = np.zeros((len(grown), len(graph.query)))
        vectors[: len(graph.nodes)] = graph.vectors
        index = new_index(len(grown), graph.index.frame)
        graph = graph._replace(nodes=grown, vectors=vectors, index=index)
    tidy_index(graph, short_of_nodes)
    return graph


def _grown(records: Array, least: int, marker: str, free_head: Array) -> Array:
    """Appends free slots to `records`, and puts them at the head of the chain of free slots."""
    old = len(records)
    grown = np.zeros(old + max(old, least), records.dtype)
    grown[:old] = records
    grown[marker][old:] = NONE
    grown["next"][old:] = np.arange(old + 1, len(grown) + 1)
    grown["next"][-1] = free_head[0]
    free_head[0] = old
    return grown


@kernel
def tidy_index(graph: Graph, rebuild: bool) -> None:
    """Splits a full block or seats every node afresh, which also tightens stretched boxes."""
    if rebuild or _is_stale(graph) or not make_way(graph.index):
        clear(graph.index)
        for slot in range(len(graph.nodes)):
            if graph.nodes[slot]["id"] != NONE:
                insert(graph.index, slot, graph.vectors[slot])
                make_way(graph.index)
        graph.tally[0]["moves"] = 0


@inline
def _is_stale(graph: Graph) -> bool:
    return bool(graph.tally[0]["moves"] > _MOVES_A_NODE_BETWEEN_REBUILDS * len(graph.nodes))

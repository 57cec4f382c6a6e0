"""The graph store that every map shares.

Nodes and links live in slots of contiguous arrays, so memory grows with their number. A freed slot
is used again but a node's id never is. Each node heads a chain of the links that leave it. Kernels
cannot allocate: they stop when `has_room` fails, and Python calls `with_room`.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.index import (
    Index,
    clear,
    insert,
    is_crowded,
    make_way,
    move,
    new_index,
    remove,
)
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel, subroutine

NONE = -1
"""No node, no link, or no action."""

TALLY = np.dtype(
    [
        ("nodes", "i8"),
        ("links", "i8"),
        ("free_node", "i8"),
        ("free_link", "i8"),
        ("next_id", "i8"),
        ("max_nodes", "i8"),
        ("refused", "i8"),  # nodes that were wanted beyond max_nodes
        ("steps", "i8"),
        ("moves", "i8"),  # since the index was last rebuilt
    ]
)
REFUSED = (TALLY.names or ()).index("refused")
NODE = np.dtype(
    [
        ("id", "i8"),  # NONE in a free slot
        ("value", "f8"),  # the map's own: an error, a firing counter, a count of starts
        ("wins", "f8"),
        ("doubt", "f8"),  # variance of the prototype, in a map that keeps one
        ("first_link", "i4"),
        ("incoming", "i4"),  # links from other nodes
        ("next", "i8"),  # in the chain of free slots, or of nodes about to be retired
    ]
)
LINK = np.dtype(
    [
        ("target", "i4"),  # NONE in a free slot
        ("action", "i4"),
        ("next", "i4"),
        ("twin", "i4"),  # the way back, in a map whose links run both ways
        ("age", "i8"),  # how often a rival has been taken since this was
        ("uses", "f8"),
    ]
)

_LINKS_A_STEP = 8
_MOVES_A_NODE_BETWEEN_REBUILDS = 256


class Graph(NamedTuple):
    """Nodes with vectors, and directed links.

    Attributes:
        tally: One record of counters.
        nodes: A record for each node slot.
        vectors: Each node's prototype, in the observations' own units, and what else a map matches.
        links: A record for each link slot.
        gains: What turns each sensor's differences into the map's units.
        query: Scratch space for one vector.
        index: The search index over `vectors`.
    """

    tally: Array
    nodes: Array
    vectors: Array
    links: Array
    gains: Array
    query: Array
    index: Index  # type: ignore[assignment]


def new_graph(origin: Array, gains: Array, emphasis: Array, max_nodes: int, first_id: int) -> Graph:
    """Returns an empty graph.

    Args:
        origin: A typical observation. The float32 index is most precise round it.
        gains: One over the unit of each sensor.
        emphasis: A node's vector has a part the size of an observation for each of these, which
            weigh the parts' squared distances.
        max_nodes: The most nodes that the graph will hold.
        first_id: The id of the first node.
    """
    frame = np.array([np.tile(origin, len(emphasis)), np.outer(np.sqrt(emphasis), gains).ravel()])
    tally = np.zeros(1, TALLY)
    tally[["free_node", "free_link", "next_id", "max_nodes"]] = NONE, NONE, first_id, max_nodes
    width = frame.shape[1]
    empty = np.zeros(0, NODE), np.zeros((0, width)), np.zeros(0, LINK)
    return with_room(Graph(tally, *empty, gains, np.zeros(width), new_index(0, frame)))


def with_room(graph: Graph, nodes: int = 1, links: int = _LINKS_A_STEP) -> Graph:
    """Returns the graph with at least that many free slots, at least doubling what is short."""
    tally = graph.tally.copy()
    graph = graph._replace(tally=tally)
    if tally["links"][0] + links > len(graph.links):
        grown = _grown(graph.links, max(links, 256), "target", tally["free_link"])
        graph = graph._replace(links=grown)
    short_of_nodes = bool(tally["nodes"][0] + nodes > len(graph.nodes))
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
    grown["next"][old:] = np.append(np.arange(old + 1, len(grown)), free_head)
    free_head[0] = old
    return grown


def with_nodes(graph: Graph, vectors: Array) -> tuple[Graph, Array]:
    """Returns the graph with a node for each vector, up to its limit, and the new nodes' slots."""
    graph, slots = with_room(graph, len(vectors) + 1), []
    for vector in np.ascontiguousarray(vectors, np.float64):
        slots.append(_add_one(graph, vector))
        tidy_index(graph, False)
    return graph, np.array([slot for slot in slots if slot != NONE], np.int64)


@kernel
def _add_one(graph: Graph, vector: Array) -> int:
    return add_node(graph, vector)


def live_slots(graph: Graph) -> Array:
    """Returns the slots that hold nodes, in the order of their ids."""
    slots = np.flatnonzero(graph.nodes["id"] != NONE)
    return slots[np.argsort(graph.nodes["id"][slots])]


def live_links(graph: Graph) -> tuple[Array, Array]:
    """Returns the source slot and the record of every link."""
    sources = np.full(len(graph.links), NONE)
    _fill_sources(graph.nodes, graph.links, sources)
    return sources[sources != NONE], graph.links[sources != NONE]


def link_shares(sources: Array, links: Array) -> Array:
    """Returns the share of its action's tries at its source that each link has."""
    pairs = np.unique(sources << 16 | links["action"], return_inverse=True)[1]
    shares: Array = links["uses"] / np.bincount(pairs, links["uses"])[pairs]
    return shares


@kernel
def most_used_target(nodes: Array, links: Array, slot: int, action: int) -> int:
    """Returns the id of the node that an action most often leads to, or NONE."""
    target, most, link = NONE, 0.0, nodes[slot]["first_link"]
    while link != NONE:
        if links[link]["action"] == action and links[link]["uses"] > most:
            target, most = nodes[links[link]["target"]]["id"], links[link]["uses"]
        link = links[link]["next"]
    return target


@kernel
def _fill_sources(nodes: Array, links: Array, sources: Array) -> None:
    for slot in range(len(nodes)):
        link = nodes[slot]["first_link"] if nodes[slot]["id"] != NONE else NONE
        while link != NONE:
            sources[link] = slot
            link = links[link]["next"]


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


@inline
def has_room(graph: Graph) -> bool:
    """Says whether one step of learning is sure to find the free slots that it needs."""
    tally = graph.tally[0]
    free = tally["free_node"] != NONE and tally["links"] + _LINKS_A_STEP <= len(graph.links)
    return bool(free and not is_crowded(graph.index) and not _is_stale(graph))


@inline
def holds(graph: Graph, slot: int, node_id: int) -> bool:
    """Says whether a remembered node is still there."""
    return bool(0 <= slot < len(graph.nodes) and graph.nodes[slot]["id"] == node_id)


@inline
def squared_distance(graph: Graph, slot: int, observation: Array) -> float:
    """Returns the squared distance from a node's prototype to an observation, in map units."""
    total = 0.0
    for axis in range(len(graph.gains)):
        total += ((observation[axis] - graph.vectors[slot, axis]) * graph.gains[axis]) ** 2
    return total


@inline
def pull(graph: Graph, slot: int, target: Array, rate: float) -> None:
    """Moves a node's vector that share of the way to `target`."""
    vector = graph.vectors[slot]
    for axis in range(len(vector)):
        vector[axis] += rate * (target[axis] - vector[axis])
    move(graph.index, slot, vector)
    graph.tally[0]["moves"] += 1


@subroutine
def add_node(graph: Graph, vector: Array) -> int:
    """Adds a node and returns its slot, or NONE if the graph is at its limit."""
    tally = graph.tally[0]
    if tally["nodes"] >= tally["max_nodes"]:
        tally["refused"] += 1
        return NONE
    slot: int = tally["free_node"]
    node = graph.nodes[slot]
    tally["free_node"] = node["next"]
    node["id"], node["value"], node["first_link"], node["incoming"] = tally["next_id"], 0, NONE, 0
    node["wins"] = 0
    tally["next_id"] += 1
    tally["nodes"] += 1
    for axis in range(len(vector)):
        graph.vectors[slot, axis] = vector[axis]
    insert(graph.index, slot, vector)
    return slot


@subroutine
def remove_node(graph: Graph, slot: int) -> None:
    """Removes a node that has no links left."""
    tally = graph.tally[0]
    remove(graph.index, slot)
    graph.nodes[slot]["id"], graph.nodes[slot]["next"] = NONE, tally["free_node"]
    tally["free_node"] = slot
    tally["nodes"] -= 1


@inline
def find_link(graph: Graph, source: int, target: int, action: int) -> int:
    """Returns the slot of that link, or NONE."""
    link: int = graph.nodes[source]["first_link"]
    while link != NONE and (
        graph.links[link]["target"] != target or graph.links[link]["action"] != action
    ):
        link = graph.links[link]["next"]
    return link


@inline
def add_link(graph: Graph, source: int, target: int, action: int) -> int:
    """Adds an unused link, and returns its slot."""
    tally = graph.tally[0]
    link: int = tally["free_link"]
    record = graph.links[link]
    tally["free_link"] = record["next"]
    tally["links"] += 1
    record["target"], record["action"], record["twin"] = target, action, NONE
    record["age"], record["uses"] = 0, 0
    record["next"] = graph.nodes[source]["first_link"]
    graph.nodes[source]["first_link"] = link
    graph.nodes[target]["incoming"] += target != source
    return link


@inline
def remove_link(graph: Graph, source: int, link: int) -> None:
    """Removes a link that leaves `source`."""
    tally, links, record = graph.tally[0], graph.links, graph.links[link]
    before = graph.nodes[source]["first_link"]
    if before == link:
        graph.nodes[source]["first_link"] = record["next"]
    else:
        while links[before]["next"] != link:
            before = links[before]["next"]
        links[before]["next"] = record["next"]
    graph.nodes[record["target"]]["incoming"] -= record["target"] != source
    record["target"], record["next"] = NONE, tally["free_link"]
    tally["free_link"] = link
    tally["links"] -= 1


@inline
def count_tries(graph: Graph, totals: Array, slot: int) -> None:
    """Sets `totals[action]` for each action that has links from a node."""
    link = first = graph.nodes[slot]["first_link"]
    while link != NONE:
        totals[graph.links[link]["action"]], link = 0, graph.links[link]["next"]
    link = first
    while link != NONE:
        totals[graph.links[link]["action"]] += graph.links[link]["uses"]
        link = graph.links[link]["next"]

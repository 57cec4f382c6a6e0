"""The graph store that every map shares, and what is done to its nodes.

Nodes and links live in slots of contiguous arrays, so memory grows with their number. A freed slot
is used again but a node's id never is.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.limits import refuse
from sensorimotor_agents.maps.graph.index import Index, insert, move, remove
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, regrouped, subroutine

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
        ("refusal", "i8"),  # of a node beyond max_nodes: 0, UNREPORTED or REPORTED
        ("steps", "i8"),
        ("moves", "i8"),  # since the index was last rebuilt
    ]
)
NODE = np.dtype(
    [
        ("id", "i8"),  # NONE in a free slot
        ("value", "f8"),  # the map's own: an error in GNG, habituation in GWR
        ("wins", "f8"),
        ("variance", "f8"),  # of the prototype, in a map that keeps one
        ("first_link", "i4"),
        ("incoming", "i4"),  # links from other nodes
        ("starts", "i4"),  # episodes that began here
        ("next", "i4"),  # in the chain of free slots, or of nodes about to be retired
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


def live_slots(graph: Graph) -> Array:
    """Returns the slots that hold nodes, in the order of their ids."""
    slots = np.flatnonzero(graph.nodes["id"] != NONE)
    return slots[np.argsort(graph.nodes["id"][slots])]


@inline
def holds(graph: Graph, slot: int, node_id: int) -> bool:
    """Says whether a remembered node is still there."""
    return bool(0 <= slot < len(graph.nodes) and graph.nodes[slot]["id"] == node_id)


@regrouped
def separation(gains: Array, one: Array, other: Array) -> float:
    """Returns the squared distance between two readings, in the units that `gains` lead to."""
    total = 0.0
    for axis in range(len(gains)):
        total += ((one[axis] - other[axis]) * gains[axis]) ** 2
    return total


@inline
def squared_distance(graph: Graph, slot: int, observation: Array) -> float:
    """Returns the squared distance from a node's prototype to an observation, in map units."""
    return separation(graph.gains, graph.vectors[slot], observation)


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
        refuse(tally)
        return NONE
    slot: int = tally["free_node"]
    node = graph.nodes[slot]
    tally["free_node"] = node["next"]
    node["id"] = tally["next_id"]
    node["value"] = 0
    node["first_link"] = NONE
    node["incoming"] = 0
    node["wins"] = node["starts"] = 0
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
    graph.nodes[slot]["id"] = NONE
    graph.nodes[slot]["next"] = tally["free_node"]
    tally["free_node"] = slot
    tally["nodes"] -= 1

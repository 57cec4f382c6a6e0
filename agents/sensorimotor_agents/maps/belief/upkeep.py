"""Merges nodes that have met, and drops those that experience does not bear out."""

import numpy as np

from sensorimotor_agents.maps.belief.filter import closest
from sensorimotor_agents.maps.belief.model import REACH, Model
from sensorimotor_agents.maps.graph.index import VACANT
from sensorimotor_agents.maps.graph.links import (
    add_link,
    find_link,
    link_shares,
    live_links,
    remove_link,
)
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, remove_node, separation
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import kernel

LIKELY = 0.15
"""The share of its action's tries from which a link counts as part of the map."""

_GHOST_RATIO, _BLURRED_GHOST_RATIO = 20, 16
"""A doubtful node goes if a neighbour wins this many times as often. Less drops true dead ends."""


def sweep(graph: Graph, model: Model, spared_from_id: int) -> None:
    """Tidies the graph in place. Nodes with ids from `spared_from_id` are too new to judge."""
    if blurred := model.numbers["blurred"][0]:
        _doubt_odd_links(graph, model)
    nodes = graph.nodes
    sources, links = live_links(graph)
    entering = links["target"] != sources
    likely = entering & (link_shares(sources, links) >= LIKELY)
    supported = np.bincount(links["target"][likely], minlength=len(nodes)) > 0
    supported |= np.bincount(links["target"], links["uses"] * entering, len(nodes)) >= 4
    # A few stray readings in a row can lead into a wall, and leave a node that is never seen again.
    busiest = np.zeros(len(nodes))
    np.maximum.at(busiest, links["target"], nodes["wins"][sources])
    doubtful = nodes["wins"] < (np.inf if blurred else 1)
    ratio = _BLURRED_GHOST_RATIO if blurred else _GHOST_RATIO
    supported &= ~doubtful | (busiest < ratio * (nodes["wins"] + 0.4))
    supported |= (nodes["starts"] >= 2) | (nodes["id"] >= spared_from_id)
    # So can a stray reading at the start of an episode, and then no regular move leads away.
    leaving = entering & (nodes["starts"][sources] == 1) & (model.sightings[links["action"]] > 0)
    odd = _misses(graph, model, sources[leaving], links[leaving]) > REACH**2
    stray = np.bincount(sources[leaving][odd], minlength=len(nodes)) > 0
    supported |= (nodes["starts"] > 0) & (nodes["wins"] > 0) & ~stray
    heirs = np.where(supported | ~supported[nodes["id"] != NONE].any(), np.arange(len(nodes)), NONE)
    _apply(graph, heirs, not model.numbers["look_alikes"][0])


def _misses(graph: Graph, model: Model, sources: Array, links: Array) -> Array:
    """Returns the squared distance of each link's change from its action's usual shift."""
    changes = graph.vectors[links["target"]] - graph.vectors[sources]
    misses: Array = np.square((changes - model.shifts[links["action"]]) * graph.gains).sum(axis=1)
    return misses


def _doubt_odd_links(graph: Graph, model: Model) -> None:
    """Fades the links that neither shift nor stay, and that are short enough to be noise's work."""
    sources, links = live_links(graph)
    misses = _misses(graph, model, sources, links)
    odd = (sources != links["target"]) & (misses > REACH**2)
    odd &= misses < 16 * model.numbers["tight"][0]
    slots = np.flatnonzero(graph.links["target"] != NONE)[odd]
    graph.links["uses"][slots] = np.maximum(graph.links["uses"][slots] * 0.3, 0.01)


@kernel
def _apply(graph: Graph, heirs: Array, merge: bool) -> None:
    """Hands each node's links to its heir: itself, the node that it merges into, or NONE."""
    nodes = graph.nodes
    for slot in range(len(nodes)):
        if merge and nodes[slot]["id"] != NONE and heirs[slot] == slot:
            first, second = closest(graph, graph.vectors[slot])
            other = second if first == slot else first
            if other != VACANT and heirs[other] == other:
                gap = separation(graph.gains, graph.vectors[slot], graph.vectors[other])
                if gap < REACH**2 and nodes[slot]["wins"] <= nodes[other]["wins"]:
                    heirs[slot] = other
                    nodes[other]["starts"] += nodes[slot]["starts"]
    for slot in range(len(nodes)):
        while heirs[slot] != NONE and heirs[heirs[slot]] != heirs[slot]:
            heirs[slot] = heirs[heirs[slot]]
    for slot in range(len(nodes)):
        link = nodes[slot]["first_link"] if nodes[slot]["id"] != NONE else NONE
        while link != NONE:
            record = graph.links[link]
            target = record["target"]
            action = record["action"]
            uses = record["uses"]
            following = record["next"]
            if heirs[slot] != slot or heirs[target] != target:
                remove_link(graph, slot, link)
                if heirs[slot] != NONE and heirs[target] != NONE:
                    kept = find_link(graph, heirs[slot], heirs[target], action)
                    if kept == NONE:
                        kept = add_link(graph, heirs[slot], heirs[target], action)
                    graph.links[kept]["uses"] += uses
                    graph.links[kept]["age"] = 0
            link = following
    for slot in range(len(nodes)):
        if nodes[slot]["id"] != NONE and heirs[slot] != slot:
            remove_node(graph, slot)

"""Finds the links of one node and one action in a time that does not grow with the others.

It serves a graph in whose chains the links of each action lie together.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.graph.links import add_link, pair_keys
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel


class Pairs(NamedTuple):
    """A hash table, from each pair of a slot and an action that has links to the first of those."""

    keys: Array
    first_links: Array


def index_pairs(graph: Graph) -> Pairs:
    """Returns the table of a graph. It serves until links are removed, or given more room."""
    size = 2 << len(graph.links).bit_length()
    pairs = Pairs(np.full(size, NONE), np.full(size, NONE, np.int32))
    _enter_all(graph.nodes, graph.links, pairs)
    return pairs


def rings_of(labels: Array) -> Array:
    """Returns, for each slot, the next with its label, in a ring. None shares a label of 0."""
    rings, shared = np.arange(len(labels)), np.flatnonzero(labels > 0)
    shared = shared[np.argsort(labels[shared], kind="stable")]
    ordered, following = labels[shared], np.arange(1, len(shared) + 1)
    is_last = following == np.searchsorted(ordered, ordered, "right")
    rings[shared] = shared[np.where(is_last, np.searchsorted(ordered, ordered), following)]
    return rings


@inline
def first_link(pairs: Pairs, slot: int, action: int) -> int:
    """Returns the first link of a pair, or NONE."""
    return int(pairs.first_links[_entry_of(pairs, slot, action)])


@inline
def next_outcome(links: Array, link: int) -> int:
    """Returns the next link of the same pair, or NONE."""
    following = int(links[link]["next"])
    same = following != NONE and links[following]["action"] == links[link]["action"]
    return following if same else NONE


@inline
def count_uses(links: Array, link: int) -> float:
    """Returns how often the pair that begins with this link has been tried."""
    total = 0.0
    while link != NONE:
        total, link = total + links[link]["uses"], next_outcome(links, link)
    return total


@inline
def link_for(graph: Graph, pairs: Pairs, source: int, action: int, target: int, most: int) -> int:
    """Returns a link, which is added if need be. A pair that has `most` gives up its weakest."""
    links, first = graph.links, first_link(pairs, source, action)
    link, weakest, count = first, first, 0
    while link != NONE:
        if links[link]["target"] == target:
            return link
        weakest = link if links[link]["uses"] < links[weakest]["uses"] else weakest
        link, count = next_outcome(links, link), count + 1
    if count >= most:
        links[weakest]["target"], links[weakest]["uses"] = target, 0
        return weakest
    link = add_link(graph, source, target, action)
    if first == NONE:
        _enter(pairs, source, action, link)
    else:
        graph.nodes[source]["first_link"] = links[link]["next"]
        links[link]["next"], links[first]["next"] = links[first]["next"], link
    return link


@inline
def _entry_of(pairs: Pairs, slot: int, action: int) -> int:
    key, mask = pair_keys(slot, action), len(pairs.keys) - 1
    entry = (slot * 2654435761 + action * 40503_000_011) >> 8 & mask
    while pairs.keys[entry] != key and pairs.keys[entry] != NONE:
        entry = entry + 1 & mask
    return entry


@inline
def _enter(pairs: Pairs, slot: int, action: int, link: int) -> None:
    entry = _entry_of(pairs, slot, action)
    pairs.keys[entry], pairs.first_links[entry] = pair_keys(slot, action), link


@kernel
def _enter_all(nodes: Array, links: Array, pairs: Pairs) -> None:
    for slot in range(len(nodes)):
        link, action = nodes[slot]["first_link"] if nodes[slot]["id"] != NONE else NONE, NONE
        while link != NONE:
            if links[link]["action"] != action:
                action = links[link]["action"]
                _enter(pairs, slot, action, link)
            link = links[link]["next"]

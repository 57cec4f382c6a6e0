"""The links of a graph. Each node heads a chain of those that leave it."""

from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import MAX_ACTIONS
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel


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
    record["target"] = target
    record["action"] = action
    record["twin"] = NONE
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
    record["target"] = NONE
    record["next"] = tally["free_link"]
    tally["free_link"] = link
    tally["links"] -= 1


@inline
def count_tries(graph: Graph, totals: Array, slot: int) -> None:
    """Sets `totals[action]` for each action that has links from a node."""
    link = first = graph.nodes[slot]["first_link"]
    while link != NONE:
        totals[graph.links[link]["action"]] = 0
        link = graph.links[link]["next"]
    link = first
    while link != NONE:
        totals[graph.links[link]["action"]] += graph.links[link]["uses"]
        link = graph.links[link]["next"]


def live_links(graph: Graph) -> tuple[Array, Array]:
    """Returns the source slot and the record of every link."""
    sources = np.full(len(graph.links), NONE)
    _fill_sources(graph.nodes, graph.links, sources)
    return sources[sources != NONE], graph.links[sources != NONE]


@kernel
def _fill_sources(nodes: Array, links: Array, sources: Array) -> None:
    for slot in range(len(nodes)):
        link = nodes[slot]["first_link"] if nodes[slot]["id"] != NONE else NONE
        while link != NONE:
            sources[link] = slot
            link = links[link]["next"]


@inline
def pair_keys(nodes: Any, actions: Any) -> Any:
    """Returns one number for each pair of a node's slot or id and an action."""
    return nodes * MAX_ACTIONS + actions


def link_shares(sources: Array, links: Array) -> Array:
    """Returns the share of its action's tries at its source that each link has."""
    pairs = np.unique(pair_keys(sources, links["action"]), return_inverse=True)[1]
    shares: Array = links["uses"] / np.bincount(pairs, links["uses"])[pairs]
    return shares


def likely_links(graph: Graph, least_share: float) -> tuple[Array, Array]:
    """Like `live_links`, for those with that share of their tries or that hold it together."""
    sources, links = live_links(graph)
    shares, pieces = link_shares(sources, links), np.arange(len(graph.nodes))
    order, joins = np.argsort(-shares, kind="stable"), np.zeros(len(links), bool)
    _join(sources, links["target"].astype(np.int64), order, pieces, joins)
    likely = joins | (shares >= least_share)
    return sources[likely], links[likely]


@kernel
def _join(sources: Array, targets: Array, order: Array, pieces: Array, joins: Array) -> None:
    """Kruskal's algorithm: marks each link, in that order, that joins two pieces."""
    for link in order:
        one, other = _root(pieces, sources[link]), _root(pieces, targets[link])
        joins[link], pieces[one] = one != other, other


@inline
def _root(pieces: Array, slot: int) -> int:
    while pieces[slot] != slot:
        pieces[slot] = pieces[pieces[slot]]
        slot = pieces[slot]
    return slot

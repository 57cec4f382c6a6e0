"""Replaces many of a graph's nodes, or all of its links, at once."""

import numpy as np

from sensorimotor_agents.maps.graph.capacity import tidy_index, with_room
from sensorimotor_agents.maps.graph.links import live_links, pair_keys
from sensorimotor_agents.maps.graph.nodes import LINK, NONE, Graph, live_slots
from sensorimotor_agents.maps.renumbering import by_majority
from sensorimotor_gym.arrays import Array


def with_nodes(graph: Graph, gone: Array, vectors: Array) -> tuple[Graph, Array]:
    """Returns the graph with those slots freed and a new node for each vector, and the new slots.

    Links are left as they are, so any that touch a freed slot need `with_links`.
    """
    graph = with_room(graph, len(vectors) - len(gone) + 1)
    nodes, tally = graph.nodes, graph.tally
    nodes["id"][gone] = NONE
    slots, free = np.split(np.flatnonzero(nodes["id"] == NONE), [len(vectors)])
    nodes[slots] = 0
    nodes["id"][slots] = tally["next_id"] + np.arange(len(slots))
    nodes["first_link"][slots] = NONE
    nodes["next"][free] = np.append(free[1:], NONE)
    graph.vectors[slots] = vectors
    tally["free_node"], tally["nodes"] = free[0], len(nodes) - len(free)
    tally["next_id"] += len(slots)
    tidy_index(graph, True)
    return graph, slots


def with_links(
    graph: Graph, sources: Array, actions: Array, targets: Array, uses: Array, ages: Array
) -> Graph:
    """Returns the graph with these links alone. Those of one node and action come together."""
    keys = pair_keys(sources, actions) * len(graph.nodes) + targets
    _, order, same = np.unique(keys, return_index=True, return_inverse=True)
    count, sources = len(order), sources[order]
    links = np.zeros(count + count // 2 + 256, LINK)
    links["target"], links["twin"] = NONE, NONE
    links["target"][:count], links["action"][:count] = targets[order], actions[order]
    links["uses"][:count], links["age"][:count] = np.bincount(same, uses), ages[order]
    links["next"] = np.append(np.arange(1, len(links)), NONE)
    links["next"][np.flatnonzero(np.diff(sources, append=NONE))] = NONE
    firsts = np.flatnonzero(np.diff(sources, prepend=NONE))
    graph.nodes["first_link"] = NONE
    graph.nodes["first_link"][sources[firsts]] = firsts
    entering = targets[order][targets[order] != sources]
    graph.nodes["incoming"] = np.bincount(entering, minlength=len(graph.nodes))
    graph.tally[["links", "free_link"]] = count, count
    return graph._replace(links=links)


def without(graph: Graph, gone: Array, sources: Array, links: Array) -> Graph:
    """Returns the graph without the marked slots, and with those of these links that are left."""
    if gone.any():
        graph = with_nodes(graph, np.flatnonzero(gone), graph.vectors[:0])[0]
    left = ~gone[sources] & ~gone[links["target"]]
    columns = (links[name][left] for name in ("action", "target", "uses", "age"))
    return with_links(graph, sources[left], *columns)


def rebuilt(
    graph: Graph,
    vectors: Array,
    links: list[Array],
    old_slots: Array,
    path: Array,
    inherits: bool,
    remembers: bool,
) -> tuple[Graph, Array]:
    """Returns the graph with new nodes and links in place of its own, and the new nodes' slots.

    Args:
        graph: The old graph.
        vectors: Those of the new nodes.
        links: Their sources, actions, targets and uses.
        old_slots: The old graph's slot at each step of a stream.
        path: The new node at each of those steps.
        inherits: Whether a new node keeps the slot and the id of the old one that it replaces.
        remembers: Whether the nodes and the pairs that the stream does not reach stay.
    """
    old, (sources, records) = live_slots(graph), live_links(graph)
    successors, slots = by_majority(old_slots, path), np.full(len(vectors), NONE)
    for slot in sorted(successors, key=np.bincount(old_slots).__getitem__) if inherits else ():
        slots[successors[slot]] = slot
    unseen = old[~np.isin(old, old_slots) & remembers]
    unseen, new = unseen[: graph.tally["max_nodes"][0] - len(vectors)], slots == NONE
    graph.index.frame[0] = vectors[len(vectors) // 2]
    graph.vectors[slots[~new]] = vectors[~new]
    graph, slots[new] = with_nodes(graph, np.setdiff1d(old, [*slots, *unseen]), vectors[new])
    table = [slots[links[0]], links[1], slots[links[2]], links[3], np.zeros_like(links[1])]
    if remembers:
        heirs = np.full(len(graph.nodes), NONE)
        heirs[unseen], heirs[list(successors)] = unseen, slots[list(successors.values())]
        sources, targets = heirs[sources], heirs[records["target"]]
        stay = ~np.isin(pair_keys(sources, records["action"]), pair_keys(*table[:2]))
        stay &= (sources != NONE) & (targets != NONE)
        columns = sources, records["action"], targets, records["uses"], records["age"]
        table = [np.append(one, other[stay]) for one, other in zip(table, columns, strict=True)]
    return with_links(graph, *table), slots

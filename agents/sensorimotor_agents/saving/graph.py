"""A graph as tables of nodes and of links. Chains, counts and the search index are rebuilt."""

from typing import Any

import numpy as np

from sensorimotor_agents.core.limits import REPORTED
from sensorimotor_agents.maps.graph.capacity import tidy_index
from sensorimotor_agents.maps.graph.index import new_index
from sensorimotor_agents.maps.graph.nodes import LINK, NODE, NONE, Graph, live_slots
from sensorimotor_agents.saving.archive import Archive, require
from sensorimotor_gym.arrays import Array

_MAX_INT32 = 2**31 - 1


def write_graph(archive: Archive, graph: Graph) -> None:
    """Stores the nodes in the order of their ids, and each one's links from newest to oldest."""
    slots, tally, sensors = live_slots(graph), graph.tally[0], len(graph.gains)
    nodes = graph.nodes[slots]
    owners, link_slots = chains(nodes["first_link"], graph.links["next"])
    links = graph.links[link_slots]
    archive.put(
        "graph", origin=graph.index.frame[0, :sensors], gain=graph.gains, next_id=tally["next_id"]
    )
    archive.put("nodes", id=nodes["id"], prototype=graph.vectors[slots, :sensors])
    archive.put("nodes", context=graph.vectors[slots, sensors:], value=nodes["value"])
    archive.put("nodes", wins=nodes["wins"], variance=nodes["variance"], starts=nodes["starts"])
    archive.put("links", source=nodes["id"][owners], target=graph.nodes["id"][links["target"]])
    archive.put("links", action=links["action"], age=links["age"], uses=links["uses"])
    archive.put(
        "resume/graph",
        steps=tally["steps"],
        limit_warning=tally["refusal"],
        node_slots=slots,
        link_slots=link_slots,
        free_node_slots=chain(tally["free_node"], graph.nodes["next"]),
        free_link_slots=chain(tally["free_link"], graph.links["next"]),
    )


def read_graph(archive: Archive, empty: Graph, n_actions: int | None) -> Graph:
    """Returns the stored graph, given an empty one of the right scale and limit.

    `n_actions` is None for a graph whose links run both ways, with no action.
    """
    tally, sensors, width = empty.tally, len(empty.gains), len(empty.query)
    tally["next_id"] = next_id = archive.integer("graph/next_id")
    tally["steps"] = archive.integer("resume/graph/steps")
    tally["refusal"] = archive.integer("resume/graph/limit_warning", 0, REPORTED)
    ids = archive.integers("nodes/id", (None,), 0, next_id - 1)
    require((np.diff(ids) > 0).all(), "nodes/id must rise")
    require(len(ids) <= tally["max_nodes"][0], "there are more nodes than the limit allows")
    nodes, slots = _read_slots(archive, "node", len(ids), NODE, "id", tally)
    nodes["id"][slots], nodes["first_link"] = ids, NONE
    nodes["value"][slots] = archive.floats("nodes/value", ids.shape)
    nodes["wins"][slots] = archive.floats("nodes/wins", ids.shape, 0)
    nodes["variance"][slots] = archive.floats("nodes/variance", ids.shape)
    nodes["starts"][slots] = archive.integers("nodes/starts", ids.shape, 0, _MAX_INT32)
    vectors = np.zeros((len(nodes), width))
    vectors[slots, :sensors] = archive.readings("nodes/prototype", (len(ids), sensors))
    vectors[slots, sensors:] = archive.floats("nodes/context", (len(ids), width - sensors))
    links = _read_links(archive, nodes, ids, slots, n_actions, tally)
    index = new_index(len(nodes), empty.index.frame)
    graph = empty._replace(nodes=nodes, vectors=vectors, links=links, index=index)
    tidy_index(graph, True)
    return graph


def chain(first: Any, following: Array) -> Array:
    """Returns the slots of a linked list."""
    slots: list[int] = []
    after, slot = following.tolist(), int(first)
    while slot != NONE:
        require(len(slots) < len(after), "a chain of slots runs in a circle")
        slots.append(slot)
        slot = after[slot]
    return np.array(slots, np.int64)


def chains(firsts: Array, following: Array) -> tuple[Array, Array]:
    """Returns the slots of many linked lists, one list after another, after the list of each."""
    owners, slots = [np.arange(len(firsts))], [firsts.astype(np.int64)]
    left = len(following)
    while (going := slots[-1] != NONE).any():
        left -= going.sum()
        require(left >= 0, "a chain of slots runs in a circle")
        owners.append(owners[-1][going])
        slots.append(following[slots[-1][going]])
    owner, slot = np.concatenate(owners), np.concatenate(slots)
    order = np.argsort(owner, kind="stable")
    order = order[slot[order] != NONE]
    return owner[order], slot[order]


def _read_slots(
    archive: Archive, kind: str, count: int, dtype: Any, marker: str, tally: Array
) -> tuple[Array, Array]:
    """Returns records that are all marked as free, and the slots among them that are not."""
    slots = archive.integers(f"resume/graph/{kind}_slots", (count,))
    free = archive.integers(f"resume/graph/free_{kind}_slots", (None,))
    every = np.sort(np.concatenate([slots, free]))
    require(
        len(every) and (every == np.arange(len(every))).all(), f"each {kind} slot must come once"
    )
    records = np.zeros(len(every), dtype)
    records[marker] = NONE
    order = np.append(free, NONE)
    records["next"][free] = order[1:]
    tally[[f"{kind}s", f"free_{kind}"]] = count, order[0]
    return records, slots


def _read_links(
    archive: Archive,
    nodes: Array,
    ids: Array,
    node_slots: Array,
    n_actions: int | None,
    tally: Array,
) -> Array:
    source_ids = archive.integers("links/source", (None,))
    shape = source_ids.shape
    ends = np.stack([source_ids, archive.integers("links/target", shape)])
    require(np.isin(ends, ids).all(), "a link must join two of the nodes")
    require((np.diff(source_ids) >= 0).all(), "links/source must not fall")
    sources, targets = node_slots[np.searchsorted(ids, ends)]
    span = (NONE, NONE) if n_actions is None else (0, n_actions - 1)
    actions = archive.integers("links/action", shape, *span)
    pairs = sources * len(nodes) + targets
    order = np.lexsort([actions, pairs])
    require((np.diff(pairs[order]) | np.diff(actions[order])).all(), "a link must come once")
    links, slots = _read_slots(archive, "link", len(sources), LINK, "target", tally)
    links["target"][slots], links["action"][slots], links["twin"] = targets, actions, NONE
    links["age"][slots] = archive.integers("links/age", shape)
    links["uses"][slots] = archive.floats(
        "links/uses", shape, 0 if n_actions is None else 1e-300, 1e300
    )
    is_first = np.diff(sources, prepend=NONE) != 0
    nodes["first_link"][sources[is_first]] = slots[is_first]
    links["next"][slots] = np.where(np.roll(is_first, -1), NONE, np.roll(slots, -1))
    nodes["incoming"] = np.bincount(targets[targets != sources], minlength=len(nodes))
    if n_actions is None:
        back = targets * len(nodes) + sources
        twins = np.argsort(back)
        is_paired = (pairs[order] == back[twins]).all() and (sources != targets).all()
        require(is_paired, "each link must have its way back")
        links["twin"][slots[order]] = slots[twins]
    return links

"""Finds the way to the nearest thing that has not been tried enough."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.graph import NONE, Graph, count_tries, live_links, squared_distance
from sensorimotor_agents.maps.index import nearest
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

NEW_GROUND = 0
"""The level at which only those untried actions count that should lead off the map."""

VISIT = np.dtype([("search", "i8"), ("before", "i8"), ("action", "i8"), ("ends_id", "i8")])


class Search(NamedTuple):
    """Space for a breadth-first search.

    Attributes:
        visits: For each slot, the last search to reach it and how; and its id if it is an end.
        queue: The slots reached. Afterwards, the route's slots from its end back.
        tries: How often each action has been taken at one node.
        likeliest: The most used link of each.
    """

    visits: Array
    queue: Array
    tries: Array
    likeliest: Array


def new_search(slots: int, actions: int) -> Search:
    """Returns space for a graph of that many slots."""
    visits = np.full(slots, np.array((NONE,) * 4, VISIT))
    return Search(visits, np.zeros(slots, np.int64), np.zeros(actions), np.zeros(actions, np.int64))


def usual_shifts(graph: Graph, actions: int) -> Array:
    """Returns how each action moves a node's vector, or NaN if it does so in no regular way."""
    sources, links = live_links(graph)
    sensors, shifts = len(graph.gains), np.full((actions, len(graph.query)), np.nan)
    for action in np.unique(links["action"][links["action"] < actions]):
        own = (links["action"] == action) & (links["target"] != sources)
        changes = (graph.vectors[links["target"][own]] - graph.vectors[sources[own]])[:, :sensors]
        if len(changes):
            usual = np.median(changes, axis=0)
            agree = np.square((changes - usual) * graph.gains).sum(axis=1) < 0.25
            if np.average(agree, weights=links["uses"][own]) > 0.5:
                shifts[action] = np.resize(usual, len(graph.query))
    return shifts


@kernel
def find_route(
    graph: Graph,
    search: Search,
    shifts: Array,
    start: int,
    level: int,
    first_action: int,
    stamp: int,
) -> tuple[int, int, float]:
    """Searches for the nearest action that has been tried fewer than `level` times.

    Returns:
        The length of the route, or 0 if there is none; the action to take at its end; and the
        fewest tries of any action that was seen.
    """
    visits, queue, actions, fewest = search.visits, search.queue, len(shifts), np.inf
    queue[0], visits[start]["search"], visits[start]["before"] = start, stamp, NONE
    head, tail = 0, 1
    while head < tail:
        slot, head = queue[head], head + 1
        _survey(graph, search, slot)
        for turn in range(actions):
            action = (first_action + turn) % actions
            link, fewest = search.likeliest[action], min(fewest, search.tries[action])
            if link != NONE:
                target = graph.links[link]["target"]
                # A usual outcome that has just failed may mean that the world has changed.
                failed = graph.links[link]["age"] > 0
                failed &= graph.links[link]["uses"] > 0.6 * search.tries[action]
                wanted = level > NEW_GROUND and (search.tries[action] < level or failed)
            else:
                target = (
                    _expected_target(graph, shifts, slot, action) if level == NEW_GROUND else NONE
                )
                wanted = target == NONE
            if wanted:
                return _trace_back(search, slot), action, fewest
            visit = visits[target]
            if visit["search"] != stamp and visit["ends_id"] != graph.nodes[target]["id"]:
                visit["search"], visit["before"], visit["action"] = stamp, slot, action
                queue[tail], tail = target, tail + 1
    return 0, NONE, fewest


@inline
def _survey(graph: Graph, search: Search, slot: int) -> None:
    search.tries[:], search.likeliest[:] = 0, NONE
    count_tries(graph, search.tries, slot)
    link = graph.nodes[slot]["first_link"]
    while link != NONE:
        record = graph.links[link]
        best = search.likeliest[record["action"]]
        if best == NONE or record["uses"] > graph.links[best]["uses"]:
            search.likeliest[record["action"]] = link
        link = record["next"]


@inline
def _expected_target(graph: Graph, shifts: Array, slot: int, action: int) -> int:
    """Returns the node that the action's usual shift leads to, or NONE."""
    if np.isnan(shifts[action, 0]):
        return NONE
    for axis in range(len(graph.query)):
        graph.query[axis] = graph.vectors[slot, axis] + shifts[action, axis]
    target, _ = nearest(graph.index, graph.query, False)
    return target if squared_distance(graph, target, graph.query) < 0.25 else NONE


@inline
def _trace_back(search: Search, slot: int) -> int:
    length = 0
    while slot != NONE:
        search.queue[length], slot, length = slot, search.visits[slot]["before"], length + 1
    return length

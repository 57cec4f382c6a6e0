"""Finds the way to the nearest action that has not been tried."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.graph.index import nearest
from sensorimotor_agents.maps.graph.links import count_tries, live_links
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, squared_distance
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

_RELIABLE, _CREDIT = 0.6, 2
"""A route takes links that have had this share of their action's tries, if given some more."""

NEW_GROUND, UNTRIED, DOUBTFUL_WALL = range(3)
"""An untried action that should lead off the map; any untried one; one that should, but did not."""
_TRIES_OF_A_WALL = 1.5
"""One stray reading can make a door look like a wall, and so hide all that lies behind it."""

VISIT = np.dtype([("search", "i8"), ("before", "i8"), ("action", "i8"), ("ends_id", "i8")])


class Search(NamedTuple):
    """Space for a breadth-first search.

    Attributes:
        searches: One number: how many have been made.
        visits: For each slot, the last search to reach it and how; and its id if it is an end.
        queue: The slots reached.
        route: The id of each node on the route and the action to take there, from its end back.
        tries: How often each action has been taken at one node.
        likeliest: The most used link of each.
    """

    searches: Array
    visits: Array
    queue: Array
    route: Array
    tries: Array
    likeliest: Array


def new_search(graph: Graph, actions: int, ends: Sequence[int]) -> Search:
    """Returns space to search a graph, in which no route passes the nodes with the ids `ends`."""
    slots = len(graph.nodes)
    ids = graph.nodes["id"]
    visits = np.zeros(slots, VISIT)
    visits["ends_id"] = np.where(np.isin(ids, ends), ids, NONE)
    return Search(
        searches=np.zeros(1, np.int64),
        visits=visits,
        queue=np.zeros(slots, np.int64),
        route=np.zeros((slots, 2), np.int64),
        tries=np.zeros(actions),
        likeliest=np.zeros(actions, np.int64),
    )


def usual_shifts(graph: Graph, actions: int) -> Array:
    """Returns how each action moves a node's vector, or NaN if it does so in no regular way."""
    sources, links = live_links(graph)
    sensors = len(graph.gains)
    shifts = np.full((actions, len(graph.query)), np.nan)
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
    graph: Graph, search: Search, shifts: Array, start: int, aim: int, first_action: int
) -> int:
    """Searches for the nearest action of one kind. Returns the route's length, or 0 for none."""
    visits, queue, actions = search.visits, search.queue, len(search.tries)
    search.searches[0] += 1
    stamp = search.searches[0]
    queue[0] = start
    visits[start]["search"] = stamp
    visits[start]["before"] = NONE
    head, tail = 0, 1
    while head < tail:
        slot, head = queue[head], head + 1
        _survey(graph, search, slot)
        for turn in range(actions):
            action = (first_action + turn) % actions
            link = search.likeliest[action]
            if link == NONE:
                target = (
                    _expected_target(graph, shifts, slot, action) if aim == NEW_GROUND else NONE
                )
            elif aim == DOUBTFUL_WALL and _is_doubtful_wall(graph, search, shifts, slot, action):
                target = NONE
            elif graph.links[link]["uses"] + _CREDIT > _RELIABLE * (search.tries[action] + _CREDIT):
                target = graph.links[link]["target"]
            else:
                continue
            if target == NONE:
                return _trace_back(graph, search, slot, action)
            visit = visits[target]
            if visit["search"] != stamp and visit["ends_id"] != graph.nodes[target]["id"]:
                visit["search"] = stamp
                visit["before"] = slot
                visit["action"] = action
                queue[tail], tail = target, tail + 1
    return 0


@inline
def _survey(graph: Graph, search: Search, slot: int) -> None:
    search.tries[:] = 0
    search.likeliest[:] = NONE
    count_tries(graph, search.tries, slot)
    link = graph.nodes[slot]["first_link"]
    while link != NONE:
        record = graph.links[link]
        best = search.likeliest[record["action"]]
        tie_break = 0.5 * (best != NONE and graph.links[best]["target"] == slot)
        if best == NONE or record["uses"] + tie_break > graph.links[best]["uses"]:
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
def _is_doubtful_wall(graph: Graph, search: Search, shifts: Array, slot: int, action: int) -> bool:
    is_doubtful = search.tries[action] < _TRIES_OF_A_WALL and not np.isnan(shifts[action, 0])
    return is_doubtful and _expected_target(graph, shifts, slot, action) == NONE


@inline
def _trace_back(graph: Graph, search: Search, slot: int, action: int) -> int:
    length = 0
    while slot != NONE:
        search.route[length, 0] = graph.nodes[slot]["id"]
        search.route[length, 1] = action
        slot, action = search.visits[slot]["before"], search.visits[slot]["action"]
        length += 1
    return length

"""Value iteration on a map's links."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.graph.links import link_shares, live_links, pair_keys
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

_TOLERANCE = 1e-7
_MOST_UPDATES_A_NODE = 3000


class Links(NamedTuple):
    """Links sorted by source and action. Those of a slot run from `starts[slot]` to the next."""

    starts: Array
    actions: Array
    targets: Array
    payoffs: Array
    """The link's chance times its reward."""
    onward: Array
    """Its chance times the discount, or 0 where the episode ends."""


class Plan(NamedTuple):
    """The worth of each action at each slot, and where it most likely leads (NONE if untried)."""

    q_values: Array
    leads_to: Array


def make_plan(
    graph: Graph,
    rewards: Rewards,
    n_actions: int,
    discount: float,
    goals: Array | None,
    blocked: Collection[tuple[int, int]],
) -> Plan:
    """Plans for reward or, given the slots of `goals`, for reaching one of those.

    Pairs of a node id and an action in `blocked` are left out.
    """
    sources, records = live_links(graph)
    chances = link_shares(sources, records)
    ids = graph.nodes["id"]
    slots = len(graph.nodes)
    closed = [pair_keys(node, action) for node, action in blocked]
    order = np.lexsort([chances, records["action"], sources])
    order = order[~np.isin(pair_keys(ids[sources], records["action"]), closed)[order]]
    order = order[records["action"][order] < n_actions]
    sources, chances = sources[order], chances[order]
    actions, targets = (records[name][order].astype(np.int64) for name in ("action", "target"))
    pays, ends = rewards.of_links(ids[sources], actions, ids[targets])
    if goals is not None:
        pays = np.isin(targets, goals) * 1.0
        ends = np.maximum(ends, pays)
    bounds = np.arange(slots + 1)
    onward = chances * discount * (1 - ends)
    links = Links(np.searchsorted(sources, bounds), actions, targets, chances * pays, onward)
    by_target = np.argsort(targets, kind="stable")
    entries = np.searchsorted(targets[by_target], bounds), sources[by_target]
    q_values = np.full((slots, n_actions), np.nan)
    values = np.zeros(slots)
    _iterate(links, *entries, q_values, values, np.arange(slots), np.ones(slots, bool))
    # An untried action is taken to be a little worse than the best that is known.
    q_values = np.where(np.isnan(q_values), (values - 0.1 * np.abs(values))[:, None], q_values)
    leads_to = np.full((slots, n_actions), NONE)
    leads_to[sources, actions] = targets  # The likeliest link of each pair comes last.
    return Plan(q_values, leads_to)


@kernel
def _iterate(
    links: Links,
    entry_starts: Array,
    entry_sources: Array,
    q_values: Array,
    values: Array,
    queue: Array,
    queued: Array,
) -> None:
    """Updates only the nodes that lead to one whose value has changed, first in, first out."""
    head, tail = 0, len(queue)
    while head < min(tail, _MOST_UPDATES_A_NODE * len(queue)):
        slot = queue[head % len(queue)]
        head = head + 1
        queued[slot] = False
        before = values[slot]
        values[slot] = _back_up(links, q_values, values, slot)
        if abs(values[slot] - before) > _TOLERANCE * abs(values[slot]):
            for entry in range(entry_starts[slot], entry_starts[slot + 1]):
                source = entry_sources[entry]
                if not queued[source]:
                    queue[tail % len(queue)] = source
                    queued[source] = True
                    tail = tail + 1


@inline
def _back_up(links: Links, q_values: Array, values: Array, slot: int) -> float:
    """The Bellman equation for one node."""
    best = -np.inf
    total = 0.0
    end = links.starts[slot + 1]
    for link in range(links.starts[slot], end):
        total += links.payoffs[link] + links.onward[link] * values[links.targets[link]]
        if link + 1 == end or links.actions[link + 1] != links.actions[link]:
            q_values[slot, links.actions[link]] = total
            best = max(best, total)
            total = 0.0
    return best if best > -np.inf else 0.0

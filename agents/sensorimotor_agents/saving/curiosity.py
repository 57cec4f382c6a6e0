"""What the file of a curious agent holds."""

from functools import singledispatch
from typing import Any

import numpy as np

from sensorimotor_agents.core.limits import REPORTED
from sensorimotor_agents.core.streams import MAX_MAGNITUDE
from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.curiosity.experts import Networks
from sensorimotor_agents.curiosity.layers import AVERAGE, EARLIER, MOMENTUM, POWER, WEIGHTS
from sensorimotor_agents.curiosity.memory import Memory, gain_of
from sensorimotor_agents.curiosity.parts import note_ranges
from sensorimotor_agents.curiosity.progress import ErrorWindows
from sensorimotor_agents.curiosity.reducible import TREND, Trends
from sensorimotor_agents.curiosity.regions import Gas
from sensorimotor_agents.curiosity.state import COMMAND, ERROR, PROGRESS, REGION
from sensorimotor_agents.curiosity.tree import Tree
from sensorimotor_agents.maps.graph.nodes import NONE, live_slots
from sensorimotor_agents.saving.archive import MAX_COUNT, Archive, require
from sensorimotor_agents.saving.graph import read_graph, write_graph
from sensorimotor_agents.saving.places import sync_plan
from sensorimotor_gym.arrays import Array


def sync_curious_agent(archive: Archive, agent: CBIM) -> None:
    """Stores what an agent has learned or, in reading, fills a new one."""
    state, stream = agent._state, agent._stream._arrays
    used = len(np.trim_zeros(state.owners != NONE, "b"))
    rows = archive.sync_count("regions/n_rows", used, 0, len(state.owners))
    archive.sync("regions/id", state.owners[:rows], NONE)
    archive.sync("sensors/low", state.ranges[0])
    archive.sync("sensors/high", state.ranges[1])
    archive.sync("sensors/extremes", state.extremes)
    parts = {name: _sync_part(getattr(state, name), archive, rows) for name in state._fields[:3]}
    if agent.planner:
        parts["plan"] = sync_plan(archive, state.plan)
    if archive.is_reading:
        require(_are_ranges(state.ranges, state.extremes), "no readings give these sensors' ranges")
        agent._state = state._replace(**parts)
        note_ranges(parts["experts"], state.ranges, len(stream.context) // agent.window)

    archive.sync("history/n_steps", state.settings["steps"].reshape(()))
    steps = int(state.settings["steps"][0])
    order = np.arange(max(0, steps - agent.history_size), steps) % agent.history_size
    history = state.history[order]
    top = max(state.levels.max() - 1, 1)
    archive.sync("history/error", history[:, ERROR])
    archive.sync("history/progress", history[:, PROGRESS])
    archive.sync("history/region", history[:, REGION], 0, MAX_COUNT)
    archive.sync("history/command", history[:, COMMAND:], -0.001, top + 0.001)
    state.history[order] = history

    archive.sync("resume/stream/key", stream.status["key"].reshape(()))
    archive.sync("resume/stream/n_draws", stream.status["draws"].reshape(()))
    archive.sync("resume/stream/random_steps_left", stream.status["run_left"].reshape(()))
    archive.sync("resume/stream/command", stream.command, 0, top)
    require((stream.command < np.where(state.levels, state.levels, 2)).all(), "no such command")
    archive.sync("resume/stream/context", stream.context, -np.inf)
    archive.sync("resume/stream/memory", stream.memory)


def _are_ranges(ranges: Array, extremes: Array) -> bool:
    """Says whether each runs upwards or, with no reading yet, from infinity to minus infinity."""
    lows, highs = np.r_[ranges[:1], extremes[:2]], np.r_[ranges[1:], extremes[:1:-1]]
    is_read = np.maximum(np.abs(lows), np.abs(highs)) <= MAX_MAGNITUDE
    is_read[:2] &= lows[:2] <= highs[:2]
    return bool((is_read | ((lows == np.inf) & (highs == -np.inf))).all())


@singledispatch
def _sync_part(part: Any, archive: Archive, rows: int) -> Any:
    """Returns a part's arrays, having stored or read them. Only `rows` regions have been used."""
    raise TypeError(f"only this project's own parts can be saved, and {type(part).__name__} is not")


@_sync_part.register
def _gas(gas: Gas, archive: Archive, rows: int) -> Gas:
    for name in ("mean_error", "inflation"):
        archive.sync(f"rule/{name}", gas.settings[name].reshape(()))
    if not archive.is_reading:
        write_graph(archive, gas.graph)
        return gas
    graph = read_graph(archive, gas.graph, None)
    # A node's slot is also its row in the experts, so no slot that can be used may lie beyond them.
    free = archive.integers("resume/graph/free_node_slots", (None,))
    limit = graph.tally["max_nodes"][0]
    usable = np.concatenate([live_slots(graph), free])[:limit]
    require(usable.max() < limit and rows <= len(graph.nodes), "a region has no row")
    return gas._replace(graph=graph)


@_sync_part.register
def _tree(tree: Tree, archive: Archive, rows: int) -> Tree:
    count = archive.sync_count("tree/n_regions", tree.tally["regions"][0], 1, len(tree.leaves))
    tree.tally["regions"] = count
    archive.sync("resume/tree/limit_warning", tree.tally["refusal"].reshape(()), 0, REPORTED)
    branches, leaves = tree.branches[: 2 * count - 1], tree.leaves[:count]
    archive.sync("tree/axis", branches["axis"], 0, tree.boxes.shape[2] - 1)
    archive.sync("tree/cut", branches["cut"])
    archive.sync("tree/lower_child", branches["lower"], 0, max(len(branches) - 2, 0))
    archive.sync("tree/leaf", leaves["branch"], 0, len(branches) - 1)
    is_leaf = branches["lower"] == 0
    require((is_leaf | (branches["lower"] > np.arange(len(branches)))).all(), "the tree has a loop")
    require(
        np.array_equal(np.sort(leaves["branch"]), np.flatnonzero(is_leaf)), "a leaf is no region"
    )
    branches["region"][leaves["branch"]] = np.arange(count)
    archive.sync("tree/visits", leaves["visits"])
    archive.sync("tree/squared_errors", leaves["squares"])
    archive.sync("tree/box", tree.boxes[:count])
    archive.sync("tree/histogram", tree.bins[:count])
    return tree


@_sync_part.register
def _networks(networks: Networks, archive: Archive, rows: int) -> Networks:
    for layer, weights in [("hidden", networks.lower), ("output", networks.upper)]:
        archive.sync(f"experts/{layer}_weights", weights[:rows, 0])
        archive.sync(f"experts/{layer}_average", weights[:rows, 1])
    archive.sync("experts/n_updates", networks.n_updates[:rows], 0)
    key = np.array(networks.key)
    archive.sync("resume/experts/key", key)
    return networks._replace(key=np.uint64(key))


@_sync_part.register
def _memory(net: Memory, archive: Archive, rows: int) -> Memory:
    for name in ("cell", "head", "middle", "readout"):
        layer = getattr(net, name)
        archive.sync(f"experts/{name}_earlier", layer.state[EARLIER])
        archive.sync(f"experts/{name}_weights", layer.state[WEIGHTS])
        archive.sync(f"experts/{name}_average", layer.state[AVERAGE])
        archive.sync(f"resume/experts/{name}_first_moment", layer.state[MOMENTUM])
        layer.transposed[:] = layer.state[WEIGHTS, : layer.transposed.shape[1]].T
    archive.sync("resume/experts/readout_second_moment", net.readout.state[POWER])
    archive.sync("experts/local_weights", net.local[:rows])
    archive.sync("experts/input_moments", net.moments)
    with np.errstate(all="ignore"):
        net.gains[:] = gain_of(*net.moments)
    archive.sync("experts/changes", net.changes)
    archive.sync("experts/strides", net.strides)
    archive.sync("experts/n_steps", net.settings["steps"].reshape(()))
    steps = int(net.settings["steps"][0])
    archive.sync("resume/experts/key", net.settings["key"].reshape(()))
    archive.sync("resume/experts/replay_memory", net.memories[:steps])
    archive.sync("resume/experts/replay", net.replay[:steps])
    archive.sync("resume/experts/replay_next_step", net.following[:steps], NONE)
    return net


@_sync_part.register
def _windows(windows: ErrorWindows, archive: Archive, rows: int) -> ErrorWindows:
    archive.sync("progress/errors", windows.errors[:rows])
    archive.sync("progress/visits", windows.visits[:rows])
    archive.sync("progress/interest", windows.progress[:rows])
    return windows


@_sync_part.register
def _trends(trends: Trends, archive: Archive, rows: int) -> Trends:
    for name in TREND.names or ():
        archive.sync(
            f"progress/{name}", trends.regions[name][:rows], 0 if name == "visits" else None
        )
    return trends

"""A curious agent's map: the places that it has been to, and where its actions led from them."""

import math
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.maps.graph.capacity import has_room, new_graph, with_room
from sensorimotor_agents.maps.graph.clustering import node_within
from sensorimotor_agents.maps.graph.links import add_link, find_link
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, add_node
from sensorimotor_agents.maps.regression import distinct
from sensorimotor_agents.planning.anchors import project
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel, subroutine

ENDING = -1
"""The move of a kept step that stands for the end of an episode."""
_MOST_AXES, _MOST_SENSORS = 8, 32
_TINY, _RIDGE, _MOST_CORRELATION = 1e-100, 1e-6, 0.9999
_LEAST_RADIUS, _TRIES = 0.5, 12
_LEAST_CELL, _CELLS_AN_AXIS = 1, 16


class Places(NamedTuple):
    """A graph whose links are moves, in a space where only what lasts counts.

    Attributes:
        graph: Its nodes count their `wins`, and in `value` the episodes that ended there.
        axes: What turns a reading into a point. Nodes lie at least 1 apart.
        origin: The reading at the point 0.
        readings: The latest reading at each node.
    """

    graph: Graph
    axes: Array
    origin: Array
    readings: Array


def no_places(sensors: int, max_nodes: int) -> Places:
    """Returns a map that takes all readings for one place."""
    size = min(sensors, _MOST_AXES)
    graph = new_graph(np.zeros(size), np.ones(size), np.ones(1), max_nodes)
    return Places(
        graph, np.zeros((sensors, size)), np.zeros(sensors), np.zeros((max_nodes, sensors))
    )


@subroutine
def place_of(places: Places, reading: Array, may_add: bool) -> int:
    """Returns the nearest node or, if it may and that is far, a new one. Or else NONE."""
    graph, point = places.graph, places.graph.query
    point[:] = 0
    for sensor in range(len(reading)):
        for axis in range(len(point)):
            point[axis] += (reading[sensor] - places.origin[sensor]) * places.axes[sensor, axis]
    may_add = may_add and graph.tally[0]["nodes"] < graph.tally[0]["max_nodes"]
    slot = node_within(graph, point, 1.0 if may_add else np.inf)
    return add_node(graph, point) if may_add and slot == NONE else slot


@inline
def learn_step(places: Places, before: Array, move: int, after: Array) -> int:
    """Counts a step, or the end of one episode and the start of the next. Returns its node."""
    graph = places.graph
    source, target = place_of(places, before, False), place_of(places, after, True)
    graph.nodes[target]["wins"] += 1
    for sensor in range(len(after)):
        places.readings[target, sensor] = after[sensor]
    graph.nodes[target]["starts"] += move == ENDING
    if source != NONE and move == ENDING:
        graph.nodes[source]["value"] += 1
    elif source != NONE:
        link = find_link(graph, source, target, move)
        link = add_link(graph, source, target, move) if link == NONE else link
        graph.links[link]["uses"] += 1
    return target


@inline
def ending_chance(nodes: Any) -> Any:
    """Returns the share of the visits to some nodes with which an episode ended."""
    return np.minimum(nodes["value"] / np.maximum(nodes["wins"], 1), 1)


def map_steps(before: Array, moves: Array, after: Array, budget: int) -> Places:
    """Returns the finest map of some steps that has no more than `budget` nodes.

    It may then grow to twice as many.
    """
    origin, steps = after[-1].copy(), moves != ENDING
    axes = lasting_axes(before[steps], moves[steps], after[steps]) / _LEAST_RADIUS
    for _ in range(_TRIES):
        places, done = no_places(len(origin), 2 * budget)._replace(axes=axes, origin=origin), 0
        while done < len(moves) and places.graph.tally["nodes"][0] <= budget:
            places = places._replace(graph=with_room(places.graph))
            done = _learn_steps(places, before, moves, after, done, budget)
        if done == len(moves):
            break
        axes = axes / min(1.2 * len(moves) / done, 4) ** 0.7  # The sooner it filled, the coarser.
    return places


def lasting_axes(before: Array, moves: Array, after: Array) -> Array:
    """Returns the directions in which a reading foretells the next, by canonical correlation.

    Each is scaled so that what it foretells is in units of what it does not. Static foretells
    nothing, and so drops out. A screen that stays on at one place does foretell itself, but not
    once the better axes are known. So each axis is also judged within the cells of those.
    """
    sensors, size = before.shape[1], min(before.shape[1], _MOST_SENSORS)
    if len(before) < 2:
        return np.zeros((sensors, min(sensors, _MOST_AXES)))
    spans = np.ptp(np.concatenate([before, after]), axis=0)
    sketch = (
        np.random.default_rng(0).normal(size=(sensors, size)) if size < sensors else np.eye(size)
    )
    sketch /= np.where(spans > _TINY, spans, np.inf)[:, None]
    table = np.column_stack([project(each - before[0], sketch) for each in (before, after)])
    for move in np.unique(moves):  # What the move itself foretells is left out.
        table[moves == move] -= table[moves == move].mean(axis=0)
    products = np.einsum("ti,tj->ij", table, table) / len(table) + _RIDGE * np.eye(2 * size)
    now, then = (
        np.linalg.inv(np.linalg.cholesky(products[half, half]))
        for half in (slice(size), slice(size, None))
    )
    directions, correlations, _ = np.linalg.svd(now @ products[:size, size:] @ then.T)
    axes, cells = project(sketch, now.T @ directions[:, :_MOST_AXES]), moves
    for number, axis in enumerate(axes.T):
        values = np.stack(
            [project(each - before[0], axis[:, None])[:, 0] for each in (before, after)]
        )
        scale = _scale_of(correlations[number], 4 * size / len(table))
        if scale and number:
            scale = min(scale, _scale_of(_correlation_within(values, cells), 0))
        axis *= scale
        if scale and number + 1 < axes.shape[1]:
            width = max(_LEAST_CELL / scale, np.ptp(values[0]) / _CELLS_AN_AXIS)
            bins = ((values[0] - values[0].min()) / width).astype(int)
            cells = distinct(cells * (_CELLS_AN_AXIS + 1) + bins)[1]
    return np.ascontiguousarray(axes)


def _scale_of(correlation: float, chance: float) -> float:
    """Returns the deviation of what is foretold over that of what is not, less what is chance."""
    share = min(correlation, _MOST_CORRELATION) ** 2
    share = max(share - chance * (1 - share), 0)
    return math.sqrt(share / (1 - share))


def _correlation_within(values: Array, cells: Array) -> float:
    """Returns the correlation of two rows, about the means of the cells that they fall in."""
    counts = np.maximum(np.bincount(cells), 1)
    one, other = (row - (np.bincount(cells, row) / counts)[cells] for row in values)
    squares = [np.square(row).mean() + _RIDGE for row in (one, other)]
    return abs(float((one * other).mean())) / math.sqrt(math.prod(squares))


@kernel
def _learn_steps(
    places: Places, before: Array, moves: Array, after: Array, first: int, budget: int
) -> int:
    for t in range(first, len(moves)):
        if not has_room(places.graph) or places.graph.tally[0]["nodes"] > budget:
            return t
        learn_step(places, before[t], moves[t], after[t])
    return len(moves)

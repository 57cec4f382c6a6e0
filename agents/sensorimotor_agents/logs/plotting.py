"""Draws the map of a log."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sensorimotor_agents.logs.reading import Log
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph_view import graph_of, layout_of
from sensorimotor_gym.arrays import Array

_MOST_READINGS, _MOST_STRETCH = 20_000, 4


def axes_of(log: Log, plot: Sequence[str] | str | None) -> list[int]:
    """Returns the places among the sensors of the two that a user has chosen, if any."""
    if plot is None:
        return []
    wanted = [str(each).strip() for each in (plot.split(",") if isinstance(plot, str) else plot)]
    places = {name.lower().removeprefix("column "): n for n, name in enumerate(log.sensor_names)}
    places |= {name: n for n, name in enumerate(log.sensor_names)}
    found = [places.get(name, places.get(name.lower(), -1)) for name in wanted]
    if len(found) != 2 or -1 in found:
        names = ", ".join(map(repr, log.sensor_names))
        raise ValueError(f"the picture's axes must be two of the sensors {names}; got {plot!r}")
    return found


def used_sensors(learner: SensorimotorMap, log: Log) -> list[int]:
    """Returns the places of the sensors that vary, and that the map does not ignore."""
    gains, varies = graph_of(learner).gains, np.ptp(log.observations, axis=0) > 0
    is_pooled = len(gains) != len(varies)
    return [n for n in range(len(varies)) if varies[n] and (is_pooled or gains[n] > 0)]


def plot_map(
    learner: SensorimotorMap, log: Log, names: list[str], nodes: Array, chosen: list[int]
) -> Figure:
    """Draws the nodes and links over the readings, on two sensors or else on its own axes."""
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes, ids = figure.subplots(), learner.node_ids
    (points, by_links), used = layout_of(learner), used_sensors(learner, log)
    if chosen := chosen or used * (len(used) == 2 and not by_links):
        points, labels = learner.prototypes[:, chosen], [names[n] for n in chosen]
        few = log.observations[:: len(nodes) // _MOST_READINGS + 1, chosen]
        low, high = points.min(axis=0), points.max(axis=0)
        is_near = ((few > 1.2 * low - 0.2 * high) & (few < 1.2 * high - 0.2 * low)).all(axis=1)
        axes.plot(*few[is_near].T, ".", color="#E69F00", markersize=1.5, zorder=0, label="readings")
        if (high - low).max() < _MOST_STRETCH * (high - low).min():
            axes.set_aspect("equal", "datalim")
    elif by_links:
        labels = ["laid out by the links, since places look alike", ""]
    else:
        labels = (
            [*names, ""] if len(names) <= 2 else ["first principal axis", "second principal axis"]
        )
    lines = list(points[np.searchsorted(ids, learner.links[:, :2])])
    axes.add_collection(LineCollection(lines, color="#777777", linewidth=0.6, label="links"))
    visits = np.bincount(np.searchsorted(ids, nodes), minlength=len(ids))
    sizes = 6 + 100 * visits / visits.max()
    axes.scatter(
        points[:, 0], points[:, 1], sizes, "#0072B2", zorder=3, label="nodes, sized by visits"
    )
    axes.set_xlabel(labels[0], parse_math=False)
    axes.set_ylabel(labels[1], parse_math=False)
    axes.set_title(f"{type(learner).__name__}: {len(ids):,} nodes")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure

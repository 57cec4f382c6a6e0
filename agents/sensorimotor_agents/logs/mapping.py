"""Fits a map to a log, scores it, and writes it out."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sensorimotor_agents.experiments.metrics import purity
from sensorimotor_agents.files import replacing, write_csv
from sensorimotor_agents.logs.reading import Column, Log, read_log
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.belief.map import BeliefMap
from sensorimotor_agents.maps.projection import flatten_to_plane
from sensorimotor_gym.arrays import Array


class MappedLog(NamedTuple):
    """A map of a log, and how good it is.

    Attributes:
        map: The map, fitted to the whole log.
        log: What was read.
        nodes: The node of each row.
        error: The squared error of next-step forecasts on the last quarter, by a map that has seen
            only the rest. It is a mean over sensors, each in units of its own variance.
        baseline: The same for the forecast that nothing changes.
        purity: The purity of `nodes`, if the log has true states.
    """

    map: SensorimotorMap
    log: Log
    nodes: Array
    error: float
    baseline: float
    purity: float | None


def map_log(
    path: str | os.PathLike[str],
    action: Column,
    out: str | os.PathLike[str] | None = None,
    *,
    learner: SensorimotorMap | None = None,
    sensors: Sequence[Column] | None = None,
    episode: Column | None = None,
    state: Column | None = None,
) -> MappedLog:
    """Fits a map, by default a `BeliefMap`, to a log whose columns are as for `read_log`.

    With `out`, it writes `map.npz`, `map.graphml`, `nodes.csv` and `map.png` to that folder.
    """
    log = read_log(path, action, sensors=sensors, episode=episode, state=state)
    if log.left_out:
        names = ", ".join(map(repr, log.left_out))
        warnings.warn(
            f"left out {names} as a time or an index; name the sensors to choose", stacklevel=2
        )
    learner = BeliefMap() if learner is None else learner
    learner.n_actions = learner.n_actions or len(log.action_names)
    stream, cut = (log.observations, log.actions, log.episode_starts), len(log.actions) * 3 // 4
    learner.fit(*(part[:cut] for part in stream))

    scored = np.flatnonzero(~log.episode_starts[cut:]) + cut
    variances = log.observations.var(axis=0)
    error, baseline = (
        float(
            np.mean(
                (guesses[scored - 1] - log.observations[scored]) ** 2
                / (variances + (variances == 0))
            )
        )
        for guesses in (learner.forecast(*stream), log.observations)
    )
    learner.partial_fit(log.observations[cut:], log.actions[cut:-1], log.episode_starts[cut:])
    nodes = learner.predict(*stream)
    pure = None if log.states is None else purity(nodes, log.states)
    result = MappedLog(learner, log, nodes, error, baseline, pure)
    if out is not None:
        _write(result, Path(out), Path(path))
    return result


def _write(result: MappedLog, out: Path, source: Path) -> None:
    learner, log = result.map, result.log
    if (out / "nodes.csv").resolve() == source.resolve():
        raise ValueError(f"the results would overwrite {source}; choose another folder")
    learner.save(out / "map.npz")
    actions = np.array(log.action_names, object)[log.actions]
    write_csv(
        pd.DataFrame({"row": log.lines, "action": actions, "node": result.nodes}), out / "nodes.csv"
    )

    names = [_printable(name) for name in log.sensor_names]
    names = [name if names.count(name) == 1 else f"{name} {n + 1}" for n, name in enumerate(names)]
    graph = learner.to_networkx()
    for _, values in graph.nodes(data=True):
        values.update(zip(names, values.pop("prototype").tolist(), strict=True))
    for *_, values in graph.edges(data=True):
        values.update({key: _printable(log.action_names[n]) for key, n in values.items()})
    with replacing(out / "map.graphml") as file:
        nx.write_graphml(graph, file)

    figure = Figure(figsize=(7, 6), layout="constrained")
    axes, points, ids = figure.subplots(), flatten_to_plane(learner.prototypes), learner.node_ids
    lines = points[np.searchsorted(ids, learner.links[:, :2])]
    axes.add_collection(LineCollection(list(lines), color="#999999", linewidth=0.5))
    visits = np.bincount(np.searchsorted(ids, result.nodes), minlength=len(ids))
    axes.scatter(points[:, 0], points[:, 1], 6 + 150 * visits / visits.max(), "#0072B2", zorder=3)
    labels = [*names, ""] if len(names) <= 2 else ["first principal axis", "second principal axis"]
    axes.set_xlabel(labels[0], parse_math=False)
    axes.set_ylabel(labels[1], parse_math=False)
    axes.set_title(f"{type(learner).__name__}: {len(ids)} nodes, sized by visits")
    with replacing(out / "map.png") as file:
        figure.savefig(file, format="png", dpi=110)


def _printable(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)

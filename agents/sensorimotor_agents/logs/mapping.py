"""Fits a map to a log, and scores it."""

import math
import os
import re
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.evaluation.metrics import purity
from sensorimotor_agents.logs.plotting import axes_of, used_sensors
from sensorimotor_agents.logs.reading import Log, read_log
from sensorimotor_agents.logs.table import Column, Source
from sensorimotor_agents.logs.writing import write_results
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.belief.map import BeliefMap
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.maps.routing import find_route
from sensorimotor_gym.arrays import Array


class MappedLog(NamedTuple):
    """A map of a log, and how good it is.

    Attributes:
        map: The map, fitted to the whole log.
        log: What was read.
        nodes: The node of each step.
        error: The squared error of next-step forecasts on the last quarter, by a map that has seen
            only the rest. It is a mean over the used sensors, each as a share of its variance.
        baseline: The same for the forecast that nothing changes.
        purity: The purity of `nodes`, if the log has true states.
    """

    map: SensorimotorMap
    log: Log
    nodes: Array
    error: float
    baseline: float
    purity: float | None

    def report(self) -> str:
        """Returns sentences on how the log was read, and on how well the map explains it."""
        log, sensors = self.log, self.log.sensor_names
        lines = [f"The log has {len(log.lines):,} steps.", *log.notes, ""]
        lines.append(
            re.sub(r"\(([\d, .]+), counting from 0\)", partial(_named, sensors), self.map.summary())
        )
        if not math.isnan(self.error):
            lines.append(
                "On the last quarter of the log, held out, its forecasts of the next step have an "
                f'error of {self.error:.2g} of the variance; "nothing changes" gets '
                f"{self.baseline:.2g}."
            )
        if self.purity is not None:
            lines.append(f"Purity: {self.purity:.1%} of the steps are at their node's usual state.")
        return "\n".join(lines)

    def route(self, start: int, goal: int) -> list[str]:
        """Returns the commands from the place of one row to that of another, by their lines.

        Where nodes are more than a step apart, each is to be held until the node changes.
        """
        steps = [_step_at(self.log, line) for line in (start, goal)]
        if not self.map.has_action_links:
            raise ValueError(f"the links of {type(self.map).__name__} hold no commands")
        graph = graph_of(self.map)
        first, last = (np.flatnonzero(graph.nodes["id"] == self.nodes[step]) for step in steps)
        try:
            return [self.log.action_names[n] for n in find_route(graph, first[0], last).actions]
        except ValueError:
            raise ValueError(f"the map knows no way from row {start} to row {goal}") from None


def map_log(
    path: Source,
    action: Column | Sequence[Column] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    learner: SensorimotorMap | None = None,
    sensors: Sequence[Column] | None = None,
    episode: Column | None = None,
    state: Column | None = None,
    time: Column | None = None,
    plot: Sequence[str] | str | None = None,
) -> MappedLog:
    """Fits a map, by default a `BeliefMap`, to a log whose columns are as for `read_log`.

    With `out`, it writes `map.npz`, `map.graphml`, `nodes.csv` and `map.png` to that folder.
    `plot` names the two sensors that are the axes of that picture.
    """
    is_file = out is not None and isinstance(path, str | os.PathLike)
    if is_file and Path(str(out), "nodes.csv").resolve() == Path(str(path)).resolve():
        raise ValueError(f"the results would overwrite {path}; choose another folder")
    log = read_log(path, action, sensors=sensors, episode=episode, state=state, time=time)
    axes = axes_of(log, plot)
    if log.left_out:
        names = ", ".join(map(repr, log.left_out))
        warnings.warn(
            f"left out {names} as a time or an index; name the sensors to choose", stacklevel=2
        )
    learner = BeliefMap() if learner is None else learner
    stream = (log.observations, log.actions, log.episode_starts)
    cut = len(log.actions) * 3 // 4
    learner.fit(*(part[:cut] for part in stream))
    # The last quarter may hold an action that the rest lacks.
    learner.expect_actions(len(log.action_names))

    scored = np.flatnonzero(~log.episode_starts[cut:]) + cut
    forecasts = learner.forecast(*stream)
    learner.partial_fit(log.observations[cut:], log.actions[cut:-1], log.episode_starts[cut:])
    used = used_sensors(learner, log) or slice(None)
    error, baseline = (
        _scaled_error(each[:, used], log.observations[:, used], scored)
        for each in (forecasts, log.observations)
    )
    nodes = learner.predict(*stream)
    if out is not None:
        write_results(learner, log, nodes, axes, Path(out))
    pure = None if log.states is None else purity(nodes, log.states)
    return MappedLog(learner, log, nodes, error, baseline, pure)


def _step_at(log: Log, line: int) -> int:
    """Returns the step that is on a line of the file."""
    for step in np.flatnonzero(log.lines == line):
        return int(step)
    nearest = log.lines[np.abs(log.lines - line).argmin()]
    raise ValueError(f"row {line} holds no step of the log; the nearest that does is {nearest}")


def _named(sensors: list[str], match: re.Match[str]) -> str:
    return "({})".format(re.sub(r"\d+", lambda number: repr(sensors[int(number[0])]), match[1]))


def _scaled_error(forecasts: Array, observations: Array, rows: Array) -> float:
    """A wild reading is clipped, or it would be all of the variance."""
    low, high = np.quantile(observations, [0.01, 0.99], axis=0)
    room = np.where(high > low, high - low, np.inf)
    forecasts, observations = (
        each.clip(low - room, high + room) for each in (forecasts, observations)
    )
    variances = observations.var(axis=0)
    misses = np.square(forecasts[rows - 1] - observations[rows])
    return float(np.mean(misses / np.where(variances, variances, 1))) if len(rows) else math.nan

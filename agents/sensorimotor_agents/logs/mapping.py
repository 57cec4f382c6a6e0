"""Fits a map to a log, and scores it."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.evaluation.metrics import purity
from sensorimotor_agents.logs.reading import Log, read_log
from sensorimotor_agents.logs.table import Column
from sensorimotor_agents.logs.writing import write_results
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.belief.map import BeliefMap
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
    if out is not None and Path(out, "nodes.csv").resolve() == Path(path).resolve():
        raise ValueError(f"the results would overwrite {path}; choose another folder")
    log = read_log(path, action, sensors=sensors, episode=episode, state=state)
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
    error = _scaled_error(learner.forecast(*stream), log.observations, scored)
    baseline = _scaled_error(log.observations, log.observations, scored)
    learner.partial_fit(log.observations[cut:], log.actions[cut:-1], log.episode_starts[cut:])
    nodes = learner.predict(*stream)
    if out is not None:
        write_results(learner, log, nodes, Path(out))
    pure = None if log.states is None else purity(nodes, log.states)
    return MappedLog(learner, log, nodes, error, baseline, pure)


def _scaled_error(forecasts: Array, observations: Array, rows: Array) -> float:
    variances = observations.var(axis=0)
    misses = np.square(forecasts[rows - 1] - observations[rows])
    return float(np.mean(misses / np.where(variances, variances, 1)))

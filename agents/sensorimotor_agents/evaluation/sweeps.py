"""The papers' sweeps, for any learners."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import pandas as pd
from gymnasium.envs.registration import EnvSpec

from sensorimotor_agents.evaluation.methods import Method, Methods, as_methods
from sensorimotor_agents.evaluation.runner import Runner, Trial
from sensorimotor_agents.evaluation.trials import Task, curiosity_trial, map_trial
from sensorimotor_gym import ENV_IDS
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.maze.builtin import LAYOUTS
from sensorimotor_gym.maze.reading import read_layout

VARIANCES = tuple(sixths / 6 for sixths in range(9))

TASKS = tuple(
    Task(env_id, {setting: value, "continuous": True})
    for env_id, setting, values in [
        ("ColorVision-v0", "speed", (1, 4)),
        ("Bluebot-v0", "speed", (1, 4)),
        ("JumpingRobot-v0", "period", (3, 5)),
        ("OverheatingToy-v0", "cooling_rate", (1, 2)),
    ]
    for value in values
)


def sweep_maps(
    methods: Methods,
    *,
    layout: Any = "maze15",
    legend: Mapping[Any, str] | None = None,
    cell_size: float | None = None,
    variances: Sequence[float] = VARIANCES,
    train_variance: float | None = None,
    seeds: Iterable[int] = range(10),
    steps: int = 20_000,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """Scores maps on a new walk at each noise level, beside the Bayes filter.

    Args:
        methods: Classes, or partials of them; in a dict, under their labels. A map needs
            `fit(observations, actions)`, `predict(observations, actions)` and `to_networkx()`.
        layout: The maze.
        legend: What its marks mean, as in `CustomMaze-v0`.
        cell_size: The pixels across a cell of its picture.
        variances: The noise levels, each on 20% of readings.
        train_variance: If given, each map is fitted once at this level and tested at all.
        seeds: One trial is run for each.
        steps: The length of each walk.
        runner: Where to run. By default, on all cores.

    Returns:
        A row for each method, noise level and seed.
    """
    found = as_methods(methods)
    seeds = _check_seeds(seeds)
    if legend or cell_size is not None:
        layout = read_layout(layout, legend=legend, cell_size=cell_size, wants_ends=False)
    trials = map_trials(found, layout, variances, train_variance, steps, seeds)
    keep = all(method.is_ours for method in found) and isinstance(layout, str) and layout in LAYOUTS
    return (runner or Runner()).run(trials, "Maps", keep)["scores"]


def map_trials(
    methods: Sequence[Method],
    layout: Any,
    variances: Sequence[float],
    train_variance: float | None,
    steps: int,
    seeds: Sequence[int],
) -> list[Trial]:
    """Returns the trials of `sweep_maps`."""
    levels = [float(variance) for variance in variances]
    plans = [(v, [v]) for v in levels] if train_variance is None else [(train_variance, levels)]
    return [partial(map_trial, methods, layout, *plan, steps, s) for plan in plans for s in seeds]


def sweep_curiosity(
    methods: Methods,
    *,
    tasks: Sequence[tuple[str, dict[str, Any]] | Task] = TASKS,
    seeds: Iterable[int] = range(10),
    steps: int = 20_000,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """Trains agents on each task, and scores them frozen, on random actions.

    Args:
        methods: Classes, or partials of them; in a dict, under their labels. An agent is made from
            an env, and needs `learn(steps)` and `forecast(observations, actions)`.
        tasks: Pairs of an id and its settings. By default the paper's eight.
        seeds: One trial is run for each.
        steps: The length of training.
        runner: Where to run. By default, on all cores.

    Returns:
        A row for each method, task and seed.
    """
    found = as_methods(methods)
    seeds = _check_seeds(seeds)
    worlds = [Task(env_id, settings, _spec_of(env_id)) for env_id, settings, *_ in tasks]
    trials = [partial(curiosity_trial, found, task, steps, s) for task in worlds for s in seeds]
    keep = all(method.is_ours for method in found)
    keep &= all(task.env_id in ENV_IDS and "layout" not in task.settings for task in worlds)
    return (runner or Runner()).run(trials, "Curiosity", keep)["scores"]


def _spec_of(env_id: str) -> EnvSpec | None:
    """Returns an id's entry in this process's registry, unless every process has that."""
    versions = [
        spec for spec in gym.registry.values() if env_id in (spec.id, spec.id.rpartition("-v")[0])
    ]
    return (
        None
        if env_id in ENV_IDS
        else max(versions, key=lambda spec: spec.version or 0, default=None)
    )


def _check_seeds(seeds: Iterable[int]) -> list[int]:
    checked = [check_integer("a seed", seed) for seed in seeds]
    if not checked:
        raise ValueError("a sweep needs at least one seed, got none")
    return checked

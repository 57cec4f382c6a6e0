"""The experiments of both papers: who is compared, and on what."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.curiosity.regions import GasRegions
from sensorimotor_agents.curiosity.variants import FixWinCBIM, MemoryCBIM, MonoCBIM
from sensorimotor_agents.evaluation.labels import BAYES, CONTROL, FLOOR_WINDOWS, PRESETS
from sensorimotor_agents.evaluation.methods import Method
from sensorimotor_agents.evaluation.runner import Runner
from sensorimotor_agents.evaluation.sweeps import TASKS, map_trials
from sensorimotor_agents.evaluation.trials import (
    Task,
    curiosity_trial,
    limits_trial,
    map_trial,
    regions_trial,
)
from sensorimotor_agents.maps.belief.map import BeliefMap
from sensorimotor_agents.maps.growing.base import GrowingMap

type Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Plan:
    """How much to run.

    Attributes:
        seeds: One trial of each experiment is run for each.
        steps: The length of a walk, and of an agent's training.
        variances: The noise levels.
        tuned: The tuned settings of each of the paper's maps.
    """

    seeds: tuple[int, ...]
    steps: int
    variances: tuple[float, ...]
    tuned: dict[type[GrowingMap], dict[str, Any]]

    @property
    def maps(self) -> list[Method]:
        """The maps compared. The label of one of the paper's ends in its preset."""
        return [
            Method(f"{kind.__name__}, {preset}", kind, kind.table_i_settings() | changes)
            for kind, tuned in self.tuned.items()
            for preset, changes in zip(PRESETS, [{}, tuned], strict=True)
        ] + [Method("BeliefMap", BeliefMap, {})]


def agents_for(task: Task) -> list[Method]:
    """Returns the agents compared on a task."""

    def windowed(window: int) -> dict[str, Any]:
        if task.env_id != "ColorVision-v0":
            return {"window": window}
        # Windows of 21 actions hardly ever repeat, so regions would grow without end. These
        # thresholds gave the lowest frozen error on seeds 700 and 701.
        return {"window": window, "regions": GasRegions(error_threshold={2: 1.8, 4: 5.5}[window])}

    return [
        Method("CBIM", CBIM, {}),
        Method(f"CBIM{CONTROL}", CBIM, {"random_action_rate": 1.0}),
        Method("window 2", FixWinCBIM, windowed(2)),
        Method("window 4", FixWinCBIM, windowed(4)),
        Method("Elman 4", MonoCBIM, {"context_size": 4}),
        Method("Elman 15", MonoCBIM, {"context_size": 15}),
        Method("MemoryCBIM", MemoryCBIM, {}),
    ]


def _maps(plan: Plan, runner: Runner) -> Tables:
    """Figure 2: the best of five maps of the small maze, with and without noise."""
    trials = [
        partial(map_trial, plan.maps, "maze7", variance, [variance], plan.steps, seed, draw=True)
        for variance in (0.0, 1 / 6)
        for seed in plan.seeds[:5]
    ]
    tables = runner.run(trials, "Figure 2")
    scores = tables["scores"][tables["scores"]["method"] != BAYES]
    ranked = scores.sort_values(["purity", "link_error"], ascending=[False, True])
    best = ranked.drop_duplicates(["label", "variance"])[["label", "variance", "seed"]]
    best = best.sort_values(
        "label", key=lambda labels: labels.map([m.label for m in plan.maps].index)
    )
    return {f"map_{name}": best.merge(tables[name]) for name in ("nodes", "links")}


def _noise(layout: str, name: str, plan: Plan, runner: Runner) -> Tables:
    trials = map_trials(plan.maps, layout, plan.variances, None, plan.steps, plan.seeds)
    return {name: runner.run(trials, f"Noise in {layout}")["scores"]}


def _disambiguation(plan: Plan, runner: Runner) -> Tables:
    trials = map_trials(plan.maps, "maze15", plan.variances, 1 / 3, plan.steps, plan.seeds)
    return {"disambiguation": runner.run(trials, "Disambiguation")["scores"]}


def _curiosity(env_id: str, plan: Plan, runner: Runner) -> Tables:
    tasks = [task for task in TASKS if task.env_id == env_id]
    trials = [partial(limits_trial, task, FLOOR_WINDOWS) for task in tasks] + [
        partial(curiosity_trial, agents_for(task), task, plan.steps, seed)
        for task in tasks
        for seed in plan.seeds
    ]
    if env_id == "ColorVision-v0":
        trials.insert(0, partial(regions_trial, tasks[0], plan.steps, plan.seeds[0]))
    return {f"curiosity_{name}": table for name, table in runner.run(trials, env_id).items()}


EXPERIMENTS: dict[str, dict[str, Callable[[Plan, Runner], Tables]]] = {
    "tmgwr": {
        "maps": _maps,
        "small-maze": partial(_noise, "maze7", "small_maze"),
        "large-maze": partial(_noise, "maze15", "large_maze"),
        "disambiguation": _disambiguation,
    },
    "cbim": {
        "color-vision": partial(_curiosity, "ColorVision-v0"),
        "bluebot": partial(_curiosity, "Bluebot-v0"),
        "jumping": partial(_curiosity, "JumpingRobot-v0"),
        "toy": partial(_curiosity, "OverheatingToy-v0"),
    },
}
"""The experiments of each paper."""

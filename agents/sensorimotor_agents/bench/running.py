"""Scores an agent on the benchmark."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from joblib.externals.loky import get_reusable_executor

from sensorimotor_agents.bench.factory import Factory
from sensorimotor_agents.bench.references import with_scores
from sensorimotor_agents.bench.tasks import VERSION, choose_tasks
from sensorimotor_agents.bench.trial import FULL, QUICK, run_trial
from sensorimotor_agents.core.spreadsheets import write_csv
from sensorimotor_agents.evaluation.runner import Runner
from sensorimotor_gym.checks import check_integer
lazy from sensorimotor_agents.bench.page import write_page

_MEASURES = ["return", "success", "length", "steps", "taken", "seconds", "deterministic"]


def benchmark(
    make_agent: Callable[..., Any],
    tasks: str | Sequence[str] | None = None,
    seeds: Iterable[int] = range(3),
    *,
    quick: bool = False,
    out: str | os.PathLike[str] | None = None,
    name: str | None = None,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """Trains a new agent on each task with each seed, and returns a row of scores for each.

    A score of 0 is random actions, and 1 is a planner that is given the world. Where the agent
    raises an error, as for spaces that it refuses, the score is NaN and `reason` says why.

    Args:
        make_agent: Takes an env, and `seed` if it has such an argument. It returns anything with
            Stable-Baselines3's `learn` and `predict`.
        tasks: Names of tasks or of groups. By default, all.
        seeds: The seeds.
        quick: Whether to use an eighth of each budget, and fewer episodes for each score.
        out: A folder for `scores.csv`, `curves.csv` and `report.html`. Finished trials are kept
            there, so a second call resumes.
        name: What the results call the agent. By default, the name of `make_agent`.
        runner: Where to run. By default, on all cores.
    """
    factory, chosen, effort = (
        Factory(make_agent, name),
        choose_tasks(tasks),
        QUICK if quick else FULL,
    )
    if not isinstance(seeds, Iterable):
        raise TypeError(f"seeds must be a list of them, such as range(3), got {seeds!r}")
    seeds = list(dict.fromkeys(check_integer("a seed", seed, 0, 2**32 - 1) for seed in seeds))
    if not seeds:
        raise ValueError("seeds is empty; pass at least one, as in range(3)")
    runner = runner or Runner()
    if out is not None:
        Path(out).mkdir(parents=True, exist_ok=True)
        runner = dataclasses.replace(runner, store=runner.store or Path(out, "trials"))
    trials = [partial(run_trial, factory, task, seed, effort) for task in chosen for seed in seeds]
    if runner.jobs != 1 and runner.scheduler is None:
        # Workers from an earlier call may still hold the agent's code as it was then.
        get_reusable_executor().shutdown()
    tables = runner.run(trials, factory.name)

    keys = ["task", "seed"]
    curves = with_scores(tables.get("curves", pd.DataFrame(columns=[*keys, *_MEASURES])))
    errors = tables.get("errors", pd.DataFrame(columns=[*keys, "reason"]))
    rows = [(factory.name, task.group, task.name, seed) for task in chosen for seed in seeds]
    scores = pd.DataFrame(rows, columns=["agent", "group", *keys])
    scores = scores.merge(curves.drop_duplicates(keys, keep="last"), "left", keys)
    scores = scores.merge(errors, "left", keys).astype({"score": float, "seed": int})
    scores = scores.assign(reason=scores["reason"].astype("string").fillna(""), version=VERSION)
    scores = scores[["agent", "group", *keys, "score", *_MEASURES, "reason", "version"]]
    if out is not None:
        write_csv(scores, Path(out, "scores.csv"))
        write_csv(curves[[*keys, "score", *_MEASURES]], Path(out, "curves.csv"))
        write_page(Path(out, "report.html"), scores, curves, effort)
    return scores

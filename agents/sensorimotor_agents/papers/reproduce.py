"""Reproduces both papers."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from sensorimotor_agents.core.spreadsheets import write_csv
from sensorimotor_agents.evaluation.runner import Runner, versions
from sensorimotor_agents.evaluation.sweeps import TASKS, VARIANCES
from sensorimotor_agents.evaluation.trials import TEST_SEED_OFFSET
from sensorimotor_agents.papers.claims.cbim import judge_cbim
from sensorimotor_agents.papers.claims.tmgwr import judge_tmgwr
from sensorimotor_agents.papers.protocols import EXPERIMENTS, Plan, Tables, agents_for
from sensorimotor_agents.papers.report import write_report
from sensorimotor_agents.papers.tuning import TUNED, read_tuned
from sensorimotor_gym.checks import check_choice


def reproduce(
    out: str | os.PathLike[str],
    *,
    only: Sequence[str] = (),
    quick: bool = False,
    tuned: str | os.PathLike[str] | None = None,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """Runs the papers' experiments, writes tables, figures and a report, and returns the verdicts.

    Args:
        out: The folder to write to. Finished trials are kept there, so a second call resumes.
        only: Names of papers (`"tmgwr"`, `"cbim"`) or of experiments. By default, everything.
        quick: Whether to run 2 seeds of 2,000 steps at three noise levels, in place of 10 of 20,000
            at nine. That tries the command, and proves nothing.
        tuned: A `tuned.json` from `sensorimotor tune`, in place of the one that ships.
        runner: Where to run. By default, on all cores.
    """
    folder = Path(out)
    chosen = _choose(only)
    settings = read_tuned(tuned or TUNED)
    if quick:
        plan = Plan((0, 1), 2000, (0.0, 1 / 6, 4 / 3), settings)
    else:
        plan = Plan(tuple(range(10)), 20_000, VARIANCES, settings)
    folder.mkdir(parents=True, exist_ok=True)
    tables: Tables = {}
    for experiment in chosen.values():
        for name, table in experiment(plan, runner or Runner(store=folder / "trials")).items():
            tables[name] = pd.concat([tables[name], table]) if name in tables else table
    rows = judge_tmgwr(tables) + judge_cbim(tables)
    claims = pd.DataFrame(rows, columns=None if rows else ["paper", "verdict"])
    for name, table in (tables | {"claims": claims}).items():
        write_csv(table, folder / f"{name}.csv")
    run = {
        "experiments": list(chosen),
        "tables": [f"{name}.csv" for name in tables],
        "seeds": plan.seeds,
        "test_seeds": [seed + TEST_SEED_OFFSET for seed in plan.seeds],
        "steps": plan.steps,
        "variances": plan.variances,
        "maps": {method.label: method.settings for method in plan.maps},
        "agents": {t.name: {m.label: repr(m.settings) for m in agents_for(t)} for t in TASKS},
        "versions": versions(),
    }
    write_report(folder, tables, claims, run)
    return claims


def _choose(only: Sequence[str]) -> dict[str, Callable[[Plan, Runner], Tables]]:
    everything = {name: run for paper in EXPERIMENTS.values() for name, run in paper.items()}
    for name in only:
        check_choice("a paper or experiment", name, [*EXPERIMENTS, *everything])
    wanted = {each for name in only for each in EXPERIMENTS.get(name, [name])}
    return {name: run for name, run in everything.items() if name in wanted or not only}

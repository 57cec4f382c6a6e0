"""Puts an agent's scores beside the shipped ones, on one page."""

import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

from sensorimotor_agents.bench.baselines import BASELINES, FOR_PICTURES, SETTINGS
from sensorimotor_agents.bench.figures import plot_curves, plot_profile
from sensorimotor_agents.bench.references import BASELINE_CURVES, REFERENCES, with_scores
from sensorimotor_agents.bench.tasks import VERSION, Task, choose_tasks
from sensorimotor_agents.bench.trial import FULL, Effort
from sensorimotor_agents.evaluation import pages
from sensorimotor_agents.evaluation.runner import versions
from sensorimotor_agents.papers.claims.verdicts import interval
from sensorimotor_gym.files import replacing

_SCORES = (
    "A score of 0 is the return of random actions. A score of 1 is that of a planner which is "
    "given the world and sees the same readings. An agent that gets stuck scores below 0. Each "
    "figure is a mean over seeds, with its 95% Student's t interval."
)
_QUICK = (
    "This was a quick run, on an eighth of each budget. The shipped agents are compared at that "
    "point of their full runs."
)
_PLANNER = (
    "The planner is exact where it gets as much as an agent that is told the true state, to within "
    "0.002. Elsewhere it is a lower bound on the best return, and that agent's is an upper bound."
)
_BASELINES = (
    "Each learned in one env, under the same rules as your agent. MapAgent has its defaults. PPO, "
    "RecurrentPPO and DQN are Stable-Baselines3's. Their readings are scaled, and these settings "
    "differ from its defaults."
)
_EXACT = 0.002


def write_page(path: Path, scores: pd.DataFrame, curves: pd.DataFrame, effort: Effort) -> None:
    """Writes the report of one agent's scores and curves."""
    name, tasks = scores["agent"].iloc[0], choose_tasks(list(scores["task"].unique()))
    name += " (yours)" * (name in BASELINES)
    agents, shipped = [name, *BASELINES], with_scores(pd.read_csv(BASELINE_CURVES))
    budgets = {task.name: task.steps // effort.divisors[-1] for task in tasks}
    at_the_end = shipped[shipped["steps"] == shipped["task"].map(budgets)]
    own = scores.assign(agent=name)[scores["score"].notna()]
    finals = pd.concat([own, at_the_end], ignore_index=True)
    finals["group"] = finals["task"].map({task.name: task.group for task in tasks})
    # A group's mean is over the same tasks for every agent: those that ran with every seed.
    missing = scores[scores["score"].isna()]
    is_shared = ~finals["task"].isin(missing["task"])
    stands_alone = ~finals["group"].isin(finals["group"][is_shared]) & (finals["agent"] != name)
    shared = finals[is_shared | stands_alone]
    groups = shared.groupby(["agent", "group", "seed"])["score"].mean().reset_index()
    every_curve = pd.concat([curves.assign(agent=name), shipped] if len(curves) else [shipped])

    def cell(agent: str, task: Task) -> str:
        return _in_words(finals.loc[(finals["agent"] == agent) & (finals["task"] == task.name)])

    rows = [[task.group, task.name, *(cell(agent, task) for agent in agents)] for task in tasks]
    reasons = missing.astype(str).groupby(["task", "reason"], sort=False)["seed"].agg(", ".join)
    failures = reasons.reset_index()[["task", "seed", "reason"]].to_numpy().tolist()
    caption = "The mean score in each group" + ", over the tasks that were run" * bool(failures)
    settings = {"settings": SETTINGS, "and for pictures": FOR_PICTURES}
    parts = [
        pages.element("p", _SCORES + f" {_QUICK}" * (effort != FULL)),
        pages.picture(pages.as_png(plot_profile(groups, agents)), f"{caption}."),
        pages.element("h2", "Scores"),
        pages.table(["Group", "Task", *agents], rows),
        *[pages.element("h2", "Not run"), pages.table(["Task", "Seeds", "Reason"], failures)]
        * bool(failures),
        pages.element("h2", "Learning curves"),
        pages.picture(
            pages.as_png(plot_curves(every_curve, tasks, agents)),
            "The score on new episodes, after so many steps of learning.",
        ),
        pages.picture(
            pages.as_png(plot_curves(every_curve, tasks, agents, "seconds")),
            "The same against seconds of learning. The shipped agents were timed on another "
            "machine, so compare these with yours only roughly.",
        ),
        pages.element("h2", "The tasks"),
        pages.element("p", _PLANNER),
        _task_table(tasks, budgets),
        pages.element("h2", "The shipped agents"),
        pages.element("p", _BASELINES),
        pages.folded("Their settings", json.dumps(settings, indent=2)),
        pages.folded("The versions of this run", json.dumps(versions(), indent=2)),
    ]
    with replacing(path) as file:
        file.write(pages.page(f"{name} on the sensorimotor benchmark, version {VERSION}", parts))


def summary(scores: pd.DataFrame) -> str:
    """Returns a line for each task, with its score or the reason why it was not run."""
    lines = []
    for task, rows in scores.groupby("task", sort=False):
        failed = rows[rows["score"].isna()]
        result = _in_words(rows.drop(failed.index))
        if 0 < len(failed) < len(rows):
            result += f"; not run with seed {', '.join(map(str, failed['seed']))}"
        result += "".join(f": {reason}" for reason in failed["reason"][:1])
        lines.append(f"{rows['group'].iloc[0]:<16}{task!s:<16}{result}")
    return "\n".join(lines)


def _in_words(rows: pd.DataFrame) -> str:
    if not len(rows):
        return "not run"
    mean, lower, _ = interval(rows["score"])
    return f"{mean:z.2f}" + (f" ± {mean - lower:.2f}" if len(rows) > 1 else "")


def _task_table(tasks: list[Task], budgets: dict[str, int]) -> str:
    references: Any = pd.read_csv(REFERENCES, index_col="task")
    head = [
        "Task",
        "World",
        "What it asks",
        "Steps",
        "Random return",
        "Planner's return",
        "Which is",
    ]
    rows = []
    for task in tasks:
        random, planner, bound = references.loc[task.name, ["random", "planner", "bound"]]
        kind = "exact" if bound - planner < _EXACT else "a lower bound"
        kind += f"; at most {bound:.3f}" * (kind != "exact" and math.isfinite(bound))
        returns = f"{budgets[task.name]:,}", f"{random:.3f}", f"{planner:.3f}", kind
        rows.append([task.name, task.env_id, task.words, *returns])
    return pages.table(head, rows)

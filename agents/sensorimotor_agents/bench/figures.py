"""The benchmark's profile by group, and its learning curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sensorimotor_agents.bench.baselines import BASELINES
from sensorimotor_agents.bench.tasks import GROUPS, Task
from sensorimotor_agents.papers.claims.verdicts import interval
from sensorimotor_agents.papers.figures.style import add_legend, band, grid, style

_LIMITS, _LEAST_SECONDS = (-0.6, 1.15), 0.01
_OWN = {"color": "#882255", "markerfacecolor": "#882255", "marker": "o", "linestyle": "-"}


def plot_profile(groups: pd.DataFrame, agents: Sequence[str]) -> Figure:
    """Plots each agent's score in each group, from a row for each agent, group and seed."""
    figure, panels = grid(1, 1, 10, 3.4)
    axes, width = panels[0, 0], 0.8 / len(agents)
    for place, agent in enumerate(agents):
        own = groups[groups["agent"] == agent]
        spans = np.array([interval(own.loc[own["group"] == name, "score"]) for name in GROUPS])
        x = np.arange(len(GROUPS)) + (place - (len(agents) - 1) / 2) * width
        axes.bar(x, spans[:, 0], width * 0.9, color=_look(agent)["color"], label=_label(agent))
        axes.vlines(x, spans[:, 1], spans[:, 2], color="black", linewidth=1)
    were_run = set(groups.loc[groups["agent"] == agents[0], "group"])
    labels = [name + "\n(yours was not run)" * (name not in were_run) for name in GROUPS]
    axes.set_xticks(range(len(GROUPS)), labels)
    axes.set(xlim=(-0.5, len(GROUPS) - 0.5), ylabel="score")
    _mark_references(axes)
    return add_legend(figure)


def plot_curves(
    curves: pd.DataFrame, tasks: Sequence[Task], agents: Sequence[str], against: str = "steps"
) -> Figure:
    """Plots each agent's score against its steps or seconds, in a panel for each task."""
    seconds = curves.groupby(["agent", "task", "steps"])["seconds"].transform("mean")
    curves = curves.assign(seconds=seconds.clip(lower=_LEAST_SECONDS))
    columns = min(len(tasks), 4)
    figure, panels = grid(-(-len(tasks) // columns), columns, 2.9, 2.4, sharey=True)
    for axes, task in zip(panels.flat, tasks, strict=False):
        for agent in agents:
            rows = curves[(curves["task"] == task.name) & (curves["agent"] == agent)]
            if len(rows):
                band(axes, rows, against, "score", _label(agent), **_look(agent))
        axes.set(xscale="log", title=f"{task.name} ({task.group})", xlabel=against)
        axes.minorticks_off()
        steps = [task.steps // divisor for divisor in (20, 4, 1)]
        ticks = steps if against == "steps" else [1, 10, 100]
        axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        _mark_references(axes)
    for axes in panels[:, 0]:
        axes.set_ylabel("score")
    for axes in panels.flat[len(tasks) :]:
        axes.set_visible(False)
    return add_legend(figure)


def _look(agent: str) -> dict[str, Any]:
    return style(agent) if agent in BASELINES else _OWN


def _label(agent: str) -> str:
    """Matplotlib leaves a label that begins with an underscore out of the legend."""
    return f" {agent}" if agent.startswith("_") else agent


def _mark_references(axes: Any) -> None:
    for level in (0, 1):
        axes.axhline(level, color="#888888", linewidth=0.8, linestyle=":", zorder=0)
    axes.set_ylim(min(_LIMITS[0], max(axes.get_ylim()[0], -1.2)), _LIMITS[1])

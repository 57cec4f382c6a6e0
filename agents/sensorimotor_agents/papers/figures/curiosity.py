"""The figures of the CBIM paper."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from sensorimotor_agents.evaluation.labels import FLOOR_WINDOWS
from sensorimotor_agents.papers.figures.style import add_legend, band, grid, style

_GUESS: dict[str, Any] = {"color": "black", "linewidth": 1, "label": "random guess"}
_FLOORS = dict(zip(FLOOR_WINDOWS, [":", "-.", (0, (6, 2))], strict=True))


def plot_own_errors(curves: pd.DataFrame, limits: pd.DataFrame) -> Figure:
    """Figures 4, 5, 7 and 8: each agent's own Euclidean error while it learns."""
    figure, panels = _task_grid(curves)
    for axes, task, rows in panels:
        for name, own in rows.groupby("label", sort=False):
            band(axes, own, "step", "error", str(name), markevery=8)
        axes.axhline(limits.set_index("task")["random_distance"][task], **_GUESS)
        axes.set(xlabel="step", ylabel="own error (Euclidean)")
        _log_scale(axes)
    return add_legend(figure)


def plot_forecast_errors(scores: pd.DataFrame, limits: pd.DataFrame | None = None) -> Figure:
    """Plots the result of `sweep_curiosity`: a dot for each seed, and with `limits` the floors."""
    figure, panels = _task_grid(scores)
    for axes, task, rows in panels:
        for place, (name, own) in enumerate(rows.groupby("label", sort=False)):
            spread = place + np.linspace(-0.25, 0.25, len(own))
            look: Any = style(str(name)) | {"linestyle": "", "label": name}
            axes.plot(spread, own["frozen_error"].clip(lower=1e-5), **look)
        if limits is not None:
            lines = limits.set_index("task").loc[task].to_dict()
            axes.axhline(lines["random_guess"], **_GUESS)
            axes.axhline(lines["constant_guess"], color="gray", linewidth=1, label="constant guess")
            for window, dashes in _FLOORS.items():
                look = {"linestyle": dashes, "linewidth": 1, "label": f"floor of window {window}"}
                axes.axhline(lines[f"floor_{window}"], color="#444444", **look)
        axes.set(xticks=[], xlabel="agent", ylabel="frozen squared error")
        _log_scale(axes)
    return add_legend(figure)


def plot_attention(curves: pd.DataFrame) -> Figure:
    """How often each agent looks at blue, or plays with the toy, as it learns."""
    figure, panels = _task_grid(curves)
    for axes, task, rows in panels:
        toy = "Toy" in task
        for name, own in rows.groupby("label", sort=False):
            band(axes, own, "step", "share_1" if toy else "share_2", str(name), markevery=8)
        axes.axhline(1 / 2 if toy else 1 / 3, color="black", linewidth=1, label="chance")
        axes.set(xlabel="step", ylabel=f"share {'interacting' if toy else 'on blue'}")
    return add_legend(figure)


def plot_regions(regions: pd.DataFrame) -> Figure:
    """Figure 1: the regions of colour vision by window size, on their two principal axes."""
    figure, panels = grid(1, regions["label"].nunique(), 3.3, 2.8)
    for axes, (name, own) in zip(panels[0], regions.groupby("label", sort=False), strict=True):
        axes.scatter(own["x"], own["y"], 8, style(str(name))["color"])
        axes.set(title=f"{name}: {len(own)} regions", xlabel="first axis", ylabel="second axis")
    return figure


def _log_scale(axes: Axes) -> None:
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())


def _task_grid(table: pd.DataFrame) -> tuple[Figure, Iterator[tuple[Axes, str, pd.DataFrame]]]:
    """Returns a figure with a panel for each task, the variants of a world above each other."""
    tasks = {str(task): rows for task, rows in table.groupby("task", sort=False)}
    height = 2 if len(tasks) > 2 else 1
    figure, panels = grid(height, -(-len(tasks) // height), 3.4, 2.8)
    for axes in panels.T.flat[len(tasks) :]:
        axes.remove()
    for axes, task in zip(panels.T.flat, tasks, strict=False):
        axes.set_title(task, fontsize=11, parse_math=False)
    return figure, zip(panels.T.flat, tasks, tasks.values(), strict=False)

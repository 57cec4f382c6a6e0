"""One colour for each method, from colour-blind-safe palettes (Okabe and Ito; Tol)."""

import zlib
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sensorimotor_agents.evaluation.labels import BAYES, CONTROL
from sensorimotor_agents.papers.claims.verdicts import interval

_KNOWN = {
    BAYES: ("#000000", ""),
    "GNG": ("#E69F00", "s"),
    "GWR": ("#56B4E9", "^"),
    "TGNG": ("#009E73", "v"),
    "TMGWR": ("#CC79A7", "o"),
    "BeliefMap": ("#0072B2", "D"),
    "CBIM": ("#D55E00", "o"),
    "window 2": ("#44AA99", "s"),
    "window 4": ("#117733", "^"),
    "Elman 4": ("#DDCC77", "v"),
    "Elman 15": ("#999933", "P"),
    "MemoryCBIM": ("#332288", "D"),
    "MapAgent": ("#0072B2", "D"),
    "PPO": ("#E69F00", "s"),
    "RecurrentPPO": ("#009E73", "^"),
    "DQN": ("#56B4E9", "v"),
}
_SPARE = ("#882255", "#661100", "#555555", "#AA4499")


def style(name: str) -> dict[str, Any]:
    """Returns the line style of a method. Its random-action control is the same, dashed."""
    code = zlib.crc32(name.encode())
    color, marker = _KNOWN.get(name.removesuffix(CONTROL), (_SPARE[code % 4], "X*h<>"[code % 5]))
    dashed = name.endswith(CONTROL) or name == BAYES
    return {
        "color": color,
        "marker": marker,
        "markersize": 4,
        "markerfacecolor": "white" if dashed else color,
        "linestyle": "--" if dashed else "-",
        "linewidth": 1.3,
    }


def grid(rows: int, columns: int, width: float, height: float, **shared: Any) -> tuple[Figure, Any]:
    """Returns a figure with a two-dimensional array of axes, each of about that size in inches."""
    size = max(columns * width, 7), rows * height + 0.7
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False, **shared)
    for axes in panels.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def band(axes: Axes, rows: pd.DataFrame, x: str, y: str, name: str, **changes: Any) -> None:
    """Plots the mean over seeds, shading its 95% confidence interval."""
    spans = {at: interval(values) for at, values in rows.groupby(x)[y]}
    places: list[Any] = list(spans)
    mean, lower, upper = zip(*spans.values(), strict=True)
    look = style(name) | changes
    axes.plot(places, mean, label=name, **look)
    if rows["seed"].nunique() > 1:
        axes.fill_between(places, lower, upper, color=look["color"], alpha=0.18, linewidth=0)


def add_legend(figure: Figure) -> Figure:
    """Puts one legend for all panels below them."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    columns = min(len(entries), 6, int(figure.get_figwidth() / 2.2))
    legend = figure.legend(
        entries.values(), entries.keys(), loc="outside lower center", ncols=columns, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure

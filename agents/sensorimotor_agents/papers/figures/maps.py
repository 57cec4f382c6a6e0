"""The figures of the TMGWR paper."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sensorimotor_agents.evaluation.labels import PRESETS
from sensorimotor_agents.papers.figures.style import add_legend, band, grid, style
from sensorimotor_gym.maze.reading import read_layout

_AXIS_LABELS = {
    "purity": "purity",
    "link_error": "sensorimotor-link error",
    "links_found": "share of true links found",
    "nodes": "nodes",
}


def plot_map_scores(scores: pd.DataFrame, metrics: Sequence[str] = tuple(_AXIS_LABELS)) -> Figure:
    """Plots the result of `sweep_maps` against noise, with a row of panels for each preset."""
    panels = _by_preset(scores)
    figure, grid_of = grid(len(panels), len(metrics), 3.3, 2.8, sharex=True, sharey="col")
    levels = sorted(scores["test_variance"].unique())
    levels = levels[:: 1 + len(levels) // 6]
    for row, (preset, rows) in zip(grid_of, panels.items(), strict=True):
        for axes, metric in zip(row, metrics, strict=True):
            for name, own in rows.groupby("label", sort=False):
                band(axes, own, "test_variance", metric, str(name))
            axes.set(ylabel=_AXIS_LABELS[metric], title=preset)
            axes.set_xticks(levels, [_fraction(level) for level in levels])
    for axes in grid_of[-1]:
        axes.set_xlabel("noise variance")
    return add_legend(figure)


def plot_maps(nodes: pd.DataFrame, links: pd.DataFrame) -> Figure:
    """Figure 2: each method's map of the small maze, with its false links marked."""
    floor = read_layout("maze7").floor
    links_of = _by_preset(links)
    cases = [
        (p, v, rows) for p, own in _by_preset(nodes).items() for v, rows in own.groupby("variance")
    ]
    figure, panels = grid(len(cases), cases[0][2]["label"].nunique(), 2.6, 2.7)
    for row, (preset, variance, rows) in zip(panels, cases, strict=True):
        for axes, name in zip(row, cases[0][2]["label"].unique(), strict=True):
            own = rows[rows["label"] == name]
            axes.imshow(floor, cmap="gray", vmin=-4, vmax=1)
            places = own.set_index("node")[["x", "y"]]
            edges = links_of[preset]
            edges = edges[(edges["label"] == name) & (edges["variance"] == variance)]
            for true, color, width in [(False, "#D55E00", 0.6), (True, "#333333", 0.8)]:
                pairs = edges.loc[edges["true"] == true, ["source", "target"]].to_numpy()
                lines = places.loc[pairs.ravel()].to_numpy().reshape(-1, 2, 2)
                look: Any = {"linestyle": "-" if true else "--", "label": f"{true} link".lower()}
                axes.add_collection(
                    LineCollection(list(lines), color=color, linewidth=width, **look)
                )
            axes.scatter(own["x"], own["y"], 12, style(str(name))["color"], zorder=3)
            title = (
                f"{name}: {len(own)} nodes\n{(~edges['true']).sum()} of {len(edges)} links false"
            )
            axes.set_title(title, fontsize=10, parse_math=False)
            axes.set(xticks=[], yticks=[], xlim=(-0.5, 8.5), ylim=(8.5, -0.5), frame_on=False)
        row[0].set_ylabel(f"{preset}, variance {_fraction(variance)}")
    return add_legend(figure)


def _by_preset(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Splits rows by the preset that ends their label. Rows with none join every part."""
    names = rows["label"].str.replace(f", ({'|'.join(PRESETS)})$", "", regex=True)
    presets = {p: rows["label"].str.endswith(f", {p}") for p in PRESETS}
    plain = names == rows["label"]
    rows = rows.assign(label=names)
    return {p: rows[own | plain] for p, own in presets.items() if own.any()} or {"": rows}


def _fraction(value: object) -> str:
    return str(Fraction(str(value)).limit_denominator(100))

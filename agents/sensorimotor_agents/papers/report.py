"""Draws the figures of a reproduction, and puts them with the verdicts on one page."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from sensorimotor_agents.evaluation import pages
from sensorimotor_agents.papers.figures import curiosity, maps
from sensorimotor_agents.papers.protocols import Tables
from sensorimotor_gym.files import replacing

# name: (the tables that it needs, how to draw it, its caption)
FIGURES: dict[str, tuple[list[str], Callable[..., Figure], str]] = {
    "maps": (
        ["map_nodes", "map_links"],
        maps.plot_maps,
        "TMGWR, figure 2: the purest of up to five maps of the 7×7 maze.",
    ),
    "small_maze": (
        ["small_maze"],
        maps.plot_map_scores,
        "TMGWR, figure 3: the 7×7 maze. The Bayes filter's nodes are the true cells.",
    ),
    "large_maze": (["large_maze"], maps.plot_map_scores, "TMGWR, figures 4 and 5: the 15×15 maze."),
    "disambiguation": (
        ["disambiguation"],
        partial(maps.plot_map_scores, metrics=["purity", "links_found"]),
        "TMGWR, figure 6: maps trained at variance 1/3, tested at each level.",
    ),
    "own_error": (
        ["curiosity_curves", "curiosity_limits"],
        curiosity.plot_own_errors,
        "CBIM, figures 4, 5, 7 and 8: each agent's error on the actions that it chose.",
    ),
    "frozen_error": (
        ["curiosity_scores", "curiosity_limits"],
        curiosity.plot_forecast_errors,
        "The same agents, frozen and scored on random actions; one dot a seed.",
    ),
    "regions": (
        ["curiosity_regions"],
        curiosity.plot_regions,
        "CBIM, figure 1: regions by window.",
    ),
    "attention": (["curiosity_curves"], curiosity.plot_attention, "Where attention goes."),
}

METHOD = (
    "Each figure is a mean over seeds, with its 95% Student's t interval. A claim holds if the "
    "whole interval lies in the stated range, fails if none of it does, and is otherwise unclear. "
    "The measures and ranges are our reading of the papers' words. Maps are scored on a new walk. "
    "An agent's own error is that of the last quarter of its training."
)


def write_report(out: Path, tables: Tables, claims: pd.DataFrame, run: dict[str, Any]) -> None:
    """Writes the figures, `verdicts.md` and a self-contained `report.html`."""
    page = [pages.element("p", f"{len(run['seeds'])} seeds of {run['steps']:,} steps. {METHOD}")]
    markdown = []
    for paper, head, rows in _verdict_tables(claims):
        page += [pages.element("h2", paper), pages.table(head, rows, verdicts_from=3)]
        lines = [f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows]]
        markdown += [f"### {paper}", "", *lines, ""]
    page.append(pages.element("h2", "Figures"))
    for name, (needs, draw, caption) in FIGURES.items():
        if all(need in tables for need in needs):
            png = pages.as_png(draw(*(tables[need] for need in needs)))
            _write(out / "figures" / f"{name}.png", png)
            page.append(pages.picture(png, caption))
    record = json.dumps(run, indent=2)
    page.append(pages.folded("Seeds, settings and versions", record))
    _write(out / "run.json", record.encode())
    _write(out / "verdicts.md", "\n".join(markdown).encode())
    _write(out / "report.html", pages.page("Two papers, claim by claim", page))


def _verdict_tables(claims: pd.DataFrame) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    for paper, own in claims.groupby("paper", sort=False):
        rows = []
        for _, views in own.groupby("claim", sort=False):
            first = views.iloc[0]
            words = [first["section"], first["claim"], f"{first['measure']}: {first['true_if']}"]
            rows.append(words + [_cell(view) for _, view in views.iterrows()])
        yield str(paper), ["Section", "Claim", "True if", *own["view"].unique()], rows


def _cell(view: pd.Series[Any]) -> str:
    digits = 0 if abs(view["mean"]) >= 10 else 3
    mean, lower, upper = (f"{view[name]:z.{digits}f}" for name in ("mean", "lower", "upper"))
    return f"{view['verdict']}: {mean} ({lower} to {upper})"


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)

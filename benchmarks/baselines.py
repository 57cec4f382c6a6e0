"""Measures what ships with the benchmark, and draws the agents' curves for the manual."""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from sensorimotor_agents import Runner, benchmark
from sensorimotor_agents.bench.baselines import BASELINES
from sensorimotor_agents.bench.figures import plot_curves
from sensorimotor_agents.bench.references import (
    BASELINE_CURVES,
    REFERENCES,
    measure_references,
    with_scores,
)
from sensorimotor_agents.bench.tasks import TASKS

IMAGES = Path(__file__).parents[1] / "docs" / "images"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="keeps trials, to resume from")
    parts = ["references", *BASELINES]
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    args = parser.parse_args()
    runner = Runner(store=args.out / "trials", progress=True)
    if "references" in args.only:
        trials = [partial(measure_references, task, 4000) for task in TASKS]
        runner.run(trials, "references")["references"].to_csv(REFERENCES, index=False)
    table = pd.read_csv(BASELINE_CURVES)
    for name in [name for name in BASELINES if name in args.only]:
        benchmark(BASELINES[name], out=args.out / name, name=name, runner=runner)
        curves = pd.read_csv(args.out / name / "curves.csv").assign(agent=name)
        table = pd.concat([table[table["agent"] != name], curves[table.columns]], ignore_index=True)
        table.round(4).to_csv(BASELINE_CURVES, index=False)
    for against in ("steps", "seconds"):
        figure = plot_curves(with_scores(table), TASKS, list(BASELINES), against)
        figure.savefig(IMAGES / f"benchmark_{against}.png", dpi=90)

"""Measures what ships with the benchmark: its reference returns, and three agents' results."""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from sensorimotor_agents import Runner, benchmark
from sensorimotor_agents.bench.baselines import BASELINES
from sensorimotor_agents.bench.references import BASELINE_CURVES, REFERENCES, measure_references
from sensorimotor_agents.bench.tasks import TASKS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="keeps trials, to resume from")
    parser.add_argument("--only", choices=["references", "agents"])
    args = parser.parse_args()
    runner = Runner(store=args.out / "trials", progress=True)
    if args.only != "agents":
        trials = [partial(measure_references, task, 4000) for task in TASKS]
        runner.run(trials, "references")["references"].to_csv(REFERENCES, index=False)
    if args.only != "references":
        curves = {}
        for name, make_agent in BASELINES.items():
            benchmark(make_agent, out=args.out / name, name=name, runner=runner)
            curves[name] = pd.read_csv(args.out / name / "curves.csv").drop(
                columns=["score", "taken"]
            )
        table = pd.concat(curves, names=["agent"]).reset_index("agent")
        table.round(4).to_csv(BASELINE_CURVES, index=False)

"""Prints the speed of each interface beside a peer's, as Markdown. Needs the `dev` extra."""

import argparse
import warnings
from functools import partial
from pathlib import Path

import torch

import compiling
import growth
import rates
import waits

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    names = ["worlds", "maps", "agents", "starts", "files", "internals", "growth"]
    parser.add_argument("--only", nargs="*", choices=names, default=names)
    parser.add_argument(
        "--mazes", nargs=2, type=Path, metavar=("SMALL", "LARGE"), help="for the growth table"
    )
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    parts = [rates.worlds, rates.maps, rates.agents, waits.starts, waits.files, compiling.internals]
    for name, part in zip(names, [*parts, partial(growth.growth, args.mazes)], strict=True):
        if name in args.only:
            part()

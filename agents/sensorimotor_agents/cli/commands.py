"""The commands and their options. Each imports what it needs when it runs."""

import itertools
import re
import sys
import warnings
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import typer

from sensorimotor_agents.core.extras import MissingExtraError
lazy import sensorimotor_agents
lazy from sensorimotor_agents.bench.factory import find_factory
lazy from sensorimotor_agents.bench.page import summary
lazy from sensorimotor_agents.bench.running import benchmark
lazy from sensorimotor_agents.cli.demo import run_demo
lazy from sensorimotor_agents.cli.play import run_play
lazy from sensorimotor_agents.cli.settings import as_options, parse_hints, parse_settings
lazy from sensorimotor_agents.cli.show import run_show
lazy from sensorimotor_agents.evaluation.runner import Runner
lazy from sensorimotor_agents.papers.reproduce import reproduce as run_reproduction
lazy from sensorimotor_agents.papers.tuning import tune as run_tuning
lazy from sensorimotor_gym.checks import check_choice
lazy from sensorimotor_gym.maze.reading import read_layout

app = typer.Typer(
    help="Mazes and robots for Gymnasium, with agents that learn maps and act from curiosity.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

# Typer's base class of mistakes, whose name and home differ between its versions.
_USAGE_ERROR: Any = next(kind for kind in typer.BadParameter.__mro__ if kind.__base__ is Exception)

Seed = Annotated[int, typer.Option(min=0, help="Seeds the worlds and the learners.")]
Layout = Annotated[Path | None, typer.Option(help="A file with a maze of your own.")]
Legend = Annotated[
    list[str] | None,
    typer.Option(metavar="MARK=MEANING", help="Such as w=wall,_=floor,a=start,b=goal."),
]
CellSize = Annotated[
    float | None, typer.Option(metavar="PIXELS", help="From one cell of a picture to the next.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Jobs = Annotated[int, typer.Option(help="Local processes; -1 is one for each core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run trials on this Dask cluster.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="A setting of the world or the map; may be repeated."
    ),
]


def _print_version(asked: bool) -> None:
    if asked:
        print(metadata.version("sensorimotor-gym"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Holds the options that belong to no command."""


@app.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write GIFs here, and open no window.")
    ] = None,
    layout: Layout = None,
    legend: Legend = None,
    cell_size: CellSize = None,
    seed: Seed = 0,
) -> None:
    """Watch a map of a noisy maze grow, then a curious robot learn."""
    run_demo(out, read_layout(layout or "maze15", **parse_hints(legend, cell_size)), seed)


@app.command()
def play(
    env_id: Annotated[str, typer.Argument(metavar="ID", help="Such as Maze15-noisy-v0.")],
    layout: Layout = None,
    legend: Legend = None,
    cell_size: CellSize = None,
    settings: Settings = None,
    seed: Seed = 0,
) -> None:
    """Play a world from the keyboard."""
    given = ({"layout": str(layout)} if layout else {}) | parse_hints(legend, cell_size)
    run_play(env_id, [*(settings or []), *(f"{k}={v!r}" for k, v in given.items())], seed)


@app.command()
def show(
    file: Annotated[Path, typer.Argument(help="A maze, as text, a table or a picture.")],
    legend: Legend = None,
    cell_size: CellSize = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Also draw it as a picture.")
    ] = None,
) -> None:
    """Draw a maze as it was understood, with its size, its ends and its shortest path."""
    if out and out.resolve() == file.resolve():
        raise ValueError(f"the picture would overwrite {file}; choose another name")
    run_show(read_layout(file, **parse_hints(legend, cell_size)), out)


@app.command()
def reproduce(
    out: Out,
    paper: Annotated[str | None, typer.Option(help="tmgwr or cbim; by default both.")] = None,
    experiment: Annotated[
        list[str] | None,
        typer.Option(
            help="maps, small-maze, large-maze, disambiguation, color-vision, bluebot, jumping or "
            "toy; may be repeated."
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Few seeds and short runs.")] = False,
    tuned: Annotated[Path | None, typer.Option(help="A tuned.json from `tune`.")] = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Check the claims of both papers, and write a report. Run it again to resume."""
    runner = Runner(jobs=jobs, scheduler=scheduler, store=out / "trials", progress=True)
    if paper and experiment:
        raise ValueError("give either --paper or --experiment")
    only = [paper] if paper else experiment or []
    counts = run_reproduction(out, only=only, quick=quick, tuned=tuned, runner=runner)[
        "verdict"
    ].value_counts()
    verdicts = ", ".join(f"{name} {count}" for name, count in counts.items()) or "none"
    caveat = " (--quick proves nothing)" if quick else ""
    print(f"Verdicts: {verdicts}{caveat}. Wrote {out / 'report.html'}")


@app.command()
def tune(
    out: Out,
    trials: Annotated[int, typer.Option(min=1, help="The budget of each algorithm.")] = 150,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Tune GNG, GWR, TGNG and TMGWR for purity, as the paper did."""
    runner = Runner(jobs=jobs, scheduler=scheduler, store=out / "trials", progress=True)
    run_tuning(out, trials, runner=runner)
    print(f"Wrote {out / 'tuned.json'}; pass it to `sensorimotor reproduce --tuned`")


@app.command()
def bench(
    agent: Annotated[
        str,
        typer.Argument(
            metavar="MODULE:NAME", help="What makes your agent, as sensorimotor_agents:MapAgent."
        ),
    ],
    out: Out,
    quick: Annotated[bool, typer.Option("--quick", help="An eighth of each budget.")] = False,
    task: Annotated[
        list[str] | None, typer.Option(help="A task or a group; may be repeated. By default all.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="The number of seeds.")] = 3,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Score an agent on the benchmark, and write a report. Run it again to resume."""
    runner = Runner(jobs=jobs, scheduler=scheduler, progress=True)
    scores = benchmark(
        find_factory(agent), task or None, range(seeds), quick=quick, out=out, runner=runner
    )
    print(f"{summary(scores)}\nWrote {out / 'scores.csv'} and {out / 'report.html'}")
    if scores["score"].isna().all():
        raise ValueError(f"{agent} ran no task")


@app.command("map")
def map_command(
    log: Annotated[Path, typer.Argument(help="A table with a row for each step.")],
    out: Out,
    action: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="The commands' columns, by name or number from 1."),
    ] = None,
    sensors: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="By default, all other columns but times and text."),
    ] = None,
    episode: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Changes at a break.")
    ] = None,
    state: Annotated[str | None, typer.Option(metavar="COLUMN", help="The true state.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The time, where that cannot be seen.")
    ] = None,
    plot: Annotated[str | None, typer.Option(metavar="X,Y", help="The picture's axes.")] = None,
    route: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Print the commands from one line's place to another's."),
    ] = None,
    method: Annotated[str, typer.Option(help="BeliefMap, TMGWR, TGNG, GNG or GWR.")] = "BeliefMap",
    settings: Settings = None,
) -> None:
    """Fit a map to a robot's log."""
    maps = ["BeliefMap", "TMGWR", "TGNG", "GNG", "GWR"]
    kind = getattr(sensorimotor_agents, check_choice("--method", method, maps))
    ends = re.fullmatch(r" *(\d+) *, *(\d+) *", route or "")
    if route is not None and not (ends and action):
        raise ValueError(f"--route needs --action, and two line numbers as in 2,150; got {route!r}")
    columns: Any = {
        "sensors": sensors,
        "episode": episode,
        "state": state,
        "time": time,
        "plot": plot,
    }
    learner = kind(**parse_settings(settings or [], kind))
    warnings.filterwarnings("ignore", "left out .* as a time")  # The report says so.
    result = sensorimotor_agents.map_log(log, action, out, learner=learner, **columns)
    print(f"{result.report()}\nWrote map.npz, map.graphml, nodes.csv and map.png to {out}")
    if ends:
        commands = result.route(int(ends[1]), int(ends[2]))
        print(f"\nThe route from row {ends[1]} to row {ends[2]} follows {len(commands):,} links.")
        print("Each command is held until the node changes.")
        for name, run in itertools.groupby(commands):
            print(f"  {name}" + f" ({(count := len([*run]))} times)" * (count > 1))


def main() -> None:
    """Runs the command line. A user's mistake gets one line, and no traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        code = app(standalone_mode=False)
    except _USAGE_ERROR as error:
        text = error.format_message()
        sys.exit(text if text.startswith("Usage") else f"error: {text}")
    except typer.Abort:
        sys.exit(130)
    except (ValueError, OSError, MissingExtraError) as error:
        sys.exit(f"error: {as_options(' '.join(str(error).split()))}")
    sys.exit(code)

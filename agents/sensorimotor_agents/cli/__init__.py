"""The `sensorimotor` command. Each command imports what it needs when it runs."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Mazes and robots for Gymnasium, with agents that learn maps and act from curiosity.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Seed = Annotated[int, typer.Option(min=0, help="Seeds the worlds and the learners.")]
Layout = Annotated[Path | None, typer.Option(help="A file with a maze of your own.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting of the world; may be repeated."),
]


@app.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write GIFs here, and open no window.")
    ] = None,
    layout: Layout = None,
    seed: Seed = 0,
) -> None:
    """Watch a map of a noisy maze grow, then a curious robot learn."""
    from sensorimotor_agents.cli.demo import run_demo

    run_demo(out, layout, seed)


@app.command()
def play(
    env_id: Annotated[str, typer.Argument(metavar="ID", help="Such as Maze15-noisy-v0.")],
    layout: Layout = None,
    settings: Settings = None,
    seed: Seed = 0,
) -> None:
    """Play a world from the keyboard."""
    from sensorimotor_agents.cli.play import run_play

    run_play(env_id, layout, settings or [], seed)


def main() -> None:
    """Runs the command line. A user's mistake gets one line, and no traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        code = app(standalone_mode=False)
    except typer.TyperException as error:
        text = error.format_message()
        sys.exit(text if text.startswith("Usage") else f"error: {text}")
    except typer.Abort:
        sys.exit(130)
    except (ValueError, OSError) as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
    sys.exit(code)

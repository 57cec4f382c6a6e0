"""Turns options into Python's settings, and back."""

import ast
import re
import shlex
from collections.abc import Callable
from typing import Any

from sensorimotor_gym.checks import check_choice
from sensorimotor_gym.settings import keywords_of


def parse_settings(pairs: list[str], target: Callable[..., Any]) -> dict[str, Any]:
    """Returns keyword arguments for `target`. A value is a Python literal, or else text."""
    names = [name for name in keywords_of(target) if name != "render_mode"]
    settings = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, got {pair!r}")
        check_choice("the name of a setting", name, names)
        try:
            settings[name] = ast.literal_eval(text)
        except ValueError, SyntaxError:
            settings[name] = text
    return settings


def parse_hints(legend: list[str] | None, cell_size: float | None) -> dict[str, Any]:
    """Returns those settings of a maze's reader that were given."""
    marks: dict[str, str] = {}
    for text in legend or []:
        pairs = re.findall(r"(.+?)=(\w+)(?:, ?(?!=)|,|$)", text)
        if not pairs or not text.endswith(pairs[-1][1]):
            raise ValueError(f"--legend takes MARK=MEANING, as in w=wall,b=goal; got {text!r}")
        marks.update(pairs)
    return ({"legend": marks} if marks else {}) | (
        {} if cell_size is None else {"cell_size": cell_size}
    )


def as_options(message: str) -> str:
    """Returns an error whose advice on a reader is in the command line's words."""
    return re.sub(
        r"""legend=\{["']?(.+?)["']?: ["'](\w+)["']\}""",
        lambda match: f"--legend {shlex.quote('='.join(match.groups()))}",
        message.replace("cell_size=", "--cell-size").replace("pass time=", "pass --time "),
    )

"""Reads `--set NAME=VALUE` options."""

import ast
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

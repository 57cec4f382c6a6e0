"""Checks of settings, whose errors name the value and what is allowed."""

import math
from collections.abc import Sequence
from numbers import Integral, Real


def is_ours(module: str) -> bool:
    """Says whether a module is this project's, and not a user's."""
    return module.startswith(("sensorimotor_gym.", "sensorimotor_agents."))


def _span(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"


def check_number(name: str, value: object, low: float = 0, high: float = math.inf) -> float:
    """Returns `value` as a float if it is finite and within `[low, high]`."""
    if isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high:
        return float(value)
    raise ValueError(f"{name} must be a finite number {_span(low, high)}, got {value!r}")


def check_positive(name: str, value: object) -> float:
    """Returns `value` as a float if it is finite and above zero."""
    if isinstance(value, Real) and 0 < float(value) < math.inf:
        return float(value)
    raise ValueError(f"{name} must be a finite number above 0, got {value!r}")


def check_integer(name: str, value: object, low: int = 0, high: float = math.inf) -> int:
    """Returns `value` as an int if it is a whole number within `[low, high]`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise ValueError(f"{name} must be an integer {_span(low, high)}, got {value!r}")


def check_choice[T](name: str, value: T, choices: Sequence[T]) -> T:
    """Returns `value` if it is one of `choices`."""
    if value in choices:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")

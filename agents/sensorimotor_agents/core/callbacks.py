"""Calls a user's function after each step of `learn`."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np


def as_callback(callback: Any, agent: Any, total_timesteps: int) -> Callable[[], bool]:
    """Returns a function that calls `callback`, and says whether learning is to go on.

    As in Stable-Baselines3, a callback takes `locals` and `globals`, and finds the agent in
    `locals["self"]`. One that needs a single argument is given the agent, and one that needs
    none nothing.
    """
    if not callable(callback):
        hint = "; for a progress bar, pass progress_bar=True" * isinstance(callback, bool)
        raise TypeError(f"callback must be a plain function, got {callback!r:.80}{hint}")
    variables = {"self": agent, "total_timesteps": total_timesteps}
    forms: list[tuple[Any, ...]] = [(), (agent,), (variables, {})]
    if (count := _count_arguments(callback)) >= len(forms):
        raise TypeError("callback must take (locals, globals), the agent alone, or nothing")

    def goes_on() -> bool:
        result = callback(*forms[count])
        return result is not False and result is not np.False_

    return goes_on


def _count_arguments(function: Callable[..., Any]) -> int:
    """Returns how many a function needs, or two if it takes any number."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return 2
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return 2
    return sum(each.default is each.empty and each.kind < each.KEYWORD_ONLY for each in parameters)

"""Calls a user's function after each step of `learn`."""

import inspect
from collections.abc import Callable
from typing import Any


def as_callback(callback: Any, agent: Any, total_timesteps: int) -> Callable[[], bool]:
    """Returns a function that calls `callback`, and says whether learning is to go on.

    As in Stable-Baselines3, a callback takes `locals` and `globals`, and finds the agent in
    `locals["self"]`. One with a single parameter is given the agent, and one with none nothing.
    """
    if not callable(callback):
        hint = "; for a progress bar, pass progress_bar=True" * isinstance(callback, bool)
        raise TypeError(f"callback must be a plain function, got {callback!r:.80}{hint}")
    variables = {"self": agent, "total_timesteps": total_timesteps}
    forms: list[tuple[Any, ...]] = [(variables, {}), (agent,), ()]
    arguments = next((form for form in forms if _accepts(callback, form)), None)
    if arguments is None:
        raise TypeError("callback must take (locals, globals), the agent alone, or nothing")

    def goes_on() -> bool:
        result = callback(*arguments)
        return result is None or bool(result)

    return goes_on


def _accepts(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        pass
    return True

"""Calls a kernel without Numba's type dispatch, which costs more than a learner's whole step."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

import numba

from sensorimotor_gym.compiling.cache import modules_of_tuples
from sensorimotor_gym.compiling.decorators import OPTIONS

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGES = ("sensorimotor_gym.", "sensorimotor_agents.")


class Direct(Generic[F]):
    """A kernel's machine code for the types of its first call.

    Attributes:
        call: Runs it. This checks nothing, so later calls must pass exactly those types.
    """

    def __init__(self, function: F) -> None:
        self._kernel: Any = function
        self.call = function if numba.config.DISABLE_JIT else cast(F, self._first_call)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles by the kernel's name, so that the copy finds the cache too."""
        return _named, (self._kernel.__module__, self._kernel.__name__)

    def _first_call(self, *arguments: Any) -> Any:
        types = tuple(map(numba.typeof, arguments))
        dispatcher = self._kernel
        if not all(module.startswith(_PACKAGES) for module in modules_of_tuples(types)):
            dispatcher = _uncached(dispatcher.py_func)  # A user's own part may change unseen.
        self.call = dispatcher.compile(types)
        return self.call(*arguments)


@functools.cache
def _uncached(function: Callable[..., Any]) -> Any:
    return numba.njit(**OPTIONS)(function)


def _named(module: str, name: str) -> Direct[Any]:
    return Direct(getattr(importlib.import_module(module), name))

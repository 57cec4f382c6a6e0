"""Specialises a kernel to its arguments, and keeps the result.

Machine code trusts its arrays to have the type, layout and writability that it was compiled for.
Both ways to call it here look at every array first, so no caller can get that wrong.
"""

import importlib
import threading
from collections.abc import Callable, Iterator
from operator import is_
from types import FunctionType
from typing import Any

import numba
import numpy as np

from sensorimotor_gym.compiling.backend import backend
from sensorimotor_gym.compiling.cache import CacheEntry

_PACKAGES = ("sensorimotor_gym.", "sensorimotor_agents.")
_COMPILING = threading.RLock()


def is_ours(module: str) -> bool:
    """Says whether a module is this project's, and not a user's."""
    return module.startswith(_PACKAGES)


class Kernel:
    """A function that is compiled for each kind of arguments that it is called with."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self._by_traits: dict[Any, Callable[..., Any]] = {}
        self._by_types: dict[Any, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        """Runs the kernel."""
        return self.specialised(arguments)(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.function.__module__, self.function.__name__)

    def specialised(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        """Returns code that is safe to call with these arguments, and with no others."""
        traits = _traits(arguments)
        if (code := self._by_traits.get(traits)) is None:
            code = self.function if numba.config.DISABLE_JIT else self._compiled(arguments)
            self._by_traits[traits] = code
        return code

    def _compiled(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        types = tuple(map(numba.typeof, arguments))
        with _COMPILING:
            if types not in self._by_types:
                self._by_types[types] = self._build(types, set(_modules_of_tuples(arguments)))
        return self._by_types[types]

    def _build(self, types: Any, modules: set[str]) -> Any:
        function = self.function
        if not all(map(is_ours, {function.__module__, *modules})):  # A user's may change unseen.
            return backend.build_uncached(function, types)
        try:
            entry = CacheEntry(function, modules, (types, backend.target()))
        except OSError:
            return backend.build_uncached(function, types)
        # Numba files code by its function's name, so no other code may share that.
        twin = FunctionType(function.__code__, function.__globals__)
        twin.__qualname__ = entry.name.replace("-", "_")
        cached = entry.read()
        code, content = backend.build(twin, types, cached)
        if content != cached:
            entry.write(content)
        return code


class Direct:
    """Calls a kernel step after step, and checks its arrays only when they are other objects.

    Looking at each array costs more than a learner's whole step. So each stream keeps one of
    these, and passes the same arrays, followed by plain numbers.
    """

    def __init__(self, kernel: Any) -> None:
        self._kernel: Kernel = kernel
        self.release()

    def release(self) -> None:
        """Lets go of the last arrays, which may be large."""
        self._last: tuple[tuple[Any, ...], Any] = (NotImplemented,), None

    def __reduce__(self) -> tuple[Any, ...]:
        return Direct, (self._kernel,)

    def call(self, *arguments: Any) -> Any:
        """Runs the kernel."""
        checked, code = self._last
        if not all(map(is_, checked, arguments)):
            code, checked = self._kernel.specialised(arguments), arguments
            while type(checked[-1]) in (bool, int, float):  # The code converts numbers safely.
                checked = checked[:-1]
            self._last = checked, code
        return code(*arguments)


def _traits(value: Any) -> Any:
    """Returns all that decides a value's Numba type, in a small part of `numba.typeof`'s time."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_traits, value)) if isinstance(value, tuple) else type(value)


def _modules_of_tuples(values: tuple[Any, ...]) -> Iterator[str]:
    """Yields the modules of the named tuples among values. Those hold the tuples' methods."""
    for value in values:
        if isinstance(value, tuple):
            yield from {type(value).__module__} - {"builtins"}
            yield from _modules_of_tuples(value)


def _named(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)

"""Specialises a kernel to its arguments, and keeps the result.

Machine code trusts its arrays to have the type, layout and writability that it was compiled for.
Both ways to call it here look at every array first, so no caller can get that wrong.
"""

import importlib
import threading
import weakref
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import FunctionType
from typing import Any

import numba
import numpy as np

from sensorimotor_gym.checks import is_ours
from sensorimotor_gym.compiling.backend import backend
from sensorimotor_gym.compiling.cache import CacheEntry

_COMPILING = threading.RLock()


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

    Attributes:
        call: Runs the kernel.
    """

    def __init__(self, kernel: Any) -> None:
        self._kernel: Kernel = kernel
        self.release()

    def release(self) -> None:
        """Lets go of the last arrays, which may be large."""
        self.call: Callable[..., Any] = partial(_check_anew, self._kernel, weakref.ref(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Direct, (self._kernel,)


def _check_anew(kernel: Kernel, direct: weakref.ref[Direct], *arguments: Any) -> Any:
    """Runs the kernel, and lets the same arrays through from now on.

    The reference is weak so that a stream's arrays are freed with it.
    """
    code, count = kernel.specialised(arguments), len(arguments)
    while type(arguments[count - 1]) in (bool, int, float):  # The code converts numbers safely.
        count -= 1
    if (owner := direct()) is not None:
        again = partial(_check_anew, kernel, direct)
        owner.call = _guard(count, len(arguments))(code, again, *arguments[:count])
    return code(*arguments)


@cache
def _guard(arrays: int, arguments: int) -> Any:
    """Returns a maker of functions that call `code` with the checked arrays, and else `again`.

    It is written out for each number of arguments, since a loop would slow a step by a tenth.
    """
    given = ", ".join(f"given{n}" for n in range(arguments))
    checked = ", ".join(f"checked{n}" for n in range(arrays))
    same = " and ".join(f"given{n} is checked{n}" for n in range(arrays))
    return eval(
        f"lambda code, again, {checked}: lambda {given}: (code if {same} else again)({given})"
    )


def _traits(values: tuple[Any, ...]) -> Any:
    """Returns all that decides a tuple's Numba type, in a small part of `numba.typeof`'s time."""
    traits: list[Any] = [type(values)]
    for value in values:
        if isinstance(value, np.ndarray):
            traits += value.dtype, value.ndim, value.flags.num
        else:
            traits.append(_traits(value) if isinstance(value, tuple) else type(value))
    return tuple(traits)


def _modules_of_tuples(values: tuple[Any, ...]) -> Iterator[str]:
    """Yields the modules of the named tuples among values. Those hold the tuples' methods."""
    for value in values:
        if isinstance(value, tuple):
            yield from {type(value).__module__} - {"builtins"}
            yield from _modules_of_tuples(value)


def _named(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)

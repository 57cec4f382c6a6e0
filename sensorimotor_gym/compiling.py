"""The project's Numba decorators, with a cache that cannot go stale."""

import contextlib
import functools
import hashlib
import importlib.util
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import IndexDataCacheFile
from numba.extending import overload, register_jitable

from sensorimotor_gym import draws

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_PROJECT_IMPORT = re.compile(rb"^from (sensorimotor_\w+\.[\w.]+) import", re.MULTILINE)

# Without reference counts a kernel cannot allocate, but passing it a tuple of arrays is free.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def kernel(function: F) -> F:
    """Compiles `function` on its first call, and caches it if there is a folder to write to.

    Kernels neither allocate nor check bounds: Python owns the arrays and validates what goes in.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        with contextlib.suppress(RuntimeError):
            compiled.enable_caching()
            cache = compiled._cache
            cache._cache_file = _CacheFiles(cache.cache_path, function)
    return cast(F, compiled)


def subroutine(function: F) -> F:
    """Lets kernels call `function`. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def inline(function: F) -> F:
    """Like `subroutine`, for a function on the hot path: it is compiled into its callers."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def generic(function: Callable[..., T]) -> "functools._SingleDispatchCallable[T]":
    """`functools.singledispatch` that also works in kernels, on classes of named tuples."""
    dispatcher = functools.singledispatch(function)
    choose = overload(dispatcher, jit_options={"forceinline": True, **_OPTIONS}, strict=False)
    choose(lambda part, *_: dispatcher.dispatch(part.instance_class))
    return dispatcher


def specialise(function: F, *arguments: Any) -> F:
    """Returns the machine code of a kernel for the types of `arguments`.

    Calling it skips Numba's type dispatch, which costs more than a learner's whole step. It checks
    nothing, so later calls must pass exactly those types.
    """
    if numba.config.DISABLE_JIT:
        return function
    dispatcher: Any = function
    if not set(_modules_of_tuples(arguments)) <= _imported(function.__module__):
        dispatcher = _uncached(dispatcher.py_func)  # The cache would not see a user's own part.
    return cast(F, dispatcher.compile(tuple(map(numba.typeof, arguments))))


class _CacheFiles:
    """Names each cached kernel after everything that went into it.

    Numba's own files watch the kernel's source file alone, and so miss a change to a callee. They
    also number a kernel's signatures, which processes compiling side by side can mix up.
    """

    def __init__(self, folder: str, function: Callable[..., Any]) -> None:
        self._folder, self._module, self._name = folder, function.__module__, function.__name__

    def load(self, key: Any) -> Any:
        return self._file(key).load(key)

    def save(self, key: Any, data: Any) -> None:
        self._file(key).save(key, data)

    def _file(self, key: Any) -> Any:
        sources = b"".join(map(_source, sorted(_imported(self._module))))
        setup = repr((key, numba.__version__, numba.config.BOUNDSCHECK)).encode()
        digest = hashlib.sha256(sources + setup).hexdigest()[:24]
        return IndexDataCacheFile(self._folder, f"{self._name}-{digest}", digest)


@functools.cache
def _uncached(function: Callable[..., Any]) -> Any:
    return numba.njit(**_OPTIONS)(function)


def _modules_of_tuples(values: tuple[Any, ...]) -> Iterator[str]:
    for value in values:
        if hasattr(value, "_fields"):
            yield type(value).__module__
            yield from _modules_of_tuples(value)


@functools.cache
def _source(module: str) -> bytes:
    spec = importlib.util.find_spec(module)
    assert spec is not None
    assert spec.origin is not None
    return Path(spec.origin).read_bytes()


@functools.cache
def _imported(module: str) -> frozenset[str]:
    """Returns a module with every project module that it imports, however deep."""
    seen = [module, draws.__name__]
    for name in seen:
        seen.extend({found.decode() for found in _PROJECT_IMPORT.findall(_source(name))} - {*seen})
    return frozenset(seen)


for _draw in (draws.bits, draws.uniform, draws.normal):
    inline(_draw)

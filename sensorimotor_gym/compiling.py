"""The project's Numba decorators, with a cache that cannot go stale."""

import contextlib
import functools
import hashlib
import importlib.util
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import IndexDataCacheFile
from numba.extending import overload, register_jitable

from sensorimotor_gym import draws

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_PROJECT_MODULE = re.compile(r"sensorimotor_(gym|agents)\..+")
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


def fused(function: F) -> F:
    """Like `subroutine`, and lets a multiplication and an addition be one instruction."""
    return cast(F, register_jitable(fastmath={"contract"}, **_OPTIONS)(function))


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
    types = tuple(map(numba.typeof, arguments))
    if not all(map(_PROJECT_MODULE.fullmatch, _modules_of_tuples(types))):
        dispatcher = _uncached(dispatcher.py_func)  # A user's own part may change unseen.
    return cast(F, dispatcher.compile(types))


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
        roots = [self._module, *_modules_of_tuples(key[0])]
        sources = b"".join(map(_source, sorted(set().union(*map(_imported, roots)))))
        setup = repr((key, numba.__version__, numba.config.BOUNDSCHECK)).encode()
        digest = hashlib.sha256(sources + setup).hexdigest()[:24]
        return IndexDataCacheFile(self._folder, f"{self._name}-{digest}", digest)


@functools.cache
def _uncached(function: Callable[..., Any]) -> Any:
    return numba.njit(**_OPTIONS)(function)


def _modules_of_tuples(types: Iterable[Any]) -> Iterator[str]:
    """Yields the modules of the named tuples among Numba types. Those hold the tuples' methods."""
    for kind in types:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class.__module__
            yield from _modules_of_tuples(kind.types)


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

"""The project's one Numba decorator, with a cache that cannot go stale."""

import contextlib
import functools
import hashlib
import importlib.util
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from sensorimotor_gym import draws

F = TypeVar("F", bound=Callable[..., Any])

_PROJECT_IMPORT = re.compile(rb"^from (sensorimotor_\w+\.[\w.]+) import", re.MULTILINE)

# Without reference counts a kernel cannot allocate, but passing it a tuple of arrays is free.
OPTIONS = {"error_model": "numpy", "_nrt": False}


@functools.cache
def _source(module: str) -> bytes:
    spec = importlib.util.find_spec(module)
    assert spec is not None
    assert spec.origin is not None
    return Path(spec.origin).read_bytes()


@functools.cache
def _fingerprint(module: str) -> str:
    """Hashes a module's source with that of every project module that it imports, however deep."""
    seen = [module, draws.__name__]
    for name in seen:
        seen.extend({found.decode() for found in _PROJECT_IMPORT.findall(_source(name))} - {*seen})
    return hashlib.sha256(b"".join(map(_source, sorted(seen)))).hexdigest()


def kernel(function: F) -> F:
    """Compiles `function` on its first call, and caches it if there is a folder to write to.

    Kernels neither allocate nor check bounds: Python owns the arrays and validates what goes in.
    """
    compiled = numba.njit(**OPTIONS)(function)
    if numba.config.DISABLE_JIT or numba.config.BOUNDSCHECK:
        return cast(F, compiled)  # Numba would not tell checked code from unchecked in its cache.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        # Numba stamps a cache with the kernel's own file, and would miss a change to a callee.
        index = compiled._cache._cache_file
        index._source_stamp = (index._source_stamp, _fingerprint(function.__module__))
    return cast(F, compiled)


def subroutine(function: F) -> F:
    """Lets kernels call `function`. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(**OPTIONS)(function))


def inline(function: F) -> F:
    """Like `subroutine`, for a function on the hot path: it is compiled into its callers."""
    return cast(F, register_jitable(forceinline=True, **OPTIONS)(function))


def specialise(function: F, *arguments: Any) -> F:
    """Returns the machine code of a kernel for the types of `arguments`.

    Calling it skips Numba's type dispatch, which costs more than a learner's whole step. It checks
    nothing, so later calls must pass exactly those types.
    """
    if numba.config.DISABLE_JIT:
        return function
    return cast(F, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))


for _draw in (draws.bits, draws.uniform, draws.normal):
    inline(_draw)

"""The decorators of kernels, and of the functions that kernels call."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

from sensorimotor_gym.compiling.cache import KernelCache
from sensorimotor_gym.compiling.callees import CalleeCompiler
from sensorimotor_gym.draws import bits, normal, uniform
from sensorimotor_gym.motors import bin_of

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

# Without reference counts a kernel cannot allocate, but passing it a tuple of arrays is free.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CALLEE = OPTIONS | {"pipeline_class": CalleeCompiler}
_INLINE = _CALLEE | {"forceinline": True}


def kernel(function: F) -> F:
    """Compiles `function` on its first call, and caches it if there is a folder to write to.

    Kernels neither allocate nor check bounds: Python owns the arrays and validates what goes in.
    """
    compiled = numba.njit(**OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # Numba's way to say that there is no such folder.
        compiled._cache = KernelCache(function)
    return cast(F, compiled)


def subroutine(function: F) -> F:
    """Lets kernels call `function`. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(**_CALLEE)(function))


def inline(function: F) -> F:
    """Like `subroutine`, for a function on the hot path: it is compiled into its callers."""
    return cast(F, register_jitable(**_INLINE)(function))


def fused(function: F) -> F:
    """Like `subroutine`, and lets a multiplication and an addition be one instruction."""
    return cast(F, register_jitable(fastmath={"contract"}, **_CALLEE)(function))


def regrouped(function: F) -> F:
    """Like `inline`, and lets a long sum be added up in vector instructions."""
    return cast(F, register_jitable(fastmath={"reassoc"}, **_INLINE)(function))


def generic(function: Callable[..., T]) -> "functools._SingleDispatchCallable[T]":
    """`functools.singledispatch` that also works in kernels, on classes of named tuples."""
    dispatcher = functools.singledispatch(function)
    choose = overload(dispatcher, jit_options=_INLINE, strict=False)
    choose(lambda part, *_: dispatcher.dispatch(part.instance_class))
    return dispatcher


# These cannot be decorated where they stand, since a single env uses them without loading Numba.
for _shared in (bits, uniform, normal, bin_of):
    inline(_shared)

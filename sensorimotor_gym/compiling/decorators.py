"""The decorators of kernels, and of the functions that kernels call."""

import functools
from collections.abc import Callable
from typing import Any, cast

from numba.extending import overload, register_jitable

from sensorimotor_gym.checks import is_ours
from sensorimotor_gym.compiling.backend import backend
from sensorimotor_gym.compiling.kernels import Kernel
from sensorimotor_gym.motors import bin_of, number_of
from sensorimotor_gym.rng import bits, normal, uniform

_CALLEE = backend.CALLEE_OPTIONS
_INLINE = _CALLEE | {"forceinline": True}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compiles `function` on its first call, and caches it if there is a folder to write to.

    Kernels neither allocate nor check bounds: Python owns the arrays and validates what goes in.
    """
    return cast(F, Kernel(function))


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """Lets kernels call `function`. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(**_CALLEE)(function))


def inline[F: Callable[..., Any]](function: F) -> F:
    """Like `subroutine`, for a function on the hot path: it is compiled into its callers."""
    return cast(F, register_jitable(**_INLINE)(function))


def regrouped[F: Callable[..., Any]](function: F) -> F:
    """Like `inline`, and lets a long sum be added up in vector instructions."""
    return cast(F, register_jitable(fastmath={"reassoc"}, **_INLINE)(function))


def generic[T](function: Callable[..., T]) -> functools._SingleDispatchCallable[T]:
    """`functools.singledispatch` that also works in kernels, on classes of named tuples.

    What a user registers is compiled with bounds checks, so a slip there is an `IndexError`.
    """
    dispatcher = functools.singledispatch(function)

    def choose(ours: bool, part: Any) -> Any:
        chosen = dispatcher.dispatch(part.instance_class)
        return chosen if is_ours(chosen.__module__) == ours else None

    trusted = overload(dispatcher, jit_options=_INLINE, strict=False)
    checked = overload(dispatcher, jit_options=_INLINE | {"boundscheck": True}, strict=False)
    trusted(lambda part, *_: choose(True, part))
    checked(lambda part, *_: choose(False, part))
    return dispatcher


# These cannot be decorated where they stand, since a single env uses them without loading Numba.
for _shared in (bits, uniform, normal, bin_of, number_of):
    inline(_shared)

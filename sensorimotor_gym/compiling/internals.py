"""Compiles and loads kernels through Numba's internals. docs/speed.md says what each one gains.

`public.py` has the same names, for versions of Numba that this file has not been tested on.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import serialize
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target


class _CalleeCompiler(Compiler):  # type: ignore[misc]
    """Numba's compiler, for a function that can be linked into a kernel but not run by itself.

    Numba optimises every callee and makes machine code of it, and then does so again inside each
    of its callers, all the way up. Only a kernel's own code is ever run, so the rest is left out.
    """

    def define_pipelines(self) -> Any:
        """Returns the usual passes, set to stop short of machine code."""
        state = self.state
        state.library = _UnfinishedLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.targetctx = state.targetctx.subtarget()
        # Numba files a function under its entry point, which may be any built-in that is unique.
        state.targetctx.get_executable = lambda *_: [].clear
        return super().define_pipelines()


class _UnfinishedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


# Without reference counts a kernel cannot allocate, but passing it a tuple of arrays is free.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
CALLEE_OPTIONS = OPTIONS | {"pipeline_class": _CalleeCompiler}

_IN_USE: list[Any] = []
"""What owns the machine code behind each entry point."""


def target() -> Any:
    """Returns what tells this backend's code for this processor from any other's."""
    return cpu_target.target_context.codegen().magic_tuple()


def build(function: Callable[..., Any], types: Any, cached: bytes | None) -> tuple[Any, bytes]:
    """Returns a function's code for these types, and the bytes to pass as `cached` next time.

    The code is the bare entry point, which checks nothing about the arrays that it is given.
    """
    with global_compiler_lock:
        if cached is None:
            result = _compile(function, types)
            cached = serialize.dumps(result._reduce())
        else:
            # Numba's own cache would first wake the whole compiler.
            result = CompileResult._rebuild(cpu_target.target_context, *serialize.loads(cached))
            _IN_USE.append(result)
    return result.entry_point, cached


def build_uncached(function: Callable[..., Any], types: Any) -> Any:
    """Returns a function's code for these types."""
    return _compile(function, types).entry_point


def _compile(function: Callable[..., Any], types: Any) -> Any:
    dispatcher = numba.njit([types], **OPTIONS)(function)
    _IN_USE.append(dispatcher)
    return dispatcher.overloads[types]

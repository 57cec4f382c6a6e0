"""Halves the time to compile a kernel, by finishing each function that it calls only once.

Numba optimises every callee and makes machine code of it, and then does so again inside each of its
callers, all the way up. Only a kernel's own code is ever run, so the rest is left out here.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class CalleeCompiler(Compiler):  # type: ignore[misc]
    """Numba's compiler, for a function that can be linked into a kernel but not run by itself."""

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

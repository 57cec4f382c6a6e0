"""Compiles and loads kernels through Numba's documented interface alone. It is slower."""

import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

OPTIONS: dict[str, Any] = {"error_model": "numpy"}
CALLEE_OPTIONS = OPTIONS


def target() -> Any:
    """Returns what tells this backend's code from any other's. Numba tells processors apart."""
    return "public"


def build(function: Callable[..., Any], types: Any, cached: bytes | None) -> tuple[Any, bytes]:
    """Returns a function's code for these types, and the bytes to pass as `cached` next time.

    Numba's own cache misses a change to a callee, trusts a damaged file, and can be mixed up by
    processes that compile side by side. So it is shown only a private copy of checked files.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (pickle.loads(cached) if cached else {}).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            code = numba.njit([types], cache=True, **OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = usual
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    return code, pickle.dumps(files)


def build_uncached(function: Callable[..., Any], types: Any) -> Any:
    """Returns a function's code for these types."""
    return numba.njit([types], **OPTIONS)(function)

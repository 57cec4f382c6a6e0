"""A cache of compiled kernels that cannot go stale."""

import contextlib
import functools
import hashlib
import pickle
import re
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

from sensorimotor_gym.files import replacing

_PROJECT_IMPORT = re.compile(rb"^from (sensorimotor_\w+\.[\w.]+) import", re.MULTILINE)
_LOADED_AT = time.time()


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Keeps each compiled kernel in one file, named after everything that went into it.

    Numba's own cache watches the kernel's source file alone, and so misses a change to a callee. It
    also numbers a kernel's signatures, which processes that compile side by side can mix up.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Returns the kernel for these types, or None, without waking Numba's whole compiler."""
        with contextlib.suppress(OSError):
            content = self._path(sig, target_context.codegen()).read_bytes()
            return self._impl.rebuild(target_context, pickle.loads(content))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """Stores a kernel if it can, in place of those that older source gave."""
        with contextlib.suppress(OSError):
            path = self._path(sig, data.codegen)
            with replacing(path) as file:
                file.write(numba.core.serialize.dumps(self._impl.reduce(data)))
            for older in set(path.parent.glob(f"{path.stem.rpartition('-')[0]}-*.nbc")) - {path}:
                older.unlink()

    def _path(self, sig: Any, codegen: Any) -> Path:
        function = self._py_func
        modules = _with_imports({function.__module__, *modules_of_tuples(sig)})
        source = b"".join(map(_source, sorted(modules))) + numba.__version__.encode()
        setup = function.__module__, sig, codegen.magic_tuple(), numba.config.BOUNDSCHECK
        variant = _digest(f"{setup} {sys.implementation.cache_tag}".encode())
        return Path(self.cache_path, f"{function.__name__}-{variant}-{_digest(source)}.nbc")


def modules_of_tuples(types: Iterable[Any]) -> Iterator[str]:
    """Yields the modules of the named tuples among Numba types. Those hold the tuples' methods."""
    for kind in types:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class.__module__
            yield from modules_of_tuples(kind.types)


def _with_imports(modules: set[str]) -> list[str]:
    """Returns the modules with every project module that they import from, however deep."""
    seen = list(modules)
    for name in seen:
        seen.extend({found.decode() for found in _PROJECT_IMPORT.findall(_source(name))} - {*seen})
    return seen


@functools.cache
def _source(module: str) -> bytes:
    path = Path(str(sys.modules[module].__file__))
    if path.stat().st_ctime > _LOADED_AT:
        raise OSError(f"{path} was replaced under this process, which may still run the old code")
    return path.read_bytes()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]

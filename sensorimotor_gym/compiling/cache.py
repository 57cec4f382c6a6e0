"""A store of compiled kernels that cannot go stale, and that notices damage."""

import contextlib
import functools
import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numba

from sensorimotor_gym.files import replacing

_PROJECT_IMPORT = re.compile(rb"^from (sensorimotor_\w+\.[\w.]+) import", re.MULTILINE)
_LOADED_AT = time.time()


class CacheEntry:
    """One file, named after everything that went into the kernel, and headed by a checksum.

    Args:
        function: The kernel's function.
        modules: Further modules whose code it may call.
        setup: Whatever else its machine code depends on.

    Attributes:
        name: The name, which no other code has.

    Raises:
        OSError: If the source on disk may not be the code that is running.
    """

    def __init__(self, function: Callable[..., Any], modules: Iterable[str], setup: Any) -> None:
        module = function.__module__
        source = b"".join(map(_source, sorted(_with_imports({module, *modules}))))
        variant = module, setup, numba.config.BOUNDSCHECK, sys.implementation.cache_tag
        self._variant = f"{function.__name__}-{_digest(repr(variant).encode())}"
        self.name = f"{self._variant}-{_digest(source + numba.__version__.encode())}"
        self._paths = [folder / f"{self.name}.nbc" for folder in _folders(module)]

    def read(self) -> bytes | None:
        """Returns what was written, or None if it is missing or damaged."""
        for path in self._paths:
            with contextlib.suppress(OSError):
                checksum, _, content = path.read_bytes().partition(b"\n")
                if checksum == self._checksum(content):
                    return content
        return None

    def write(self, content: bytes) -> None:
        """Stores a kernel in the first folder that allows it, in place of older source's."""
        for path in self._paths:
            with contextlib.suppress(OSError):
                with replacing(path) as file:
                    file.write(self._checksum(content) + b"\n" + content)
                for older in set(path.parent.glob(f"{self._variant}-*.nbc")) - {path}:
                    older.unlink()
                return

    def _checksum(self, content: bytes) -> bytes:
        return _digest(self.name.encode() + content).encode()


def _folders(module: str) -> list[Path]:
    """Returns the folders to try, in order. Each installed copy has its own."""
    package = _path(module).parent
    own = f"{package.name}-{_digest(os.fsencode(package))}"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, own)]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folders = package / "__pycache__", Path(home, "sensorimotor-gym", own)
    return [folder for folder in folders if folder.is_absolute()]


def _with_imports(modules: set[str]) -> list[str]:
    """Returns the modules with every project module that they import from, however deep."""
    seen = list(modules)
    for name in seen:
        seen.extend(_imports(name) - {*seen})
    return seen


@functools.cache
def _imports(module: str) -> frozenset[str]:
    return frozenset(found.decode() for found in _PROJECT_IMPORT.findall(_source(module)))


@functools.cache
def _source(module: str) -> bytes:
    path = _path(module)
    if path.stat().st_ctime > _LOADED_AT:
        raise OSError(f"{path} was replaced under this process, which may still run the old code")
    return path.read_bytes()


def _path(module: str) -> Path:
    return Path(str(sys.modules[module].__file__)).absolute()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]

"""Names the extra that brings a missing library."""

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any


class MissingExtraError(ImportError):
    """A feature needs a library that is not installed."""


@contextlib.contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Makes an import that fails inside say how to install the library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {error.name}; from the project\'s folder, run pip install ".[{extra}]"'
        ) from error


def require(module: str, extra: str) -> Any:
    """Returns a module that an extra brings."""
    with needs_extra(extra):
        return importlib.import_module(module)

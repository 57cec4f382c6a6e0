"""Imports the libraries that only an extra installs."""

import importlib
from typing import Any


class MissingExtraError(ImportError):
    """A feature needs a library that is not installed."""


def require(module: str, extra: str) -> Any:
    """Returns a module, or says which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {error.name}; from the project\'s folder, run pip install ".[{extra}]"'
        ) from error

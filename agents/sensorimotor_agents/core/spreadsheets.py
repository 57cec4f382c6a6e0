"""Writes tables in which users' text stays text."""

import os
import re
from typing import Any

import pandas as pd

from sensorimotor_gym.files import replacing

_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Writes a table so that no spreadsheet takes any of its text for a formula."""
    safe = table.copy()
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    with replacing(path) as file:
        safe.rename(columns=_as_text).to_csv(file, index=False, lineterminator="\n")


def _as_text(value: Any) -> Any:
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky and not _NUMBER.fullmatch(value) else value

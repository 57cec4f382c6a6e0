"""Reads a column of dates or times of day as seconds."""

import contextlib
import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from sensorimotor_agents.logs.cells import Cells
from sensorimotor_gym.arrays import Array

_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}.*|.*\d:\d\d.*")
TIME_OF_DAY = re.compile(r"\d+(:\d\d){1,2}([.,]\d+)?")
_MIXED: dict[str, Any] = {"format": "mixed"}


def are_dates(cells: Cells) -> bool:
    """Says whether most cells are written as dates or times."""
    is_text = cells.values.dtype.kind not in "biuf"
    return is_text and 2 * sum(bool(_DATE.fullmatch(c)) for c in cells.sample) > len(cells.sample)


def seconds_of(cells: Cells) -> Array:
    """Returns seconds. Of day first and month first, it takes the one with the fewest jumps."""
    values: Any = cells.values
    if values.dtype.kind not in "mM":
        values = values.astype(str)
        if "," in "".join(cells.sample):
            values = values.str.replace(r"(?<=\d),(?=\d)", ".", regex=True)
        if " day" in cells.sample[0]:
            values = pd.to_timedelta(values, errors="coerce")
        elif TIME_OF_DAY.fullmatch(cells.sample[0]):
            parts = values.str.split(":", n=2, expand=True).apply(pd.to_numeric, errors="coerce")
            return np.asarray(parts.to_numpy(float) @ 60.0 ** np.arange(parts.shape[1])[::-1])
    readings: list[Array] = []
    for options in ({"format": "ISO8601"}, {"dayfirst": False}, {"dayfirst": True}, _MIXED):
        if readings and options is _MIXED:
            break
        with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
            is_parsed = values.dtype.kind in "mM"
            times = values if is_parsed else pd.to_datetime(values, utc=True, **options)
            readings.append((times - times.min()).dt.total_seconds().to_numpy(float))
            if is_parsed or options.get("format"):
                break
    if not readings:
        is_bad = pd.to_datetime(values, "coerce", utc=True, **_MIXED).isna() & values.notna()
        line = is_bad.idxmax()
        raise ValueError(f"row {line}, {cells.title}: {values[line]!r:.60} is not a time")
    return min(readings, key=lambda seconds: np.nansum(np.abs(np.diff(seconds))))

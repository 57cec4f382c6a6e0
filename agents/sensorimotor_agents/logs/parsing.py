"""Cuts a text file into rows of cells."""

import csv
import io
import itertools
import re
import warnings
from pathlib import Path

import pandas as pd

from sensorimotor_agents.logs.cells import as_text
from sensorimotor_agents.logs.dialect import COMMENT, Dialect, find_dialect
from sensorimotor_gym.files import as_utf8, read_text
from sensorimotor_gym.separators import SEPARATOR_HINT

MAX_BYTES = 2**30
_SAMPLED_LINES, _MOST_CELLS_A_BYTE = 200, 8


def parse(path: Path) -> tuple[Dialect, pd.DataFrame]:
    """Returns a file's form, and its rows that hold values, indexed by their line numbers."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of 1 GiB; pass a part of it, or a DataFrame")
    try:
        with as_utf8(path), path.open(encoding="utf-8-sig") as file:
            lines = [line.removesuffix("\n") for line in itertools.islice(file, _SAMPLED_LINES)]
            dialect = find_dialect(["" if SEPARATOR_HINT.fullmatch(s) else s for s in lines])
            cells = _read_rows(path, dialect, any(f"{dialect.separator} " in s for s in lines))
    except (csv.Error, pd.errors.ParserError) as error:
        fault = str(error).removeprefix("Error tokenizing data. C error: ")
        raise ValueError(f"{path} cannot be read as a table: {fault}") from None
    cells.index += dialect.skipped + 1
    return dialect, cells


def _read_rows(path: Path, dialect: Dialect, is_padded: bool) -> pd.DataFrame:
    """Returns the rows that hold values, indexed by their place among the lines that were read."""
    data = path.read_bytes()
    widest = max(dialect.widest, dialect.width)
    is_wide = widest > _MOST_CELLS_A_BYTE
    if is_wide and widest * data.count(b"\n") > _MOST_CELLS_A_BYTE * max(len(data), 10**6):
        raise csv.Error(f"one row has {widest:,} cells, and the others {dialect.width}")
    rows: Path | io.StringIO = path.absolute()  # pandas reads a file on several cores.
    if b"#" in data and COMMENT.encode() in data:
        rows = io.StringIO(re.sub(f"(?m)^{COMMENT}.*", "", read_text(path)))
    del data
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        cells = pd.read_csv(
            rows,
            sep=dialect.separator,
            decimal="," if dialect.decimal_commas and dialect.separator != "," else ".",
            compression=None,
            skiprows=dialect.skipped,
            header=None,
            names=range(widest),
            dtype=dict.fromkeys(dialect.word_columns, "category"),
            skipinitialspace=is_padded or dialect.separator == " ",  # It takes a third longer.
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=["", "NaN", "nan"],
        )
    is_lone = cells.iloc[:, -1].isna() | (widest == 1)
    if is_lone.any() and (cells[0].dtype.kind not in "iuf" or cells[0].hasnans):
        lone = cells[0][cells.iloc[:, 1:].isna().all(axis=1)]
        return cells.drop([row for row, cell in lone.items() if as_text(cell)[:1] in ("", "#")])
    return cells

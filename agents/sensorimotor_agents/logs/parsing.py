"""Cuts a text file into rows of cells."""

import csv
import io
import re
from pathlib import Path

import pandas as pd

from sensorimotor_agents.logs.cells import as_text
from sensorimotor_agents.logs.dialect import COMMENT, Dialect, find_dialect
from sensorimotor_gym.files import read_text
from sensorimotor_gym.separators import SEPARATOR_HINT

MAX_BYTES = 2**30
_MOST_CELLS_A_CHARACTER = 8


def parse(path: Path) -> tuple[Dialect, pd.DataFrame]:
    """Returns a file's form, and its rows that hold values, indexed by their line numbers."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of 1 GiB; pass a part of it, or a DataFrame")
    text = read_text(path)
    hint = SEPARATOR_HINT.match(text)
    if hint and text.startswith("\n", hint.end()):
        text = text[hint.end() :]
    skipped = 0
    try:
        dialect = find_dialect(text)
        skipped = dialect.skipped
        cells = _read_rows(text, dialect)
    except (csv.Error, pd.errors.ParserError) as error:
        fault = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + skipped), str(error))
        raise ValueError(f"{path} cannot be read as a table: {fault}") from None
    cells.index += dialect.skipped + 1
    return dialect, cells


def _read_rows(text: str, dialect: Dialect) -> pd.DataFrame:
    """Returns the rows that hold values, indexed by their place among the lines that were read."""
    *_, text = text.split("\n", dialect.skipped)
    if "#" in text:
        text = re.sub(f"(?m)^{COMMENT}.*", "", text)
    widest = max(dialect.widest, dialect.width)
    is_ragged = widest > _MOST_CELLS_A_CHARACTER
    if is_ragged and widest * text.count("\n") > _MOST_CELLS_A_CHARACTER * max(len(text), 10**6):
        raise csv.Error(f"one row has {widest:,} cells, and the others {dialect.width}")
    cells = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=dialect.separator,
        decimal="," if dialect.decimal_commas and dialect.separator != "," else ".",
        names=range(widest),
        skipinitialspace=True,
        skip_blank_lines=False,
        keep_default_na=False,
        na_values=["", "NaN", "nan"],
        low_memory=False,
    )
    suspects = cells[cells.iloc[:, min(1, widest - 1)].isna()]
    lone = suspects[0][suspects.iloc[:, 1:].isna().all(axis=1)].map(as_text).astype(str)
    void = lone.index[lone.str[:1].isin(["", "#"])]
    return cells.drop(void) if len(void) else cells

"""Cuts a text file into rows of cells."""

import csv
import io
from pathlib import Path

import pandas as pd

from sensorimotor_agents.logs.cells import as_text
from sensorimotor_agents.logs.dialect import COMMENT, Dialect, find_dialect
from sensorimotor_gym.files import read_text
from sensorimotor_gym.separators import SEPARATOR_HINT

_MOST_CELLS_A_CHARACTER = 8


def parse(path: Path) -> tuple[Dialect, pd.DataFrame]:
    """Returns a file's form, and its rows that hold values, indexed by their line numbers."""
    text = read_text(path)
    hint = SEPARATOR_HINT.match(text)
    if hint and text.startswith("\n", hint.end()):
        text = text[hint.end() :]
    try:
        dialect = find_dialect(text)
        cells = _read_rows(text, dialect)
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{path} cannot be read as a table: {error}") from None
    cells.index += dialect.skipped + 1
    return dialect, cells


def _read_rows(text: str, dialect: Dialect) -> pd.DataFrame:
    """Returns the rows that hold values, indexed by their place among the lines that were read."""
    lines = text.split("\n")[dialect.skipped :]
    lines = ["" if line.startswith(COMMENT) else line for line in lines]
    separator = dialect.separator
    widest = max((line.count(separator) for line in lines), default=0) + 1
    if widest * len(lines) > _MOST_CELLS_A_CHARACTER * max(len(text), 10**6):
        raise csv.Error(f"one row has {widest:,} cells, and the others {dialect.width}")
    cells = pd.read_csv(
        io.StringIO("\n".join(lines)),
        sep=separator,
        names=range(max(widest, dialect.width)),
        skipinitialspace=True,
        skip_blank_lines=False,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    lone = cells[0][cells.iloc[:, 1:].isna().all(axis=1)]
    return cells.drop([row for row, cell in lone.items() if as_text(cell)[:1] in ("", "#")])

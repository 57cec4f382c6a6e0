"""Cuts a text file into rows of cells."""

import codecs
import csv
import io
import itertools
import re
import warnings
from pathlib import Path

import pandas as pd

from sensorimotor_agents.logs.cells import as_text
from sensorimotor_agents.logs.dialect import COMMENT, Dialect, find_dialect
from sensorimotor_gym.files import as_utf8
from sensorimotor_gym.separators import SEPARATOR_HINT

MAX_BYTES = 2**30
_SAMPLED_LINES, _MOST_CELLS_A_BYTE = 200, 8


def parse(path: Path) -> tuple[Dialect, pd.DataFrame]:
    """Returns a file's form, and its rows that hold values, indexed by their line numbers."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of 1 GiB; pass a part of it, or a DataFrame")
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    head, skipped = list(itertools.islice(io.BytesIO(data), _SAMPLED_LINES)), 0
    try:
        with as_utf8(path):
            lines = [line.decode().removesuffix("\n") for line in head]
            dialect = find_dialect(["" if SEPARATOR_HINT.fullmatch(s) else s for s in lines])
            skipped = dialect.skipped
            cells = _read_rows(data, sum(map(len, head[:skipped])), dialect)
    except (csv.Error, pd.errors.ParserError) as error:
        fault = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + skipped), str(error))
        raise ValueError(f"{path} cannot be read as a table: {fault}") from None
    cells.index += skipped + 1
    return dialect, cells


def _read_rows(data: bytes, start: int, dialect: Dialect) -> pd.DataFrame:
    """Returns the rows that hold values, indexed by their place among the lines that were read."""
    if data.find(b"#", start) >= 0:
        data, start = re.sub(f"(?m)^{COMMENT}.*".encode(), b"", data[start:]), 0
    widest = max(dialect.widest, dialect.width)
    is_wide = widest > _MOST_CELLS_A_BYTE
    if is_wide and widest * data.count(b"\n") > _MOST_CELLS_A_BYTE * max(len(data), 10**6):
        raise csv.Error(f"one row has {widest:,} cells, and the others {dialect.width}")
    rows = io.BytesIO(data)
    rows.seek(start)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        cells = pd.read_csv(
            rows,
            sep=dialect.separator,
            decimal="," if dialect.decimal_commas and dialect.separator != "," else ".",
            names=range(widest),
            dtype=dict.fromkeys(dialect.word_columns, "category"),
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=["", "NaN", "nan"],
        )
    is_lone = cells.iloc[:, -1].isna() | (widest == 1)
    if is_lone.any() and (cells[0].dtype.kind not in "iuf" or cells[0].hasnans):
        lone = cells[0][cells.iloc[:, 1:].isna().all(axis=1)]
        return cells.drop([row for row, cell in lone.items() if as_text(cell)[:1] in ("", "#")])
    return cells

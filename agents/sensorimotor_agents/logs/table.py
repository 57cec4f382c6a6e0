"""Reads a table's columns as numbers or labels, and names any cell that will not do."""

import csv
import io
import math
import re
from pathlib import Path
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd

from sensorimotor_agents.logs.dialect import COMMENT, NUMBER, Dialect, find_dialect
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.files import read_text

_THOUSANDS = re.compile(r"[+-]?\d{1,3}(,\d{3})?")

Column: TypeAlias = str | int
"""A column's name, or its number counting from 1."""

_FEWEST_ROWS = 8
_MOST_CELLS_A_CHARACTER = 8


class Table:
    """A text table, without its title, comments and empty rows.

    Attributes:
        names: The header's word for each column or, with no header, its number.
        has_header: Whether the file names its columns.
        lines: The line of the file that each row is on.
    """

    def __init__(self, path: Path) -> None:
        text = re.sub(r'\A"?sep=."?\n', "\n", read_text(path))
        try:
            self._dialect = find_dialect(text)
            self._cells = _parse(text, self._dialect)
        except (csv.Error, pd.errors.ParserError) as error:
            raise ValueError(f"{path} cannot be read as a table: {error}") from None
        *_, header, width, skipped = self._dialect
        self.has_header = bool(header)
        self.lines: Array = self._cells.index.to_numpy() + skipped + 1
        if len(self.lines) + self.has_header < _FEWEST_ROWS or width < 2:
            raise ValueError(
                f"{path} needs at least {_FEWEST_ROWS} rows, each with a sensor and an action"
            )
        beyond = self._cells.iloc[:, width:].notna().to_numpy()
        if beyond.any():
            row, column = np.argwhere(beyond)[0]
            raise ValueError(
                f"row {self.lines[row]} has a value in column {width + column + 1}, "
                f"but the others have {width} columns"
            )
        names = header or [f"column {n + 1}" for n in range(width)]
        self.names = [*names, *[""] * (width - len(names))]

    def find(self, column: Column) -> int:
        """Returns the place of a column, from 0."""
        wanted = str(column).strip()
        count = len(self.names)
        found = [n for n, name in enumerate(self.names) if name == wanted]
        found = found or [n for n, name in enumerate(self.names) if name.lower() == wanted.lower()]
        if len(found) > 1:
            raise ValueError(f"several columns are called {wanted!r}; give its number instead")
        if found and not isinstance(column, int):
            return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= count:
            return int(wanted) - 1
        named = f", or one of {', '.join(map(repr, self.names))}" if self.has_header else ""
        raise ValueError(f"there is no column {column!r}; give a number from 1 to {count}{named}")

    def first_cell(self, column: int) -> str:
        """Returns the cell at the top of a column."""
        return _as_text(self._cells[column].iloc[0])

    def numbers(self, column: int) -> Array:
        """Returns a column as numbers. A file has decimal points or decimal commas, not both."""
        cells, commas = self._cells[column], self._dialect.decimal_commas
        if cells.dtype.kind in "iuf" and np.isfinite(cells).all() and not commas:
            return cells.to_numpy(float)
        codes, spellings = self._spellings(column)
        commas |= any("," in cell for cell in filter(NUMBER.fullmatch, spellings))
        is_ambiguous = self._dialect.separator == "," and all(map(_THOUSANDS.fullmatch, spellings))
        for code, cell in enumerate(spellings):
            if not NUMBER.fullmatch(cell):
                fault = f"{cell!r} is not a number; mend it, or name the sensors without it"
            elif "." in cell and commas:
                fault = f"{cell!r} has a point where other numbers have a comma"
            elif "," in cell and is_ambiguous:
                fault = f"the comma in {cell!r} may mark decimals or thousands"
            else:
                continue
            raise self._bad(codes == code, column, fault)
        values: Array = np.array([cell.replace(",", ".") for cell in spellings], float)[codes]
        return values

    def labels(self, column: int) -> tuple[list[str], Array]:
        """Returns a column's different values, and the number of each row's among them."""
        codes, spellings = self._spellings(column)
        if all(map(NUMBER.fullmatch, spellings)):
            values, codes = np.unique(self.numbers(column), return_inverse=True)
            return [_as_text(value) for value in values.tolist()], codes
        keys = [" ".join(normalize("NFKC", cell).casefold().split()) for cell in spellings]
        _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
        return [" ".join(spellings[first].split()) for first in firsts], merged[codes]

    def _spellings(self, column: int) -> tuple[Array, list[str]]:
        """Returns a column's different cells as text, after each row's number among them."""
        codes, cells = pd.factorize(self._cells[column], use_na_sentinel=False)
        spellings = [_as_text(cell) for cell in cells.tolist()]
        if "" in spellings:
            raise self._bad(codes == spellings.index(""), column, "the value is missing")
        return codes, spellings

    def _bad(self, rows: Array, column: int, fault: str) -> ValueError:
        name = f" ({self.names[column]!r})" if self.has_header else ""
        return ValueError(f"row {self.lines[rows.argmax()]}, column {column + 1}{name}: {fault}")


def _parse(text: str, dialect: Dialect) -> pd.DataFrame:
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
    return cells.drop([row for row, cell in lone.items() if _as_text(cell)[:1] in ("", "#")])


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return str(cell).strip()

"""Reads a table's columns as numbers or labels, and names any cell that will not do."""

import itertools
import re
from dataclasses import dataclass
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np

from sensorimotor_gym.arrays import Array

NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?\d{1,3}(,\d{3})?")

Column: TypeAlias = str | int
"""A column's name, or its number counting from 1."""


@dataclass(frozen=True)
class Table:
    """A file's cells as text.

    Attributes:
        names: The header's word for each column or, with no header, its number.
        columns: The cells of each column.
        lines: The line of the file that each row is on.
        separator: What stood between the cells.
        has_header: Whether the file names its columns.
    """

    names: list[str]
    columns: list[list[str]]
    lines: list[int]
    separator: str
    has_header: bool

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

    def numbers(self, column: int) -> Array:
        """Returns a column as numbers, whose decimal mark may be a point or a comma."""
        cells = self.columns[column]
        if not all(map(NUMBER.fullmatch, cells)):
            cell = next(itertools.filterfalse(NUMBER.fullmatch, cells))
            raise self._bad(column, cell, f"{cell!r} is not a number")
        if "," not in "".join(cells):
            return np.array(cells, float)
        if cell := next((cell for cell in cells if "." in cell), ""):
            raise self._bad(column, cell, f"{cell!r} has a point where others have a comma")
        if self.separator == "," and all(map(_THOUSANDS.fullmatch, cells)):
            cell = next(cell for cell in cells if "," in cell)
            raise self._bad(column, cell, f"the comma in {cell!r} may mark decimals or thousands")
        return np.array([cell.replace(",", ".") for cell in cells], float)

    def labels(self, column: int) -> tuple[list[str], Array]:
        """Returns a column's different values, and the number of each row's among them."""
        cells = self.columns[column]
        spellings = list(dict.fromkeys(cells))
        if "" in spellings:
            raise self._bad(column, "")
        keys: Any
        if all(map(NUMBER.fullmatch, spellings)):
            keys = self.numbers(column)
        else:
            plain = {s: " ".join(normalize("NFKC", s).casefold().split()) for s in spellings}
            keys = [plain[cell] for cell in cells]
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        return [cells[first] for first in firsts], codes

    def _bad(self, column: int, cell: str, fault: str = "") -> ValueError:
        line = self.lines[self.columns[column].index(cell)]
        name = f" ({self.names[column]!r})" if self.has_header else ""
        fault = fault if cell else "the value is missing"
        return ValueError(f"row {line}, column {column + 1}{name}: {fault}")

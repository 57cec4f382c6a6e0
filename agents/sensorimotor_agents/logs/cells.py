"""Reads one column's cells as numbers or labels, and names any cell that will not do."""

import math
import re
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from sensorimotor_agents.logs.dialect import NUMBER, Dialect
from sensorimotor_gym.arrays import Array

_THOUSANDS = re.compile(r"[+-]?\d{1,3}(,\d{3})?")


class Cells:
    """The cells of a column.

    Args:
        cells: Their values, indexed by their line numbers.
        dialect: The form of their table.
        title: How errors refer to the column.
    """

    def __init__(self, cells: pd.Series[Any], dialect: Dialect, title: str) -> None:
        self._cells, self._dialect, self._title = cells, dialect, title

    def first(self) -> str:
        """Returns the cell at the top."""
        return as_text(self._cells.iloc[0])

    def numbers(self) -> Array:
        """Returns them as numbers. A file has decimal points or decimal commas, not both."""
        cells, commas = self._cells, self._dialect.decimal_commas
        if cells.dtype.kind in "iuf" and np.isfinite(cells).all() and not commas:
            return cells.to_numpy(float)
        codes, spellings = self._spellings()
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
            raise self._bad(codes == code, fault)
        values: Array = np.array([cell.replace(",", ".") for cell in spellings], float)[codes]
        return values

    def labels(self) -> tuple[list[str], Array]:
        """Returns the different values, and the number of each row's among them."""
        codes, spellings = self._spellings()
        if all(map(NUMBER.fullmatch, spellings)):
            values, codes = np.unique(self.numbers(), return_inverse=True)
            return [as_text(value) for value in values.tolist()], codes
        keys = [" ".join(normalize("NFKC", cell).casefold().split()) for cell in spellings]
        _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
        return [" ".join(spellings[first].split()) for first in firsts], merged[codes]

    def _spellings(self) -> tuple[Array, list[str]]:
        """Returns the different cells as text, after each row's number among them."""
        codes, cells = pd.factorize(self._cells, use_na_sentinel=False)
        spellings = [as_text(cell) for cell in cells.tolist()]
        if "" in spellings:
            raise self._bad(codes == spellings.index(""), "the value is missing")
        return codes, spellings

    def _bad(self, rows: Array, fault: str) -> ValueError:
        return ValueError(f"row {self._cells.index[int(rows.argmax())]}, {self._title}: {fault}")


def as_text(cell: object) -> str:
    """Returns a cell as it was written, or nearly."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return str(cell).strip()

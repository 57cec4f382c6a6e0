"""Reads one column's cells as numbers or labels, and names any cell that will not do."""

import math
import re
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from sensorimotor_agents.logs.dialect import NUMBER, VALUE_WORDS
from sensorimotor_gym.arrays import Array

_THOUSANDS = re.compile(r"[+-]?\d{1,3}(,\d{3})?")
_MISSING = {word for word, value in VALUE_WORDS.items() if not math.isfinite(value)}
_SAMPLE = 50


class Cells:
    """The cells of a column.

    Args:
        cells: Their values, indexed by their line numbers.
        title: How errors refer to the column.
        separator: What stood between the cells of their table.
        commas: Whether that has decimal commas.
    """

    def __init__(self, cells: pd.Series[Any], title: str, separator: str, commas: bool) -> None:
        self.values, self.title, self._separator, self._commas = cells, title, separator, commas

    @cached_property
    def sample(self) -> list[str]:
        """Some of the cells that are not empty, from all along the column."""
        few = self.values.iloc[:: len(self.values) // _SAMPLE + 1].dropna()
        few = few if len(few) else self.values.dropna().iloc[:_SAMPLE]
        return list(filter(None, map(as_text, few.tolist())))

    @property
    def are_words(self) -> bool:
        """Whether most of them are neither numbers nor missing."""
        if self.values.dtype.kind in "biuf":
            return False
        cells = [cell for cell in self.sample if not math.isnan(VALUE_WORDS.get(cell.lower(), 0))]
        return 2 * sum(not re.search(r"^\W?\d|^(true|false)$", c.lower()) for c in cells) > len(
            cells
        )

    def numbers(self) -> Array:
        """Returns them as numbers, or NaN. A file has decimal points or commas, not both."""
        if self.values.dtype.kind in "biuf":
            return self.values.to_numpy(float, na_value=np.nan)
        codes, spellings = self._spellings
        digits = list(filter(NUMBER.fullmatch, spellings))
        commas = self._commas or any("," in cell for cell in digits)
        is_ambiguous = self._separator == "," and all(map(_THOUSANDS.fullmatch, digits))
        values = [VALUE_WORDS.get(cell.lower()) for cell in spellings]
        for code, cell in enumerate(spellings):
            if values[code] is not None:
                continue
            if not NUMBER.fullmatch(cell):
                fault = f"{cell!r:.60} is not a number; mend it, or name the sensors without it"
            elif "." in cell and commas:
                fault = f"{cell!r} has a point where other numbers have a comma"
            elif "," in cell and is_ambiguous:
                fault = f"the comma in {cell!r} may mark decimals or thousands"
            else:
                values[code] = float(cell.replace(",", "."))
                continue
            line = self.values.index[int((codes == code).argmax())]
            raise ValueError(f"row {line}, {self.title}: {fault}")
        return np.asarray(np.array(values, float)[codes])

    def labels(self) -> tuple[list[str], Array]:
        """Returns the different values, and the number of each row's among them, or -1."""
        if self.are_numbers:
            numbers = self.numbers()
            codes, values = pd.factorize(np.where(np.isfinite(numbers), numbers, np.nan), sort=True)
            return [as_text(value) for value in values.tolist()], codes
        codes, spellings = self._spellings
        keys = [" ".join(normalize("NFKC", cell).casefold().split()) for cell in spellings]
        _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
        # The empty cell is always among the spellings, and sorts first.
        return [" ".join(spellings[first].split()) for first in firsts[1:]], (merged - 1)[codes]

    @cached_property
    def are_numbers(self) -> bool:
        """Whether each of them is a number or missing. True and False are labels here."""
        if self.values.dtype.kind in "biuf":
            return self.values.dtype.kind != "b"
        is_number = (NUMBER.fullmatch(c) or c.lower() in _MISSING for c in self._spellings[1])
        return all(is_number) and any(map(NUMBER.fullmatch, self.sample))

    @cached_property
    def _spellings(self) -> tuple[Array, list[str]]:
        """Each row's number among the different cells, and those as text. The last is empty."""
        codes, cells = pd.factorize(self.values)
        # In a long file pandas may have read some stretches as numbers, and others as text.
        point = "," if self._commas else "."
        words = [
            as_text(c).replace(".", point if isinstance(c, float) else ".") for c in cells.tolist()
        ]
        return np.where(codes < 0, len(words), codes), [*words, ""]


def as_text(cell: object) -> str:
    """Returns a cell as it was written, or nearly."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return str(cell).strip()

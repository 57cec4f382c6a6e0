"""A table's columns, by name or by number."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from sensorimotor_agents.logs.cells import Cells
from sensorimotor_agents.logs.dialect import Dialect
from sensorimotor_agents.logs.parsing import parse
from sensorimotor_gym.arrays import Array

type Column = str | int
"""A column's name, or its number counting from 1."""

type Source = str | os.PathLike[str] | pd.DataFrame

FEWEST_ROWS = 8
_MOST_NAMED = 12


class Table:
    """A text table, without its title, comments and empty rows; or a DataFrame.

    Attributes:
        names: The header's word for each column or, with no header, its number.
        has_header: Whether the file names its columns.
        lines: The line of the file that each row is on, or its place in a DataFrame, from 1.
    """

    def __init__(self, source: Source) -> None:
        if isinstance(source, pd.DataFrame | np.ndarray):
            (dialect, cells), name = _from_frame(pd.DataFrame(source)), "the DataFrame"
        else:
            (dialect, cells), name = parse(Path(source)), str(source)
        header, width = dialect.header, dialect.width
        self.has_header = bool(header)
        self.lines: Array = cells.index.to_numpy()
        if len(self.lines) + self.has_header < FEWEST_ROWS or not width:
            raise ValueError(f"{name} needs at least {FEWEST_ROWS} rows of readings")
        for row, column in np.argwhere(cells.iloc[:, width:].notna().to_numpy())[:1]:
            raise ValueError(
                f"row {self.lines[row]} has a value in column {width + column + 1}, "
                f"but the others have {width} columns"
            )
        names = header or [f"column {n + 1}" for n in range(width)]
        self.names = [*names, *[""] * (width - len(names))]
        self._columns = [
            Cells(
                cells[n],
                f"column {n + 1}" + f" ({name!r})" * self.has_header,
                dialect.separator,
                dialect.decimal_commas,
            )
            for n, name in enumerate(self.names)
        ]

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

    def find_all(self, columns: Column | Sequence[Column]) -> list[int]:
        """Returns the places of one column or several, which a string may part by commas."""
        if isinstance(columns, str) and columns.strip() not in self.names:
            columns = columns.split(",")
        several = (
            columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
        )
        return list(dict.fromkeys(map(self.find, several)))

    def call(self, *places: int) -> str:
        """Returns the names of some columns, for a sentence."""
        is_named = [self.has_header and self.names[n] for n in places]
        words = [
            repr(name) if name else f"column {n + 1}"
            for n, name in zip(places, is_named, strict=True)
        ]
        if len(words) > _MOST_NAMED:
            words[_MOST_NAMED - 1 :] = [f"{len(words) - _MOST_NAMED + 1} more"]
        return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

    def __getitem__(self, place: int) -> Cells:
        return self._columns[place]


def _from_frame(frame: pd.DataFrame) -> tuple[Dialect, pd.DataFrame]:
    """An index that holds times, or has a name, counts as the last columns."""
    if any(frame.index.names) or frame.index.dtype.kind in "mM":
        index = frame.index.to_frame().rename(columns={0: "time"})
        frame = pd.concat([frame.reset_index(drop=True), index.reset_index(drop=True)], axis=1)
    for name, top in frame.iloc[:1].items():
        if len(top) and not pd.api.types.is_scalar(top.iloc[0]):
            raise ValueError(
                f"the cells of column {name!r} hold several values; give each a column"
            )
    header, width = tuple(map(str, frame.columns)), frame.shape[1]
    is_named = not isinstance(frame.columns, pd.RangeIndex)
    cells = frame.set_axis(range(width), axis=1).set_axis(range(1, len(frame) + 1))
    return Dialect("", False, header * is_named, width, width, 0), cells

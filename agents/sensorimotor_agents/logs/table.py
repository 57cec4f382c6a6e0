"""A text table's columns, by name or by number."""

from pathlib import Path

import numpy as np

from sensorimotor_agents.logs.cells import Cells
from sensorimotor_agents.logs.parsing import parse
from sensorimotor_gym.arrays import Array

type Column = str | int
"""A column's name, or its number counting from 1."""

_FEWEST_ROWS = 8


class Table:
    """A text table, without its title, comments and empty rows.

    Attributes:
        names: The header's word for each column or, with no header, its number.
        has_header: Whether the file names its columns.
        lines: The line of the file that each row is on.
    """

    def __init__(self, path: Path) -> None:
        self._dialect, self._cells = parse(path)
        header, width = self._dialect.header, self._dialect.width
        self.has_header = bool(header)
        self.lines: Array = self._cells.index.to_numpy()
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

    def __getitem__(self, place: int) -> Cells:
        name = f" ({self.names[place]!r})" if self.has_header else ""
        return Cells(self._cells[place], self._dialect, f"column {place + 1}{name}")

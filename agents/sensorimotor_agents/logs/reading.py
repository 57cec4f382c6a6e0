"""Reads a table of readings and actions, as people really save one."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.reading import read_text

Column: TypeAlias = str | int
"""A column's name, or its number counting from 1."""

MAX_LOG_ACTIONS = 256
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_CLOCK_NAME = re.compile(
    r"(|t|ts|id|idx|row|no|#|seq|tick|unnamed: \d+|(time|date)(.?(stamp|time|step))?|index|step"
    r"|frame|secs?|seconds|elapsed)([ _(\[]+(s|ms|us|ns|secs?|seconds|id|no|utc)[)\]]?)?"
)
_CLOCK_VALUE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}.*|\d\d?:\d\d.*")


class Log(NamedTuple):
    """A log as arrays.

    Attributes:
        observations: A row for each row of the log, and a column for each sensor.
        actions: The number of each row's action in `action_names`.
        episode_starts: Whether each row begins an episode.
        states: Each row's true state as a number, if the log has one.
        sensor_names: The columns taken as sensors.
        action_names: The actions, as written.
        left_out: The columns that were taken for a time or an index.
        lines: The line of the file that each row is on.
    """

    observations: Array
    actions: Array
    episode_starts: Array
    states: Array | None
    sensor_names: list[str]
    action_names: list[str]
    left_out: list[str]
    lines: list[int]


class Table:
    """A file's cells as text, by column, with any title and empty rows passed over."""

    def __init__(self, path: Path) -> None:
        text = re.sub(r'\A"?sep=."?\n', "\n", read_text(path))
        sample = [line for line in text.split("\n", 200)[:200] if line.strip()]
        # A semicolon or a tab outranks a comma, which may then be a decimal mark.
        marks = [m for m in "\t;,|" if 2 * sum(m in line for line in sample) > len(sample)]
        self.separator = marks[0] if marks else " "
        reader = csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise ValueError(f"{path}, row {reader.line_num}: {error}") from None
        for _, row in rows:
            while row and not row[-1]:
                row.pop()
        rows = [(line, row) for line, row in rows if row]
        rows = [(line, row) for line, row in rows if len(row) > 1 or not row[0].startswith("#")]
        width = Counter(len(row) for _, row in rows).most_common(1)[0][0] if rows else 0
        while (
            rows
            and len(rows[0][1]) < width
            and not _NUMBER.fullmatch(rows[0][1][0])
            and 2 * sum(map(bool, rows[0][1])) <= width + 1
        ):
            rows.pop(0)
        if len(rows) < 8 or width < 2:
            raise ValueError(f"{path} needs at least 8 rows, each with a sensor and an action")
        numeric = [
            n for n in range(width) if _mostly_numbers([row[n : n + 1] for _, row in rows[1:20]])
        ]
        top = [cell for n, cell in enumerate(rows[0][1]) if n in numeric and cell]
        words = sum(
            not _NUMBER.fullmatch(cell) and cell.lower() not in ("nan", "na", "n/a") for cell in top
        )
        header = rows.pop(0)[1] if 2 * words > len(top) else None
        self.has_header, width = header is not None, max(width, len(header or ()))
        self.names = (header or [f"column {n + 1}" for n in range(width)]) + [""] * width
        self.lines = [line for line, _ in rows]
        for line, row in rows:
            if len(row) > width:
                raise ValueError(f"row {line} has {len(row)} values, but the others have {width}")
        self.columns = list(zip(*(row + [""] * (width - len(row)) for _, row in rows), strict=True))

    def find(self, column: Column) -> int:
        """Returns the place of a column, from 0."""
        names, wanted = self.names[: len(self.columns)], str(column).strip()
        found = [n for n, name in enumerate(names) if name == wanted]
        found = found or [n for n, name in enumerate(names) if name.lower() == wanted.lower()]
        if len(found) > 1:
            raise ValueError(f"several columns are called {wanted!r}; give its number instead")
        if found and not isinstance(column, int):
            return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        named = f", or one of {', '.join(map(repr, names))}" if self.has_header else ""
        raise ValueError(
            f"there is no column {column!r}; give a number from 1 to {len(names)}{named}"
        )

    def numbers(self, column: int) -> Array:
        """Returns a column as numbers."""
        cells = self.columns[column]
        commas = any("," in cell for cell in cells)
        for row, cell in enumerate(cells):
            if not _NUMBER.fullmatch(cell):
                raise self._bad(
                    row, column, f"{cell!r} is not a number" if cell else "the value is missing"
                )
            if commas and "." in cell:
                raise self._bad(row, column, f"{cell!r} has a point where others have a comma")
        if (
            commas
            and self.separator == ","
            and all(re.fullmatch(r"[+-]?\d{1,3}(,\d{3})?", c) for c in cells)
        ):
            row = next(n for n, cell in enumerate(cells) if "," in cell)
            raise self._bad(
                row, column, f"the comma in {cells[row]!r} may mark decimals or thousands"
            )
        return np.array([cell.replace(",", ".") for cell in cells], float)

    def labels(self, column: int) -> tuple[list[str], Array]:
        """Returns a column's different values, and the number of each row's among them."""
        cells = self.columns[column]
        if "" in cells:
            raise self._bad(cells.index(""), column, "the value is missing")
        numeric = all(map(_NUMBER.fullmatch, cells))
        keys = (
            self.numbers(column)
            if numeric
            else [" ".join(normalize("NFKC", cell).casefold().split()) for cell in cells]
        )
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        return [cells[first] for first in firsts], codes

    def is_clock(self, column: int, episode_starts: Array) -> bool:
        """Says whether a column is a time or an index, by its name or because it only rises."""
        cells = self.columns[column]
        if _CLOCK_NAME.fullmatch(self.names[column].lower()) and self.names[column] != "T":
            return True
        if _CLOCK_VALUE.fullmatch(cells[0]):
            return True
        rises = np.diff(self.numbers(column))[~episode_starts[1:]]
        return bool(
            len(rises) and (rises >= 0).all() and (rises > 0).mean() > 0.05 + 0.85 * self.has_header
        )

    def _bad(self, row: int, column: int, what: str) -> ValueError:
        name = f" ({self.names[column]!r})" if self.has_header else ""
        return ValueError(f"row {self.lines[row]}, column {column + 1}{name}: {what}")


def _mostly_numbers(cells: list[list[str]]) -> bool:
    return 2 * sum(bool(cell and _NUMBER.fullmatch(cell[0])) for cell in cells) > len(cells)


def read_log(
    path: str | os.PathLike[str],
    action: Column,
    *,
    sensors: Sequence[Column] | None = None,
    episode: Column | None = None,
    state: Column | None = None,
) -> Log:
    """Reads a log. The action in a row was taken after that row's readings.

    Args:
        path: A text table, with or without a header.
        action: The column of actions, which may be words or numbers.
        sensors: The columns of readings. By default all others, but for a time or an index.
        episode: A column whose value changes when a new episode begins.
        state: A column with the true state, for purity.
    """
    table = Table(Path(path))
    acted, episodes, truth = (
        None if c is None else table.find(c) for c in (action, episode, state)
    )
    action_names, actions = table.labels(table.find(action))
    if len(action_names) > min(MAX_LOG_ACTIONS, len(actions) / 2):
        raise ValueError(
            f"column {action!r} has {len(action_names)} different values, too many for actions; "
            "choose another column (the first is 1), or round it"
        )
    numbers = np.zeros(len(actions), int) if episodes is None else table.labels(episodes)[1]
    starts = np.diff(numbers, prepend=-1) != 0
    others = [n for n in range(len(table.columns)) if n not in (acted, episodes, truth)]
    clocks = [] if sensors else [n for n in others if table.is_clock(n, starts)]
    chosen = [table.find(c) for c in sensors] if sensors else [n for n in others if n not in clocks]
    if not chosen or not set(chosen) <= set(others):
        raise ValueError("name the sensors: at least one column, and none that has another role")
    return Log(
        np.column_stack([table.numbers(n) for n in chosen]),
        actions,
        starts,
        None if truth is None else table.labels(truth)[1],
        [table.names[n] for n in chosen],
        action_names,
        [table.names[n] or f"column {n + 1}" for n in clocks],
        table.lines,
    )

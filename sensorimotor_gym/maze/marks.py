"""Turns rows of marks into a layout, naming any that it does not know."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.maze.layout import Layout, check_size


class Legend(NamedTuple):
    """What each mark of a format means, as `#`, `.`, `S` or `G`, and the same in words."""

    meanings: Mapping[Any, str]
    words: str


_ENDS = {"S": "S", "s": "S", "G": "G", "g": "G"}
TEXT = Legend(
    {"#": "#", ".": ".", " ": ".", "\xa0": ".", **_ENDS},
    "'#' (wall), '.' or a space (floor), 'S' (start) and 'G' (goal)",
)
CELLS = Legend(
    {**TEXT.meanings, 1: "#", "1": "#", 0: ".", "0": ".", "": "."},
    "1 or '#' (wall), 0, '.' or a blank (floor), 'S' (start) and 'G' (goal)",
)
MOVING_AI = Legend(
    dict.fromkeys(".GSgs", ".") | dict.fromkeys("@OTWotw", "#"),
    "'.', 'G' and 'S' (floor), and '@', 'O', 'T' and 'W' (wall)",
)


def unknown_mark(mark: Any, line: int, column: int, words: str) -> ValueError:
    """Returns the error for a mark that is not in a format's legend."""
    return ValueError(
        f"unknown mark {mark!r} at line {line}, column {column} of the layout; "
        f"the marks are {words}"
    )


def from_rows(rows: Sequence[Any], legend: Legend, first_line: int = 1) -> Layout:
    """Reads one mark a cell. Short rows end in floor, since editors strip trailing spaces."""
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    marks = np.full((len(rows), width), ".")
    for y, row in enumerate(rows):
        known = [legend.meanings.get(m) if m.__hash__ else None for m in row]
        if None in known:
            x = known.index(None)
            raise unknown_mark(row[x], y + first_line, x + 1, legend.words)
        marks[y, : len(known)] = known
    return Layout.from_marks(marks)

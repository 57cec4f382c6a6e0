"""Finds what each mark of a maze means, and names any that is unknown or has two meanings."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.formats.grids import is_maze
from sensorimotor_gym.maze.formats.hints import EITHER_END, FLOOR, GOAL, START, WALL
from sensorimotor_gym.maze.layout import check_size


class Marks(NamedTuple):
    """The meaning of each of a format's marks, in upper case, and the same in words."""

    meanings: Mapping[str, str]
    words: str


WALLS = "#X*%█▓▒■⬛"
_ENDS = dict.fromkeys("SA", START) | dict.fromkeys("GEFB", GOAL)
_END_WORDS = "'S' (start) and 'G' (goal)"
INSIDES = Marks(dict.fromkeys(". \xa0", FLOOR) | _ENDS, f"'+', '-' and '|' (walls), {_END_WORDS}")
TEXT = Marks(
    {**INSIDES.meanings, **dict.fromkeys(WALLS + "1", WALL), **dict.fromkeys("0·░□⬜", FLOOR)},
    f"'#' (wall), '.' or a space (floor), {_END_WORDS}",
)
CELLS = Marks(
    {**TEXT.meanings, "": FLOOR, "R": START, "C": EITHER_END},
    f"1 or '#' (wall), 0, '.' or a blank (floor), {_END_WORDS}",
)
MOVING_AI = Marks(
    dict.fromkeys(".GS", FLOOR) | dict.fromkeys("@OTW", WALL),
    "'.', 'G' and 'S' (floor), and '@', 'O', 'T' and 'W' (wall)",
)
_PARTNERS = {"A": "B", "B": "A", "E": "S", "F": "S"}
"""These letters mean an end only beside their partner. 'E' alone may be an entrance."""


def meanings_of(
    rows: Sequence[Sequence[str]], marks: Marks, legend: Mapping[str, str], lines: Sequence[int]
) -> Array:
    """Returns what each mark means. Short rows end in floor, since editors strip trailing spaces.

    `lines` has the number of each row's line, for errors.
    """
    width = max(map(len, rows), default=0)
    if marks is INSIDES:  # A cell takes at least two lines, and mostly four characters.
        check_size(len(rows) // 2 or 1, width // 4 or 1)
    else:
        check_size(len(rows), width)
    found = set[str]().union(*rows)
    named = {mark.upper(): meaning for mark, meaning in legend.items()}
    known = {**marks.meanings, **named}
    table = {mark: legend.get(mark) or known.get(mark.upper(), "") for mark in found}
    grid = np.full((len(rows), width), FLOOR)
    for y, row in enumerate(rows):
        meanings = [table[mark] for mark in row]
        if "" in meanings:
            x = meanings.index("")
            raise unknown_mark(row[x], lines[y], x + 1, marks.words)
        grid[y, : len(row)] = meanings
    if marks is not MOVING_AI:
        _check_agreement({mark.upper() for mark in found} - set(named), marks, named.values())
    if {"0", "1"} <= found and "0" not in legend and _is_inverted(grid):
        raise ValueError(
            "the walls seem to be the zeros, though they are mostly the ones; say which, with "
            "legend={0: 'wall'} or legend={1: 'wall'}"
        )
    return grid


def _is_inverted(grid: Array) -> bool:
    return min(grid.shape) > 6 and is_maze(np.where(grid == FLOOR, WALL, FLOOR))


def unknown_mark(mark: str, line: int, column: int, words: str) -> ValueError:
    """Returns the error for a mark that a format does not have."""
    shown = mark if mark.isdecimal() else f"{mark!r:.40}"
    return ValueError(
        f"unknown mark {shown} at line {line}, column {column} of the layout; the marks are "
        f"{words}. Say what another means, as in legend={{{shown}: 'wall'}}, or 'floor', "
        "'start' or 'goal'"
    )


def _check_agreement(found: set[str], marks: Marks, named: Collection[str]) -> None:
    """Two marks of one meaning are suspect: beside '#', an 'X' may be treasure and '*' a route."""
    kinds = {"#" if mark == "1" else mark for mark in found}
    for meaning, word in ((WALL, "wall"), (START, "start"), (GOAL, "goal")):
        rivals = sorted(mark for mark in kinds if marks.meanings[mark] == meaning)
        if len(rivals) > 1:
            raise ValueError(
                f"both {rivals[0]!r} and {rivals[1]!r} may mark a {word}; say what one is, as in "
                f"legend={{{rivals[1]!r}: 'floor'}}, or 'wall', 'start' or 'goal'"
            )
    for mark in sorted(found & set(_PARTNERS)):
        partner = _PARTNERS[mark]
        if partner not in found and marks.meanings[partner] not in named:
            raise ValueError(
                f"with no {partner!r}, {mark!r} may be the start or the goal; say which, as in "
                f"legend={{{mark!r}: 'start'}}"
            )

"""Reads mazes whose walls are whole cells: plain text, a spreadsheet's CSV, and lists."""

import csv
import functools
import math
import re
import textwrap
from collections.abc import Sequence

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.formats.cropping import box_of
from sensorimotor_gym.maze.formats.grids import from_blocks, from_spread, gaps_in, with_ends_in_gaps
from sensorimotor_gym.maze.formats.hints import FLOOR, WALL, Hints
from sensorimotor_gym.maze.formats.marks import CELLS, TEXT, WALLS, meanings_of
from sensorimotor_gym.maze.layout import Layout, check_size

_MOST_SPACING = 4


def from_characters(lines: list[str], first_line: int, hints: Hints) -> Layout:
    """Reads one mark a cell, which may be spaced out or doubled to look square."""
    lines = [line.rstrip("\t").replace("\xa0", " ") for line in lines]
    trimmed = [line.rstrip() for line in textwrap.dedent("\n".join(lines)).split("\n")]
    check_size(len(lines), math.ceil(max(map(len, trimmed)) / _MOST_SPACING) or 1)
    numbers = range(first_line, first_line + len(lines))
    pitch = round(hints.cell_size or _pitch(trimmed, hints))
    if pitch > 1:
        cells = [[row[x : x + pitch] for x in range(0, len(row), pitch)] for row in trimmed]
        rows = [[_one_mark(cell) for cell in row] for row in cells]
        return _layout_of(meanings_of(rows, CELLS, hints.legend, numbers), hints)
    grid = meanings_of(lines, TEXT, hints.legend, numbers)
    if trimmed != lines and any(trimmed) and not hints.cell_size:
        # Beyond an outer wall, spaces are an editor's leavings and not floor.
        inner = meanings_of(trimmed, TEXT, hints.legend, numbers)
        grid = grid if gaps_in(inner) is None else inner
    is_solid = (grid == WALL).mean(axis=1) > 0.75
    for y in range(3, len(grid) - 3):
        if not trimmed[y] and is_solid[[0, y - 1, -1]].all():
            raise ValueError(f"line {numbers[y]} is empty, as between two mazes; keep one a file")
    if not hints.cell_size and (spread := _as_spread(grid)) is not None:
        return from_spread(with_ends_in_gaps(spread) if hints.wants_ends else spread)
    return _layout_of(grid, hints)


def from_cells(lines: list[str], separator: str, first_line: int, hints: Hints) -> Layout:
    """Reads a spreadsheet's cells."""
    check_size(sum(map(bool, lines)), max(line.count(separator) for line in lines) // 2 or 1)
    try:
        rows = [
            list(map(plain, row))
            for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
        ]
    except csv.Error as error:
        raise ValueError(f"the layout cannot be read as a table: {error}") from None
    if len(rows[0]) > 3 and rows[0][1:] == list(map(str, range(len(rows[0]) - 1))):
        rows, first_line = [row[1:] for row in rows[1:]], first_line + 1  # The labels of pandas.
    elif len(rows[0]) > 4 and rows[0] == list(map(str, range(len(rows[0])))):
        rows, first_line = rows[1:], first_line + 1
    # A row of blank cells is floor, but not where floor is written as 0; nor is an empty line.
    has_zeros = any("0" in row for row in rows)
    kept = {
        number: row
        for number, row in enumerate(rows, first_line)
        if any(row) or (len(row) > 1 and not has_zeros)
    }
    width = max(
        (x + 1 for row in rows for x, cell in enumerate(row) if cell or not has_zeros), default=0
    )
    rows = [row[:width] for row in kept.values()]
    grid = meanings_of(rows, CELLS, hints.legend, list(kept))
    # Blank cells round an outer wall are the rest of the sheet, and not floor.
    box = None if has_zeros else box_of(grid != FLOOR)
    inner = grid[box] if box else grid
    is_walled = gaps_in(inner) is not None and (inner[1:-1, 1:-1] != WALL).any()
    return _layout_of(inner if is_walled else grid, hints)


def from_lists(rows: Sequence[Sequence[str]], hints: Hints) -> Layout:
    """Reads rows of equal length."""
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"row {number} of the layout has {len(row)} cells, but row 1 has {len(rows[0])}"
            )
    return _layout_of(meanings_of(rows, CELLS, hints.legend, range(1, len(rows) + 1)), hints)


@functools.lru_cache(maxsize=256)
def plain(cell: str) -> str:
    """Returns a cell without its padding, and a number such as 1.000e+00 as its one digit."""
    return re.sub(r"^(\d)([.,]0*)?([eE][+-]?0+)?$", r"\1", cell.strip())


def _layout_of(grid: Array, hints: Hints) -> Layout:
    return from_blocks(with_ends_in_gaps(grid) if hints.wants_ends else grid)


def _pitch(lines: list[str], hints: Hints) -> int:
    """Returns the characters across a cell."""
    text, width = "".join(lines), max(map(len, lines))
    walls = {*WALLS, "x", "1", *(mark for mark, each in hints.legend.items() if each == WALL)}
    top = sum(mark in walls for mark in lines[0])
    for pitch in range(_MOST_SPACING, 1, -1):
        marks = "".join(line[::pitch] for line in lines)
        if len(marks) - marks.count(" ") == len(text) - text.count(" ") and width > pitch:
            # Without walls side by side or a mark for floor, the spaces may well be the floor.
            floors = {".", "0", *(mark for mark, each in hints.legend.items() if each == FLOOR)}
            is_walled = width > 2 * pitch and len(lines) > 2 and top > width / pitch / 2
            if set(marks) & floors or (is_walled and not set(marks) <= walls):
                return pitch
    flags = [[mark in walls for mark in line.ljust(width)] for line in lines[:100]]
    if top > width / 2 and flags[:1] != flags[1:2]:
        for pitch in (3, 2):
            is_repeated = all(row[::pitch] == row[n::pitch] for row in flags for n in range(pitch))
            if is_repeated and width > 2 * pitch:
                return pitch
    return 1


def _as_spread(grid: Array) -> Array | None:
    """Returns the spread grid of a maze whose cells are wider than its walls of one mark."""
    is_wall = grid == WALL
    for pitch in range(3, _MOST_SPACING + 1):
        if (
            grid.shape[1] % pitch == len(grid) % 2 == 1
            and min(len(grid) / 2, grid.shape[1] / pitch) > 3
        ):
            cells = grid[:, :-1].reshape(len(grid), -1, pitch)[:, :, 1:]
            is_even = ((cells == WALL).all(axis=2) == (cells == WALL).any(axis=2)).all()
            if is_even and is_wall[::2, ::pitch].all() and not (cells[1::2] == WALL).any():
                spread = grid[:, ::pitch].repeat(2, axis=1)[:, :-1]
                spread[:, 1::2] = np.sort(cells)[:, :, -1]  # An end sorts after floor.
                return spread
    return None


@functools.lru_cache(maxsize=256)
def _one_mark(cell: str) -> str:
    """Returns the mark of a cell such as '##', 'S ' or '.G'."""
    marks = set(cell) - {" "}
    marks = marks - set(".░") or marks
    return marks.pop() if len(marks) == 1 else cell.strip()

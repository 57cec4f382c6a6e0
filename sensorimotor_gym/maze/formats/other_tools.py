"""Reads the files of MovingAI and pyamaze, and lists as Python prints them."""

import re

import numpy as np

from sensorimotor_gym.maze.formats.blocks import from_lists, plain
from sensorimotor_gym.maze.formats.grids import from_blocks, from_spread
from sensorimotor_gym.maze.formats.hints import FLOOR, WALL, Hints
from sensorimotor_gym.maze.formats.marks import MOVING_AI, meanings_of
from sensorimotor_gym.maze.layout import Layout, check_size

_SIDES = {"N": (-1, 0), "S": (1, 0), "E": (0, 1), "W": (0, -1)}
_PYAMAZE_ROW = re.compile(r"\W*(\d{1,9})\W+(\d{1,9})" + r"\W+([01])" * 4 + r"\W*")


def recognise(lines: list[str], hints: Hints) -> Layout | None:
    """Returns the layout, or None if the lines are in none of these formats."""
    headers = [line[:200].strip().lower() for line in lines[:12]]
    if "map" in headers and any(header.startswith("height") for header in headers):
        return _from_moving_ai(lines, headers, hints)
    for number, header in enumerate(headers):
        first, *sides = re.findall(r"\w+", header.upper()) or [""]
        if first == "CELL" and sorted(sides) == sorted(_SIDES):
            return _from_pyamaze(lines, number + 1, sides)
    if "[" not in hints.legend and re.search(r"\[\s*\[", "".join(headers)):
        rows = re.findall(r"\[([^\[\]]*+)\]", " ".join(lines))
        return from_lists([list(map(plain, re.findall(r"[^\s,'\"]+", row))) for row in rows], hints)
    return None


def _from_moving_ai(lines: list[str], headers: list[str], hints: Hints) -> Layout:
    first = headers.index("map") + 1
    stated = dict(re.findall(r"^(height|width)\s+(\d+)$", "\n".join(headers[:first]), re.MULTILINE))
    height, width = int(stated.get("height", 0)), int(stated.get("width", 0))
    check_size(height, width)
    rows = [line.rstrip() for line in lines[first:]]
    if len(rows) != height:
        raise ValueError(f"the header gives a height of {height}, but {len(rows)} rows follow")
    numbers = range(first + 1, len(lines) + 1)
    for number, row in zip(numbers, rows, strict=True):
        if len(row) != width:
            raise ValueError(f"line {number} has {len(row)} cells, but the width is {width}")
    return from_blocks(meanings_of(rows, MOVING_AI, hints.legend, numbers))


def _from_pyamaze(lines: list[str], first: int, sides: list[str]) -> Layout:
    """Each row has a cell's row and column, from 1, and a 1 for each side that is open."""
    rows = []
    for number, line in enumerate(lines[first:], first + 1):
        if match := _PYAMAZE_ROW.fullmatch(line[:200]):
            rows.append(list(map(int, match.groups())))
        elif line.strip(' ,;\t"'):
            raise ValueError(f'line {number} should be a cell and its sides, as "(1, 2)",0,1,0,1')
    table = np.array(rows, int).reshape(-1, 6)
    height, width = table[:, :2].max(axis=0, initial=0).tolist()
    check_size(height, width)
    y, x = 2 * table[:, :2].T - 1
    grid = np.full((2 * height + 1, 2 * width + 1), WALL)
    grid[y, x] = FLOOR
    if len(table) != height * width or (grid[1::2, 1::2] == WALL).any():
        raise ValueError(f"pyamaze's table must have each of its {height} by {width} cells once")
    places = [(y + _SIDES[side][0], x + _SIDES[side][1]) for side in sides]
    openings = np.where(table[:, 2:].T, FLOOR, WALL)
    for place, opening in zip(places, openings, strict=True):
        grid[place] = opening
    for place, opening, side in zip(places, openings, sides, strict=True):
        for row, column in table[grid[place] != opening, :2][:1].tolist():
            raise ValueError(f"cell ({row}, {column}) and its neighbour disagree about side {side}")
    return from_spread(grid)

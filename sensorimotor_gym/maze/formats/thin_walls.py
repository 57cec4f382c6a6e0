"""Reads text whose walls stand between the cells, as in `+--+` or the micromouse format."""

import math
import re
import textwrap

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.formats.grids import from_spread, with_ends_in_gaps
from sensorimotor_gym.maze.formats.hints import FLOOR, GOAL, START, WALL, Hints
from sensorimotor_gym.maze.formats.marks import INSIDES, meanings_of
from sensorimotor_gym.maze.layout import Layout

_BOXES = str.maketrans("─━═│┃║", "---|||") | {
    code: ord("+") for code in range(0x250C, 0x2580) if chr(code) not in "═║"
}
_POSTS = "+oO"
_FLATTEST = 4
"""A cell is at most so many times as many characters across as it is lines high."""


def is_row_of_posts(line: str) -> bool:
    """Says whether a line may be the top of such a maze."""
    line = line.translate(_BOXES).strip()
    return bool(re.fullmatch(r"[+oO][-+oO A-GSa-gs]*[+oO]", line) and set(line) & set("- "))


def from_thin_walls(lines: list[str], first_line: int, hints: Hints) -> Layout:
    """Reads cells of any width and height."""
    text = "\n".join(lines).translate(_BOXES).replace("\xa0", " ")
    indent = len(lines[0]) - len(lines[0].lstrip())
    rows = [row.rstrip() for row in textwrap.dedent(text).split("\n")]
    numbers, width = range(first_line, first_line + len(rows)), len(rows[0])
    lined = {**hints.legend, **dict.fromkeys(_POSTS + "-|", WALL)}
    meanings = meanings_of([" " * indent + row for row in rows], INSIDES, lined, numbers)[
        :, indent:
    ]
    if not set(rows[-1]) & set(_POSTS):
        raise ValueError(f"line {numbers[-1]} should be the maze's last row of posts")
    marks: Array = np.array(rows, f"U{meanings.shape[1]}").view("U1").reshape(meanings.shape)
    is_post = np.isin(marks, list(_POSTS))
    down = _spacing((is_post | (marks == "-")).any(axis=1))
    spacing = _spacing((is_post | (marks == "|")).any(axis=0))
    across = round(hints.cell_size or spacing)
    if min(down, spacing) < 2 or marks.shape[1] > width:
        y, x = _first_stray(marks, is_post[0], width)
        raise ValueError(f"the walls do not line up at line {numbers[y]}, column {indent + x + 1}")
    if across < 2 or spacing % across:
        raise ValueError(f"cell_size must divide {spacing}, the characters from wall to wall")
    if across > _FLATTEST * down and not hints.cell_size:
        raise ValueError("the width of a cell cannot be seen; pass cell_size=, in characters")
    grid = np.full((len(rows) // down * 2 + 1, width // across * 2 + 1), WALL)
    grid[::2, 1::2] = np.where(marks[::down, across // 2 :: across] == "-", WALL, FLOOR)
    grid[1::2, ::2] = np.where(marks[down // 2 :: down, ::across] == "|", WALL, FLOOR)
    grid[1::2, 1::2] = FLOOR
    is_inside = ~np.isin(marks, list(_POSTS + "-|"))
    for meaning in (WALL, START, GOAL):
        y, x = np.nonzero((meanings == meaning) & is_inside)
        at = y // down * 2 + (y % down > 0), x // across * 2 + (x % across > 0)
        if meaning == GOAL and (grid[at] == START).any():
            raise ValueError("the start and the goal are in one cell; pass cell_size=")
        grid[at] = meaning
    return from_spread(with_ends_in_gaps(grid) if hints.wants_ends else grid)


def _spacing(has_wall: Array) -> int:
    return math.gcd(*np.flatnonzero(has_wall).tolist(), len(has_wall) - 1)


def _first_stray(marks: Array, top_posts: Array, width: int) -> tuple[int, int]:
    """Returns a wall that is not under a post of the top row or, failing that, a level one."""
    strays = np.isin(marks, list(_POSTS + "|")) & ~top_posts
    strays[:, width:] = marks[:, width:] != ""
    if not strays.any():
        strays[1::2] = np.isin(marks[1::2], list(_POSTS + "-"))
    y, x = divmod(int(strays.argmax()), marks.shape[1])
    return y, x

"""Reads the micromouse text format, whose walls stand between the cells."""

import re

import numpy as np

from sensorimotor_gym.maze.layout import Layout, check_size
from sensorimotor_gym.maze.marks import unknown_mark

POSTS_AND_WALLS = re.compile(r"\s*[oO+]((---|   )[oO+])+\s*")
_MOUSE_WORDS = "'o' or '+' (post), '---' and '|' (walls), 'S' (start) and 'G' (goal)"


def from_micromouse(lines: list[str], first_line: int) -> Layout:
    """Cells are four characters wide and two lines high, with walls between them."""
    indent = len(lines[0]) - len(lines[0].lstrip())
    width = len(lines[0].strip()) // 4
    check_size(len(lines) // 2, width)
    if len(lines) % 2 == 0:
        raise ValueError(
            f"line {first_line + len(lines) - 1} should be the maze's last row of posts"
        )
    rows = [line.rstrip().ljust(indent + 4 * width + 1) for line in lines]
    for y, row in enumerate(rows):
        for x, mark in enumerate(row, -indent):
            if mark not in (_mouse_marks(x, y) if 0 <= x <= 4 * width else " "):
                raise unknown_mark(mark, y + first_line, x + indent + 1, _MOUSE_WORDS)
    grid = np.array([list(row[indent:].upper()) for row in rows])
    insides = np.stack([grid[1::2, offset::4] for offset in (1, 2, 3)])
    marks = np.select([(insides == end).any(axis=0) for end in "SG"], ["S", "G"], ".")
    across, upright = grid[::2, 2::4] == "-", grid[1::2, ::4] == "|"
    walls = np.stack([across[:-1], across[1:], upright[:, 1:], upright[:, :-1]], axis=-1)
    open_plan = Layout.from_marks(marks)
    return Layout(open_plan.floor, open_plan.walls | walls, open_plan.starts, open_plan.goals)


def _mouse_marks(x: int, y: int) -> str:
    """Returns the marks that may stand at a place in a micromouse maze."""
    if y % 2 == 0:
        return "oO+" if x % 4 == 0 else " -"
    return " |" if x % 4 == 0 else " .SGsg"

"""Reads the text formats: plain, a spreadsheet's CSV, MovingAI's `.map`, and micromouse."""

import csv
import functools
import re

import numpy as np

from sensorimotor_gym.maze.layout import Layout, check_size
from sensorimotor_gym.maze.marks import CELLS, MOVING_AI, TEXT, from_rows, unknown_mark

_POSTS_AND_WALLS = re.compile(r"\s*[oO+]((---|   )[oO+])+\s*")
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_MOUSE_WORDS = "'o' or '+' (post), '---' and '|' (walls), 'S' (start) and 'G' (goal)"


def from_text(text: str) -> Layout:
    """Reads a maze in whichever format its text is in. A title and blank ends are passed over."""
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    while lines and not lines[-1].strip(" \xa0" if "\t" in text.strip() else None):
        lines.pop()
    headers = [line.strip().lower() for line in lines[:12]]
    if "map" in headers and any(header.startswith("height") for header in headers):
        return _from_moving_ai(lines, headers)
    first = next((n for n, line in enumerate(lines) if _POSTS_AND_WALLS.fullmatch(line)), None)
    if first is not None:
        return _from_micromouse(lines[first:], first + 1)
    first = _first_row(lines)
    if first == len(lines):
        raise ValueError(f"the layout is empty, or has no row of marks; draw it with {TEXT.words}")
    body = lines[first:]
    separator = max(";,\t", key=lambda mark: sum(mark in line.rstrip() for line in body))
    if 2 * sum(separator in line.rstrip() or line[:1] == separator for line in body) > len(body):
        return _from_cells(body, separator, first + 1)
    if all(re.fullmatch(r"\s*[01SGsg]( +[01SGsg])*\s*", line) for line in body) and "1" in text:
        return from_rows([line.split() for line in body], CELLS, first + 1)
    body = [line.rstrip("\t") for line in body]
    # Beyond a closed outer wall, spaces are an editor's leavings and not floor.
    if all(line.rstrip().endswith("#") for line in body):
        walled = [line.rstrip() for line in body]
        body = (
            walled if len(set(map(len, walled))) == 1 and set(walled[0].strip()) == {"#"} else body
        )
    return from_rows(body, TEXT, first + 1)


@functools.lru_cache(maxsize=256)
def _plain(cell: str) -> str:
    """Returns a cell without its padding, and a number such as 1.000e+00 as its one digit."""
    return re.sub(r"^([01])([.,]0*)?([eE][+-]?0+)?$", r"\1", cell.strip())


def _from_cells(lines: list[str], separator: str, first_line: int) -> Layout:
    rows = [[_plain(cell) for cell in row] for row in csv.reader(lines, delimiter=separator)]
    layout = from_rows(rows, CELLS, first_line)
    # A row of blank cells is floor, but not where floor is written as 0; nor is an empty line.
    has_zeros = any("0" in row for row in rows)
    kept = [row for row in rows if any(row) or (len(row) > 1 and not has_zeros)]
    width = max(
        (x + 1 for row in rows for x, cell in enumerate(row) if cell or not has_zeros), default=0
    )
    kept = [row[:width] for row in kept]
    return layout if kept == rows else from_rows(kept, CELLS)


def _first_row(lines: list[str]) -> int:
    """Returns the number of lines of title: words, and then any empty lines."""
    after_title = False
    for number, line in enumerate(lines):
        letters = re.findall(r"[^\W\d_sgSG]", line)
        cells = [cell.strip(' "') for cell in re.split("[,;\t]", line)]
        is_row = line.count("#") > 2 or sum(bool(c) and c in CELLS.meanings for c in cells) > 1
        is_title = len(letters) > max(1, line.count(".") + line.count("#")) and not is_row
        # A spreadsheet pads the empty row under a title with separators, like a row of floor.
        padding = after_title and not line.strip(' ,;\t"')
        if not (is_title or padding or not line.strip(" \xa0")):
            return number
        after_title = (is_title and not _SEPARATOR_HINT.fullmatch(line.strip())) or padding
    return len(lines)


def _from_moving_ai(lines: list[str], headers: list[str]) -> Layout:
    first = headers.index("map") + 1
    stated = dict(re.findall(r"^(height|width)\s+(\d+)$", "\n".join(headers[:first]), re.MULTILINE))
    height = int(stated.get("height", 0))
    width = int(stated.get("width", 0))
    check_size(height, width)
    rows = [line.rstrip() for line in lines[first:]]
    if len(rows) != height:
        raise ValueError(f"the header gives a height of {height}, but {len(rows)} rows follow")
    for number, row in enumerate(rows, first + 1):
        if len(row) != width:
            raise ValueError(f"line {number} has {len(row)} cells, but the width is {width}")
    return from_rows(rows, MOVING_AI, first + 1)


def _from_micromouse(lines: list[str], first_line: int) -> Layout:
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
            allowed = (
                [["oO+", " -"], [" |", " .SGsg"]][y % 2][x % 4 > 0] if 0 <= x <= 4 * width else " "
            )
            if mark not in allowed:
                raise unknown_mark(mark, y + first_line, x + indent + 1, _MOUSE_WORDS)
    grid = np.array([list(row[indent:].upper()) for row in rows])
    insides = np.stack([grid[1::2, offset::4] for offset in (1, 2, 3)])
    marks = np.select([(insides == end).any(axis=0) for end in "SG"], ["S", "G"], ".")
    across, upright = grid[::2, 2::4] == "-", grid[1::2, ::4] == "|"
    walls = np.stack([across[:-1], across[1:], upright[:, 1:], upright[:, :-1]], axis=-1)
    open_plan = Layout.from_marks(marks)
    return Layout(open_plan.floor, open_plan.walls | walls, open_plan.starts, open_plan.goals)

"""Tells the text formats apart, and reads plain text, a spreadsheet's CSV and MovingAI's `.map`."""

import csv
import functools
import re

from sensorimotor_gym.maze.layout import Layout, check_size
from sensorimotor_gym.maze.marks import CELLS, MOVING_AI, TEXT, from_rows
from sensorimotor_gym.maze.micromouse import POSTS_AND_WALLS, from_micromouse
from sensorimotor_gym.separators import SEPARATOR_HINT, find_separator

_SPACED_DIGITS = re.compile(r"\s*[01SGsg]( +[01SGsg])*\s*")


def from_text(text: str) -> Layout:
    """Reads a maze in whichever format its text is in. A title and blank ends are passed over."""
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    while lines and not lines[-1].strip(" \xa0" if "\t" in text.strip() else None):
        lines.pop()
    headers = [line.strip().lower() for line in lines[:12]]
    if "map" in headers and any(header.startswith("height") for header in headers):
        return _from_moving_ai(lines, headers)
    first = next((n for n, line in enumerate(lines) if POSTS_AND_WALLS.fullmatch(line)), None)
    if first is not None:
        return from_micromouse(lines[first:], first + 1)
    first = _first_row(lines)
    if first == len(lines):
        raise ValueError(f"the layout is empty, or has no row of marks; draw it with {TEXT.words}")
    body = lines[first:]
    if separator := find_separator(body, ";,\t"):
        return _from_cells(body, separator, first + 1)
    if all(map(_SPACED_DIGITS.fullmatch, body)) and "1" in text:
        return from_rows([line.split() for line in body], CELLS, first + 1)
    return from_rows(_without_margin(body), TEXT, first + 1)


def _without_margin(lines: list[str]) -> list[str]:
    """Beyond a closed outer wall, spaces are an editor's leavings and not floor."""
    trimmed = [line.rstrip() for line in lines]
    is_even = len(set(map(len, trimmed))) == 1
    is_walled = set(trimmed[0].strip()) == {"#"} and all(line.endswith("#") for line in trimmed)
    return trimmed if is_even and is_walled else [line.rstrip("\t") for line in lines]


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
        after_title = (is_title and not SEPARATOR_HINT.fullmatch(line.strip())) or padding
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

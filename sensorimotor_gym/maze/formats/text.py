"""Tells the text formats apart, and passes over what stands above a maze."""

import re
from collections.abc import Mapping

from sensorimotor_gym.maze.formats import other_tools
from sensorimotor_gym.maze.formats.blocks import from_cells, from_characters
from sensorimotor_gym.maze.formats.hints import Hints
from sensorimotor_gym.maze.formats.marks import CELLS, TEXT
from sensorimotor_gym.maze.formats.thin_walls import from_thin_walls, is_row_of_posts
from sensorimotor_gym.maze.layout import MAX_SIDE, Layout
from sensorimotor_gym.separators import SEPARATOR_HINT, find_separator

MAX_CHARACTERS = 10 * MAX_SIDE**2
_SIZE = re.compile(r"\s*(\d{1,9})(?:[\s,;xX×]+(\d{1,9}))?[\s,;]*")
_QUOTED_ROW = re.compile(r"""(?m)^[ \t\[]*+(["'])([^"'\n]{3,})\1[ ,\]]*\r?$""")
_DECIMALS = re.compile(r"\s*+\d\.0+(e\+00)? +\d\.0")
_MOST_LINES = 8 * MAX_SIDE
"""Besides these, pyamaze has a line such as "(1, 2)" for each cell."""
_LONGEST_TITLE = 1000
_COUNTS = (0, 1), (1, 2), (2, 1)
"""What is taken from a side, and what it is then divided by, in each way of counting it."""


def from_text(text: str, hints: Hints) -> Layout:
    """Reads a maze in whichever format its text is in."""
    is_tall = max(map(text.count, "\r\n")) > _MOST_LINES + min(text.count("("), MAX_SIDE**2)
    if len(text) > MAX_CHARACTERS or is_tall:
        raise ValueError(f"the text is too long for a maze of at most {MAX_SIDE} cells a side")
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff").replace("\ufe0f", ""))
    lines = ["" if line.startswith("```") else line for line in lines]
    if len(quoted := _QUOTED_ROW.findall(text) if "[" in text else []) > 2:
        lines = [row for _, row in quoted]
    blanks = " \xa0" if "\t" in text.strip() else None
    while lines and (not lines[-1].strip(blanks) or _is_key(lines, hints.legend)):
        lines.pop()
    if layout := other_tools.recognise(lines, hints):
        return layout
    first, sizes = _heading(lines, hints.legend)
    if first == len(lines):
        raise ValueError(f"the layout is empty, or has no row of marks; draw it with {TEXT.words}")
    body = lines[first:]
    if is_row_of_posts(body[0]) and not set("+-|oO") & set(hints.legend):
        layout = from_thin_walls(body, first + 1, hints)
    elif separator := find_separator(body, [s for s in ";,\t" if s not in hints.legend]):
        layout = from_cells(body, separator, first + 1, hints)
    elif _DECIMALS.match(body[0]):
        layout = from_cells([line.strip() for line in body], " ", first + 1, hints)
    else:
        layout = from_characters(body, first + 1, hints)
    _check_stated_size(sizes, *layout.floor.shape)
    return layout


def _heading(lines: list[str], legend: Mapping[str, str]) -> tuple[int, list[int]]:
    """Returns the number of lines of title and size, and the numbers that give the size."""
    after_words, sizes = False, list[int]()
    for number, line in enumerate(lines[:_LONGEST_TITLE]):
        size = _size_in(line, lines[min(number + 1, len(lines) - 1)], legend)
        sizes += size
        is_words = bool(size) or _is_title(line, legend)
        # A spreadsheet pads the empty row under a title with separators, like a row of floor.
        padding = after_words and not line.strip(' ,;\t"')
        if not (is_words or padding or not line.strip(" \xa0")):
            return number, sizes
        after_words = (is_words and not SEPARATOR_HINT.fullmatch(line.strip())) or padding
    return min(len(lines), _LONGEST_TITLE), sizes


def _is_key(lines: list[str], legend: Mapping[str, str]) -> bool:
    """Says whether the last line is words under a maze, and set off from it."""
    return len(lines) > 3 and not lines[-2].strip() and _is_title(lines[-1], legend)


def _size_in(line: str, below: str, legend: Mapping[str, str]) -> list[int]:
    match = _SIZE.fullmatch(line[:_LONGEST_TITLE])
    words = list(filter(None, match.groups())) if match else []
    digits = {"0", "1", *legend}
    is_row = set(line.strip()) <= digits >= set(below.strip()) and len(line) == len(below)
    return [] if is_row or set(words) <= digits else list(map(int, words))


def _is_title(line: str, legend: Mapping[str, str]) -> bool:
    line = line[:_LONGEST_TITLE]
    cells = [cell.strip(' "') for cell in re.split("[,;\t]", line)]
    marks = sum(bool(c) and (c.upper() in CELLS.meanings or c in legend) for c in cells)
    if line.count("#") > 2 or marks > 1:
        return False
    letters = [each for each in re.findall(r"[^\W\d_]", line) if each not in legend]
    is_wordy = len(set(letters)) > 2 or not "".join(letters).isascii()
    unknown = [each for each in letters if each.upper() not in TEXT.meanings]
    return is_wordy and len(unknown) > max(0, line.count(".") + line.count("#") - 1)


def _check_stated_size(sizes: list[int], height: int, width: int) -> None:
    """A size may be in either order, and may count only the rooms or leave out the outer wall."""
    counts = [sorted((side - less) / parts for side in (height, width)) for less, parts in _COUNTS]
    if len(sizes) > 1 and sorted(sizes) in counts:
        return
    if len(sizes) > 1 or (sizes and not any(sizes[0] in each for each in counts)):
        raise ValueError(
            f"the size above the maze is {' by '.join(map(str, sizes[:3]))}, but the maze has "
            f"{height} rows and {width} columns"
        )

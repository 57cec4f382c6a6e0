"""Reads a layout from a path, a string, or rows."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sensorimotor_gym.maze.builtin import LAYOUTS
from sensorimotor_gym.maze.layout import Layout, check_size

_TEXT_MARKS = {"#": "#", ".": ".", " ": ".", "S": "S", "G": "G", "s": "S", "g": "G"}
_CELL_MARKS: dict[Any, str] = {**_TEXT_MARKS, 1: "#", 0: ".", "1": "#", "0": ".", "": "."}
_LEGEND = "'#' (wall), '.' or a space (floor), 'S' (start) and 'G' (goal)"


def read_layout(source: Any) -> Layout:
    """Returns the layout that `source` describes.

    Args:
        source: `"maze7"` or `"maze15"`, the path of a text file, a multi-line string, rows as
            strings, lists or an array (1 is wall and 0 is floor), or a `Layout`.
    """
    if isinstance(source, Layout):
        return source
    if isinstance(source, str):
        source = LAYOUTS.get(source, source)
        is_one_row = set(source) <= set(_TEXT_MARKS) and not os.path.isfile(source)
        if "\n" in source or is_one_row:
            return _from_text(source)
    if isinstance(source, str | os.PathLike):
        return _from_text(Path(source).read_text(encoding="utf-8"))
    rows = source.tolist() if isinstance(source, np.ndarray) else source
    if not (isinstance(rows, Sequence) and all(isinstance(r, Sequence | np.ndarray) for r in rows)):
        raise ValueError(
            "layout must be a path, a multi-line string, or rows as lists or a 2-D array, "
            f"got {source!r:.80}"
        )
    if all(isinstance(row, str) for row in rows):
        return _from_rows([row.rstrip("\r\n") for row in rows], _TEXT_MARKS, _LEGEND)
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"row {number} of the layout has {len(row)} cells, but row 1 has {len(rows[0])}"
            )
    return _from_rows(rows, _CELL_MARKS, f"1 (wall), 0 (floor), {_LEGEND}")


def _from_text(text: str) -> Layout:
    lines = text.removeprefix("\ufeff").splitlines()
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if not filled:
        raise ValueError(f"the layout is empty; draw it with {_LEGEND}")
    lines = lines[filled[0] : filled[-1] + 1]
    return _from_rows(lines, _TEXT_MARKS, _LEGEND, first_line=filled[0] + 1)


def _from_rows(
    rows: Sequence[Any], meanings: dict[Any, str], legend: str, first_line: int = 1
) -> Layout:
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    marks = np.full((len(rows), width), ".")  # Editors strip trailing spaces, which are floor.
    for y, row in enumerate(rows):
        for x, mark in enumerate(row):
            try:
                marks[y, x] = meanings[mark]
            except (KeyError, TypeError):
                raise ValueError(
                    f"unknown mark {mark!r} at line {y + first_line}, column {x + 1} of the "
                    f"layout; the marks are {legend}"
                ) from None
    return Layout.from_marks(marks)

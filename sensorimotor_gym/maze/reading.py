"""Reads a layout from a path, a string, or rows."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy from PIL import Image

from sensorimotor_gym.files import read_text
from sensorimotor_gym.maze.builtin import LAYOUTS
from sensorimotor_gym.maze.formats import from_text
from sensorimotor_gym.maze.layout import MAX_SIDE, Layout, check_size
from sensorimotor_gym.maze.marks import CELLS, TEXT, from_rows

_MAX_BYTES = 10 * MAX_SIDE**2
_SUFFIXES = (".txt", ".csv", ".tsv", ".map", ".maz", ".png")


def read_layouts(source: Any) -> list[Layout] | None:
    """Returns the layouts in a list of them, or None if `source` is a single layout's rows."""
    if not (isinstance(source, list | tuple) and any(map(_is_whole_layout, source))):
        return None
    layouts = []
    for number, each in enumerate(source):
        try:
            layouts.append(read_layout(each))
        except (ValueError, FileNotFoundError) as error:
            kind = ValueError if isinstance(error, ValueError) else FileNotFoundError
            raise kind(f"layout[{number}]: {error}") from None
    return layouts


def read_layout(source: Any) -> Layout:
    """Returns the layout that `source` describes.

    Args:
        source: A built-in name; the path of a text, CSV, MovingAI, micromouse or PNG file; such a
            file's text; rows as strings, lists or an array (1 is wall); or a `Layout`.
    """
    if isinstance(source, Layout):
        return source
    if isinstance(source, str):
        source = LAYOUTS.get(source, source)
        is_one_row = set(source) <= set(TEXT.meanings) and not os.path.isfile(source)
        if "\n" in source or is_one_row:
            return from_text(source)
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source))
    if isinstance(source, np.ndarray) and source.ndim == 2:
        check_size(*source.shape)
    rows = source.tolist() if isinstance(source, np.ndarray) else source
    if not (isinstance(rows, Sequence) and all(isinstance(r, Sequence | np.ndarray) for r in rows)):
        raise ValueError(
            "layout must be a path, a multi-line string, or rows as lists or a 2-D array, "
            f"got {source!r:.80}"
        )
    if rows and all(isinstance(row, str) for row in rows):
        return from_text("\n".join(row.rstrip("\r\n") for row in rows))
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"row {number} of the layout has {len(row)} cells, but row 1 has {len(rows[0])}"
            )
    return from_rows(rows, CELLS)


def _is_whole_layout(item: Any) -> bool:
    """Tells a layout from a row of one."""
    if isinstance(item, str):
        is_path = item.lower().endswith(_SUFFIXES) or ("#" not in item and os.path.isfile(item))
        return item in LAYOUTS or "\n" in item.strip("\r\n") or is_path
    if isinstance(item, list | tuple) and item:
        first = item[0]
        return (
            len(first) > 1 if isinstance(first, str) else isinstance(first, Sequence | np.ndarray)
        )
    return isinstance(item, Layout | os.PathLike) or getattr(item, "ndim", 0) == 2


def _from_file(path: Path) -> Layout:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path} is too large for a maze of at most {MAX_SIDE} cells a side")
    return _from_picture(path) if path.suffix.lower() == ".png" else from_text(read_text(path))


def _from_picture(path: Path) -> Layout:
    """One pixel is one cell, and dark is wall. Gaps in the top and bottom walls are the ends."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            check_size(picture.height, picture.width)
            on_white = Image.new("RGBA", picture.size, "white")
            on_white.alpha_composite(picture.convert("RGBA"))
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as a maze picture: {error}") from None
    marks = np.where(np.asarray(on_white.convert("L")) < 128, "#", ".")
    for row, end in ((marks[0], "S"), (marks[-1], "G")):
        if "#" in row:
            row[row == "."] = end
    return Layout.from_marks(marks)

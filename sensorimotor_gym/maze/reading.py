"""Reads a layout from a path, a string, or rows."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy from PIL import Image

from sensorimotor_gym.files import read_text
from sensorimotor_gym.maze.builtin import LAYOUTS
from sensorimotor_gym.maze.formats.blocks import from_lists
from sensorimotor_gym.maze.formats.hints import Hints, spelling
from sensorimotor_gym.maze.formats.marks import TEXT
from sensorimotor_gym.maze.formats.text import MAX_CHARACTERS, from_text
from sensorimotor_gym.maze.layout import MAX_SIDE, Layout, check_size
lazy from sensorimotor_gym.maze.formats.picture import from_picture

_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".map", ".maz")


def read_layouts(source: Any, **hints: Any) -> list[Layout] | None:
    """Returns the layouts in a list of them, or None if `source` is a single layout's rows."""
    if not (isinstance(source, list | tuple) and any(map(_is_whole_layout, source))):
        return None
    layouts = []
    for number, each in enumerate(source):
        try:
            layouts.append(read_layout(each, **hints))
        except (ValueError, FileNotFoundError) as error:
            kind = ValueError if isinstance(error, ValueError) else FileNotFoundError
            raise kind(f"layout[{number}]: {error}") from None
    return layouts


def read_layout(
    source: Any,
    *,
    legend: Mapping[Any, str] | None = None,
    cell_size: float | None = None,
    wants_ends: bool = True,
) -> Layout:
    """Returns the layout that `source` describes.

    Args:
        source: A built-in name; the path of a text file or a picture; such a file's text; rows as
            strings, lists or an array (1 is wall); or a `Layout`.
        legend: What marks or colours mean: `"wall"`, `"floor"`, `"start"` or `"goal"`.
        cell_size: The pixels or the characters from one cell to the next.
        wants_ends: Whether gaps in the outer wall of a text with no goal are its ends.
    """
    hints = Hints.of(legend, cell_size, wants_ends)
    if isinstance(source, Layout):
        return source
    if isinstance(source, str):
        source = LAYOUTS.get(source, source)
        marks = {*TEXT.meanings, *(mark.upper() for mark in hints.legend)}
        is_one_row = set(source.upper()) <= marks and not os.path.isfile(source)
        if "\n" in source or is_one_row or source.startswith("[["):
            return from_text(source, hints)
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source), hints)
    if isinstance(source, np.ndarray) and source.ndim == 2:
        check_size(*source.shape)
    rows = source.tolist() if isinstance(source, np.ndarray) else source
    if not (isinstance(rows, Sequence) and all(isinstance(r, Sequence | np.ndarray) for r in rows)):
        raise ValueError(
            "layout must be a path, a multi-line string, or rows as lists or a 2-D array, "
            f"got {source!r:.80}"
        )
    if rows and all(isinstance(row, str) for row in rows):
        return from_text("\n".join(row.rstrip("\r\n") for row in rows), hints)
    return from_lists(list(map(_spelled, rows)), hints)


def _is_whole_layout(item: Any) -> bool:
    """Tells a layout from a row of one."""
    if isinstance(item, str):
        has_suffix = item.lower().endswith((*_TEXT_SUFFIXES, ".png"))
        is_path = has_suffix or ("#" not in item and os.path.isfile(item))
        return item in LAYOUTS or "\n" in item.strip("\r\n") or is_path
    if isinstance(item, list | tuple) and item:
        first = item[0]
        return (
            len(first) > 1 if isinstance(first, str) else isinstance(first, Sequence | np.ndarray)
        )
    return isinstance(item, Layout | os.PathLike) or getattr(item, "ndim", 0) == 2


def _from_file(path: Path, hints: Hints) -> Layout:
    size = path.stat().st_size
    if path.suffix.lower() not in _TEXT_SUFFIXES and _is_picture(path.suffix):
        return from_picture(path, hints)
    if size > MAX_CHARACTERS:
        raise ValueError(f"{path} is too large for a maze of at most {MAX_SIDE} cells a side")
    return from_text(read_text(path), hints)


def _is_picture(suffix: str) -> bool:
    return bool(suffix) and suffix.lower() in Image.registered_extensions()


def _spelled(row: Any) -> list[str]:
    """Spells each different mark once, since a large array has millions."""
    try:
        spellings = {mark: spelling(mark) for mark in set(row)}
    except TypeError:
        raise ValueError(f"a cell of a layout must be one mark, got the row {row!r:.80}") from None
    return [spellings.get(mark, "nan") for mark in row]

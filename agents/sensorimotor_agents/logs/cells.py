"""Cuts a text table, as people really save one, into cells."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from sensorimotor_agents.logs.table import NUMBER, Table
from sensorimotor_gym.files import read_text

_FEWEST_ROWS, _SAMPLED_LINES = 8, 200


class Row(NamedTuple):
    """The number of a line of the file, and its cells without the empty ones at its end."""

    line: int
    cells: tuple[str, ...]


def read_table(path: Path) -> Table:
    """Reads a table, passing over any title, comments and empty rows."""
    text = re.sub(r'\A"?sep=."?\n', "\n", read_text(path))
    separator = _find_separator(text)
    rows = _split(text, separator, path)
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0] if rows else 0
    rows = list(itertools.dropwhile(lambda row: _is_title(row.cells, width), rows))
    if len(rows) < _FEWEST_ROWS or width < 2:
        raise ValueError(
            f"{path} needs at least {_FEWEST_ROWS} rows, each with a sensor and an action"
        )
    header = rows.pop(0).cells if _starts_with_header(rows, width) else ()
    width = max(width, len(header))
    for line, cells in rows:
        if len(cells) > width:
            raise ValueError(f"row {line} has {len(cells)} values, but the others have {width}")
    names = header or [f"column {n + 1}" for n in range(width)]
    padding = ("",) * width
    padded = [cells + padding[len(cells) :] for _, cells in rows]
    return Table(
        names=[*names, *padding][:width],
        columns=[list(map(itemgetter(n), padded)) for n in range(width)],
        lines=[row.line for row in rows],
        separator=separator,
        has_header=bool(header),
    )


def _find_separator(text: str) -> str:
    """A tab or a semicolon outranks a comma, which may then be a decimal mark."""
    sample = [line for line in text.split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES] if line.strip()]
    return next((mark for mark in "\t;,|" if _most(mark in line for line in sample)), " ")


def _split(text: str, separator: str, path: Path) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = tuple(map(str.strip, raw))
            while cells and not cells[-1]:
                cells = cells[:-1]
            if len(cells) > 1 or (cells and not cells[0].startswith("#")):
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        raise ValueError(f"{path}, row {reader.line_num}: {error}") from None
    return rows


def _is_title(cells: tuple[str, ...], width: int) -> bool:
    """A title starts with words, and fills at most half of a row."""
    is_short = len(cells) < width and 2 * sum(map(bool, cells)) <= width + 1
    return is_short and not NUMBER.fullmatch(cells[0])


def _starts_with_header(rows: list[Row], width: int) -> bool:
    """A header has mostly words above the columns that hold numbers."""
    tops = [
        top
        for n, top in enumerate(rows[0].cells[:width])
        if top and _most(NUMBER.fullmatch("".join(row.cells[n : n + 1])) for row in rows[1:20])
    ]
    return _most(not NUMBER.fullmatch(t) and t.lower() not in ("nan", "na", "n/a") for t in tops)


def _most(flags: Iterable[object]) -> bool:
    votes = [bool(flag) for flag in flags]
    return 2 * sum(votes) > len(votes)

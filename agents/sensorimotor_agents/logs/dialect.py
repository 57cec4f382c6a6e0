"""Finds out how a text table was saved, from its first lines."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sensorimotor_gym.separators import find_separator

NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
COMMENT = "# "
VALUE_WORDS = (
    {"true": 1.0, "false": 0.0}
    | dict.fromkeys(
        ["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "?", "-nan(ind)", "#div/0!"],
        math.nan,
    )
    | {sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")}
)
"""What else may stand among numbers, in lower case."""


class Dialect(NamedTuple):
    """The form of a table.

    Attributes:
        separator: What stands between the cells.
        decimal_commas: Whether some numbers have a comma.
        header: The columns' names, if the table has any.
        width: The number of columns.
        widest: The most cells in one of the first rows, even if they are empty.
        skipped: The number of lines before the first row of values.
        word_columns: Those whose first rows repeat a few words, which pandas then stores once.
    """

    separator: str
    decimal_commas: bool
    header: tuple[str, ...]
    width: int
    widest: int
    skipped: int
    word_columns: tuple[int, ...] = ()


def find_dialect(lines: list[str]) -> Dialect:
    """Returns the form of a table. Any title above it is skipped."""
    filled = [line for line in lines if line.strip() and not line.startswith(COMMENT)]
    # A tab or a semicolon outranks a comma, which may then be a decimal mark.
    separator = find_separator(filled, "\t;,|") or " "
    rows = {n: cells for n, line in enumerate(lines) if (cells := _cells(line, separator))}
    width = Counter(map(len, rows.values())).most_common(1)[0][0] if rows else 0
    first = next((n for n, cells in rows.items() if not _is_title(cells, width)), 0)
    values = [cells for n, cells in rows.items() if n >= first]
    commas = any("," in cell and NUMBER.fullmatch(cell) for cells in values for cell in cells)
    # Where each topic has its own rows, the last columns are often empty.
    lengths = Counter(map(len, values))
    width = max([width, *(n for n, count in lengths.items() if count > max(len(values) / 10, 1))])
    widest = max((line.count(separator) + 1 for line in lines[first:] if line in filled), default=1)
    columns = [[row[n] for row in values[1:] if any(row[n : n + 1])] for n in range(width)]
    words = tuple(
        n
        for n, cells in enumerate(columns)
        if 2 * len(set(cells)) < len(cells) and not _most(map(_is_value, cells))
    )
    if width > 2 and rows[first] == tuple(map(str, range(width))):  # pandas numbers its columns.
        return Dialect(separator, commas, (), width, widest, first + 1, words)
    if _has_header(values[:20], width):
        header = _over_columns(rows[first], values[1], lines[first], separator)
        return Dialect(separator, commas, header, max(width, len(header)), widest, first + 1, words)
    # NumPy's savetxt writes the header as a comment.
    above = lines[first - 1] if first else ""
    header = _cells(above.removeprefix(COMMENT), separator)
    return Dialect(
        separator, commas, header if len(header) == width else (), width, widest, first, words
    )


def _cells(line: str, separator: str) -> tuple[str, ...]:
    """Returns a line's cells without the empty ones at its end. A comment has none."""
    (raw,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in raw]
    while cells and not cells[-1]:
        cells.pop()
    is_comment = line.startswith(COMMENT) or (len(cells) == 1 and cells[0].startswith("#"))
    return () if is_comment else tuple(cells)


def _has_header(rows: list[tuple[str, ...]], width: int) -> bool:
    """A header has mostly words above the columns that hold numbers."""
    tops = [
        top.lower()
        for n, top in enumerate(rows[0][:width] if rows else ())
        if top and _most(_is_value(row[n]) for row in rows[1:] if any(row[n : n + 1]))
    ]
    return _most(not _is_value(top) for top in tops)


def _over_columns(
    header: tuple[str, ...], row: tuple[str, ...], line: str, separator: str
) -> tuple[str, ...]:
    """Returns a name for each column. Between spaces, a date and its time have shared one."""
    for n, cell in enumerate(row[1:] if separator == " " and len(header) < len(row) else ()):
        if re.match(r"\d+:\d\d", cell):
            header = (*header[:n], "date", *header[n:])
    if len(row) > (len(header) if separator == " " else line.count(separator) + 1):
        raise csv.Error(
            f"the header has {len(header)} names, but the next row has {len(row)} cells; "
            "give each column a name"
        )
    return header


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or cell.lower() in VALUE_WORDS


def _is_title(cells: tuple[str, ...], width: int) -> bool:
    """A title starts with words, and fills at most half of a row."""
    is_short = len(cells) < width and 2 * sum(map(bool, cells)) <= width + 1
    return is_short and not NUMBER.fullmatch(cells[0])


def _most(flags: Iterable[object]) -> bool:
    votes = [bool(flag) for flag in flags]
    return 2 * sum(votes) > len(votes)

"""Finds what parts the cells of a text table."""

import re
from collections.abc import Sequence

SEPARATOR_HINT = re.compile(r'"?sep=."?', re.IGNORECASE)
"""A first line that some programs write for Excel's sake."""


def find_separator(lines: Sequence[str], marks: Sequence[str]) -> str | None:
    """Returns the first of `marks` that most lines have, or None.

    A mark at the end of a line may be an editor's leavings, so that alone does not count.
    """
    for mark in marks:
        if 2 * sum(mark in line.rstrip() or line.startswith(mark) for line in lines) > len(lines):
            return mark
    return None

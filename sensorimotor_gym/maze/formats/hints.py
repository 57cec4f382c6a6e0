"""What a user may say about a maze, where its file can be read in more than one way."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, Self

from sensorimotor_gym.checks import check_choice, check_number

WALL, FLOOR, START, GOAL, EITHER_END = "#", ".", "S", "G", "C"
"""The meanings that every format is read into."""

MEANINGS = {"wall": WALL, "floor": FLOOR, "start": START, "goal": GOAL}


class Hints(NamedTuple):
    """The settings of a reader.

    Attributes:
        legend: The meaning of each mark or colour that the user has named.
        cell_size: The pixels or the characters across a cell, if the user has given them.
        wants_ends: Whether gaps in a text maze's outer wall stand in for a goal that is not marked.
    """

    legend: Mapping[str, str]
    cell_size: float | None
    wants_ends: bool

    @classmethod
    def of(cls, legend: Any, cell_size: Any, wants_ends: bool) -> Self:
        """Checks a user's settings."""
        if not (legend is None or isinstance(legend, Mapping)):
            raise ValueError(f'legend must be a dict such as {{"w": "wall"}}, got {legend!r:.80}')
        meanings = {
            spelling(mark): MEANINGS[check_choice(f"legend[{mark!r}]", word, list(MEANINGS))]
            for mark, word in (legend or {}).items()
        }
        for one, other in ("01", "10"):  # Naming one of the two digits settles the other.
            if meanings.get(one) in (WALL, FLOOR):
                meanings.setdefault(other, FLOOR if meanings[one] == WALL else WALL)
        size = None if cell_size is None else check_number("cell_size", cell_size, 1)
        return cls(meanings, size, wants_ends)


def spelling(mark: Any) -> str:
    """Returns a mark as text, so that 1, 1.0, True and "1" are the same."""
    return f"{float(mark):g}" if isinstance(mark, Real) or mark in (False, True) else str(mark)

"""The geometry of a maze."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sensorimotor_gym.arrays import Array, read_only

type Cell = tuple[int, int]

MOVES = np.array([(0, -1), (0, 1), (1, 0), (-1, 0)])
"""The (x, y) step of each action: up, down, right, left."""

MAX_SIDE = 2048


def check_size(height: int, width: int) -> None:
    """Refuses a maze that is empty, or too large, before anything is built for it."""
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        raise ValueError(
            f"a layout must have 1 to {MAX_SIDE} rows and columns, "
            f"got {height} rows and {width} columns"
        )


@dataclass(frozen=True, eq=False)
class Layout:
    """Cells, and walls by cell side.

    Attributes:
        floor: Whether one can stand in a cell, indexed `[y, x]`.
        walls: Whether a side of a cell is walled, indexed `[y, x, action]`.
        starts: The `(x, y)` of the cells marked as starts.
        goals: The `(x, y)` of the cells marked as goals.
    """

    floor: Array
    walls: Array
    starts: tuple[Cell, ...] = ()
    goals: tuple[Cell, ...] = ()

    def __post_init__(self) -> None:
        for name in ("floor", "walls"):  # An env would not notice an edit.
            object.__setattr__(self, name, read_only(getattr(self, name)))

    @classmethod
    def from_floor(
        cls, floor: Array, starts: tuple[Cell, ...] = (), goals: tuple[Cell, ...] = ()
    ) -> Self:
        """Builds a layout whose walls are the cells that are not floor."""
        return cls(floor, _solid_sides(floor), starts, goals)

    @property
    def thin_walls(self) -> Array:
        """The walls that stand between two floor cells, indexed like `walls`."""
        thin: Array = self.walls & self.floor[..., None] & ~_solid_sides(self.floor)
        return thin


def _solid_sides(floor: Array) -> Array:
    sides = np.ones((*floor.shape, 4), bool)
    solid = ~floor
    sides[1:, :, 0], sides[:-1, :, 1] = solid[:-1], solid[1:]
    sides[:, :-1, 2], sides[:, 1:, 3] = solid[:, 1:], solid[:, :-1]
    return sides

"""Makes mazes."""

from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.maze.layout import MAX_SIDE


def generate_maze(
    width: int, height: int | None = None, *, loops: float = 0.1, seed: int | None = None
) -> str:
    """Returns a random maze as text, with the start at its top left and the goal at bottom right.

    Args:
        width: The cells across, inside the outer wall.
        height: The cells down; by default, as many.
        loops: The share of the walls between corridors to open. At 0 there is one way through.
        seed: The same seed gives the same maze.
    """
    width = check_integer("width", width, 1, MAX_SIDE - 2)
    height = check_integer(
        "height", width if height is None else height, 1 + (width < 2), MAX_SIDE - 2
    )
    generator = np.random.default_rng(seed)
    grid = np.full((height + 2, width + 2), "#")
    grid[1 : height + 1 : 2, 1 : width + 1 : 2] = "."
    doors = doors_of(width, height)
    # Kruskal's algorithm: a door opens if it joins two parts, and else now and then.
    extra = generator.random(len(doors)) < check_number("loops", loops, 0, 1)
    order, leaders = generator.permutation(len(doors)), np.arange(grid.size).data
    joins = [join(leaders, one, other) for _, one, other in doors[order].tolist()]
    grid.put(doors[order[extra[order] | np.array(joins, bool)], 0], ".")
    grid[1, 1], grid[height, width] = "S", "G"
    return "\n".join(map("".join, grid.tolist()))


def doors_of(width: int, height: int) -> Array:
    """Returns each wall between the rooms at odd `(x, y)`, with the room on either side of it.

    They are flat indexes of a grid that includes the outer wall.
    """
    y, x = np.mgrid[1 : height + 1, 1 : width + 1].reshape(2, -1)
    y, x = (part[(x + y) % 2 == 1] for part in (y, x))
    doors, across = y * (width + 2) + x, np.where(y % 2, 1, width + 2)
    return np.column_stack([doors, doors - across, doors + across])


def join(leaders: Any, one: int, other: int) -> bool:
    """Unites the sets of two rooms in a union-find forest, and says whether they were apart."""
    while leaders[one] != one:
        leaders[one] = leaders[leaders[one]]
        one = leaders[one]
    while leaders[other] != other:
        leaders[other] = leaders[leaders[other]]
        other = leaders[other]
    leaders[one] = other
    return one != other

"""Makes mazes."""

import numpy as np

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
    doors = [(y, x) for y in range(1, height + 1) for x in range(1 + y % 2, width + 1, 2)]
    # Kruskal's algorithm: a door opens if it joins two parts, and else now and then.
    leader: dict[tuple[int, int], tuple[int, int]] = {}

    def part(cell: tuple[int, int]) -> tuple[int, int]:
        while (above := leader.get(cell, cell)) != cell:
            leader[cell] = leader.get(above, above)
            cell = leader[cell]
        return cell

    extra = (generator.random(len(doors)) < check_number("loops", loops, 0, 1)).tolist()
    for number in generator.permutation(len(doors)).tolist():
        y, x = doors[number]
        one, other = (part((y + side * (1 - y % 2), x + side * (y % 2))) for side in (-1, 1))
        if one != other or extra[number]:
            grid[y, x], leader[one] = ".", other
    grid[1, 1], grid[height, width] = "S", "G"
    return "\n".join(map("".join, grid.tolist()))

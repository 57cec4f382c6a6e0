"""The picture of a maze under `render_mode="ansi"`."""

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.layout import MOVES, Layout
from sensorimotor_gym.rendering.text import as_lines


def maze_text(layout: Layout, goals: Array, trail: Array, reading: Array, sensor: str) -> str:
    """Shows the agent as `A`, its trail as `o`, goals as `G` and a stray reading as `?`."""
    grid = np.where(layout.floor, ".", "#")
    grid[trail[:, 1], trail[:, 0]] = "o"
    grid[goals[:, 1], goals[:, 0]] = "G"
    if sensor == "position":
        x, y = np.clip(reading.round(), 0, np.array(grid.shape[::-1]) - 1).astype(int)
        grid[y, x] = "?"
    x, y = trail[-1].tolist()
    grid[y, x] = "A"
    if layout.thin_walls.any():
        grid = _with_sides(grid, layout)
    values = ", ".join(f"{value:.2f}" for value in reading)
    return f"{as_lines(grid)}position ({x}, {y}), reading ({values})\n"


def _with_sides(cells: Array, layout: Layout) -> Array:
    """Spreads the cells out, to make room for the walls between them."""
    grid = np.full(2 * np.array(cells.shape) + 1, " ")
    grid[::2, ::2] = "#"
    grid[1::2, 1::2] = cells
    y, x, side = np.nonzero(layout.walls)
    grid[2 * y + 1 + MOVES[side, 1], 2 * x + 1 + MOVES[side, 0]] = "#"
    return grid

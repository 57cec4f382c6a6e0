"""The picture of a maze under `render_mode="ansi"`."""

from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.episodes import Episode
from sensorimotor_gym.maze.layout import MOVES, Layout
from sensorimotor_gym.maze.motion import heading_of
from sensorimotor_gym.maze.sensors import Position
from sensorimotor_gym.rendering.text import as_lines

_MOST_VALUES = 16


def maze_text(episode: Episode, poses: Array, reading: Any) -> str:
    """Shows the agent as `A` or an arrow, its trail as `o`, goals as `G` and a reading as `?`."""
    maze, rules = episode.course.maze, episode.course.rules
    goals, trail = maze.positions[list(episode.goals)], poses[:, :2].round().astype(int)
    grid = np.where(maze.layout.floor, ".", "#")
    grid[trail[:, 1], trail[:, 0]] = "o"
    grid[goals[:, 1], goals[:, 0]] = "G"
    if isinstance(rules.sensor, Position):
        x, y = np.clip(reading[:2].round(), 0, np.array(grid.shape[::-1]) - 1).astype(int)
        grid[y, x] = "?"
    x, y, dx, dy = poses[-1].tolist()
    grid[trail[-1, 1], trail[-1, 0]] = (
        "^>v<"[heading_of(dx, dy)] if rules.motion.n_headings > 1 else "A"
    )
    place = f"position ({round(x, 2):g}, {round(y, 2):g})"
    return f"{plan_text(grid, maze.layout)}{place}, {_in_words(reading)}\n"


def plan_text(cells: Array, layout: Layout) -> str:
    """Returns a mark for each cell as lines, with any thin walls drawn between them."""
    return as_lines(_with_sides(cells, layout) if layout.thin_walls.any() else cells)


def _in_words(reading: Any) -> str:
    if not np.ndim(reading):
        return f"reading {reading}"
    if reading.size > _MOST_VALUES:
        return f"reading of shape {reading.shape}"
    return f"reading ({', '.join(f'{value:.2f}' for value in reading)})"


def _with_sides(cells: Array, layout: Layout) -> Array:
    """Spreads the cells out, to make room for the walls between them."""
    grid = np.full(2 * np.array(cells.shape) + 1, " ")
    grid[::2, ::2] = "#"
    grid[1::2, 1::2] = cells
    y, x, side = np.nonzero(layout.walls)
    grid[2 * y + 1 + MOVES[side, 1], 2 * x + 1 + MOVES[side, 0]] = "#"
    return grid

"""Turns a grid of meanings into a layout, and finds the ends that gaps in its outer wall show.

In a *spread* grid the cells lie at odd rows and columns, with their sides and the posts between.
"""

import numpy as np
lazy from scipy import ndimage

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.formats.hints import EITHER_END, FLOOR, GOAL, START, WALL
from sensorimotor_gym.maze.layout import Cell, Layout, check_size

_LEAST_WALLED = 0.7


def from_blocks(grid: Array) -> Layout:
    """Returns the layout whose walls are whole cells. Beyond its edge is wall."""
    check_size(*grid.shape)
    floor = grid != WALL
    if not floor.any():
        raise ValueError("a layout needs at least one floor cell, but this one is all wall")
    return Layout.from_floor(floor, _cells(grid, START), _cells(grid, GOAL))


def from_spread(grid: Array) -> Layout:
    """Returns the layout whose walls stand between its cells. An end may be on the outer wall."""
    cells = grid[1::2, 1::2].copy()
    for end in (START, GOAL):
        y, x = np.minimum(np.argwhere(grid == end) // 2, np.subtract(cells.shape, 1)).T
        cells[y, x] = end
    if (grid == START).any() and not (cells == START).any():
        raise ValueError("the start and the goal are in one cell; is cell_size= needed?")
    across, upright = grid[::2, 1::2] == WALL, grid[1::2, ::2] == WALL
    walls = np.stack([across[:-1], across[1:], upright[:, 1:], upright[:, :-1]], axis=-1)
    plan = from_blocks(cells)
    return Layout(plan.floor, plan.walls | walls, plan.starts, plan.goals)


def gaps_in(grid: Array) -> list[tuple[Array, Array]] | None:
    """Returns the rows and columns of each gap in the outer wall, or None if it has no such wall.

    The highest gap is first or, of two that are on the left and right sides, the left one.
    """
    height, width = grid.shape
    if min(height, width) < 3:
        return None
    across, down = np.arange(width - 1), np.arange(height - 1)
    y = np.concatenate([0 * across, down, 0 * across + height - 1, down[::-1] + 1])
    x = np.concatenate([across, 0 * down + width - 1, across[::-1] + 1, 0 * down])
    is_wall = grid[y, x] == WALL
    if is_wall.mean() < _LEAST_WALLED:
        return None
    order = np.roll(np.arange(len(y)), -is_wall.argmax())
    runs = np.split(order, np.flatnonzero(np.diff(is_wall[order])) + 1)[1::2]
    is_sideways = {int(x[run[0]]) for run in runs} == {0, width - 1}
    runs.sort(key=lambda run: (x[run[0]] if is_sideways else y[run].min(), x[run].min()))
    return [(y[run], x[run]) for run in runs]


def is_maze(grid: Array) -> bool:
    """Says whether it has one floor with walls on it, in an outer wall with at most two gaps."""
    gaps, inner = gaps_in(grid), grid[1:-1, 1:-1]
    if gaps is None or len(gaps) > 2 or min(inner.shape) < 3 or gaps_in(inner) is not None:
        return False
    if not 0.4 < (inner != WALL).mean() < 0.95:
        return False
    areas = np.bincount(ndimage.label(inner != WALL)[0].ravel())[1:]
    return bool(areas.max() > 0.95 * areas.sum())


def with_ends_in_gaps(grid: Array) -> Array:
    """Marks a missing goal in the one free gap or, with no marks, both ends in the two gaps."""
    if np.isin(grid, [GOAL, EITHER_END]).any():
        return grid
    ends = [GOAL] if (grid == START).any() else [START, GOAL]
    gaps = [gap for gap in gaps_in(grid) or [] if (grid[gap] == FLOOR).all()]
    if len(gaps) == len(ends):
        grid = grid.copy()
        for gap, end in zip(gaps, ends, strict=True):
            grid[gap] = end
    return grid


def _cells(grid: Array, end: str) -> tuple[Cell, ...]:
    return tuple((x, y) for y, x in np.argwhere((grid == end) | (grid == EITHER_END)).tolist())

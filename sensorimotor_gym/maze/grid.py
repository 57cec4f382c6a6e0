"""A sensor that reads the cells around the agent, as seen from above."""

import functools
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.motion import SIDES
from sensorimotor_gym.maze.rules import SOLID, Maze
from sensorimotor_gym.maze.sensors import noisy_box
from sensorimotor_gym.world import LazyReadings


class Grid(NamedTuple):
    """Reads square planes of flags, flattened, with the agent in the middle and ahead at the top.

    The last plane marks the goal, on its edge if the goal lies beyond. Before it comes one plane
    of solid cells or, where walls are thin, two: the walls ahead of each cell and to its right.

    Attributes:
        radius: How many cells it sees to each side.
        wall_planes: 1, or 2 for thin walls.
    """

    radius: int
    wall_planes: int

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of a reading before it is flattened."""
        return self.wall_planes + 1, 2 * self.radius + 1, 2 * self.radius + 1

    def space(self, shape: tuple[int, int], deviation: float) -> gym.Space[Any]:
        """Returns the space of readings."""
        return noisy_box(0, np.ones(self.shape).ravel(), deviation)

    def readings(self, maze: Maze, directions: Array, goals: tuple[int, ...]) -> Windows:
        """Returns the reading in each state."""
        return Windows(self, maze, directions, goals)


class Windows(LazyReadings):
    """What a `Grid` reads in each state of a maze."""

    def __init__(self, grid: Grid, maze: Maze, directions: Array, goals: tuple[int, ...]) -> None:
        raster = maze.raster(grid.radius)
        self._offsets = _offsets(grid, *raster.shape)
        self.shape = len(maze.positions) * len(directions), len(self._offsets[0])
        self.dtype = np.dtype(np.float32)
        bits = _BITS if grid.wall_planes > 1 else _BITS[SOLID:]
        self._planes = (raster >> bits & 1).astype(np.float32).ravel()
        self._grid, self._width = grid, raster.shape[1]
        self._directions = directions.astype(int).tolist()
        self._positions = maze.positions
        self._goals = [maze.positions[goal].tolist() for goal in goals]

    def draw(self, state: int) -> Array:
        """Returns a new reading."""
        cell, heading = divmod(state, len(self._directions))
        x, y = self._positions[cell].tolist()
        reading: Array = self._planes[y * self._width + x :].take(self._offsets[heading])
        dx, dy = self._directions[heading]
        for goal_x, goal_y in self._goals:
            reading[goal_flag(self._grid, goal_x - x, goal_y - y, dx, dy)] = 1
        return reading


_BITS = np.arange(SOLID + 2, dtype=np.uint8)[:, None, None]
"""The bits of a raster, and one more that is never set, for the goal's plane."""


@functools.lru_cache(maxsize=64)
def _offsets(grid: Grid, height: int, width: int) -> list[Array]:
    """Returns, for each heading, where each flag lies in the planes, from the window's corner."""
    square = np.arange(height * width).reshape(height, width)[: grid.shape[1], : grid.shape[1]]
    offsets = []
    for heading in range(4):
        bits = [wall_bit(grid, heading, plane) for plane in range(grid.wall_planes)]
        planes = np.array([*bits, SOLID + 1]) - (SOLID if grid.wall_planes == 1 else 0)
        offsets.append((planes[:, None, None] * height * width + np.rot90(square, heading)).ravel())
    return offsets


def wall_bit(grid: Grid, heading: int, plane: int) -> int:
    """Returns the bit of a maze's raster that a plane of walls shows."""
    return SOLID if grid.wall_planes == 1 else int(SIDES[heading, 2 * plane])


def goal_flag(grid: Grid, x: int, y: int, dx: int, dy: int) -> int:
    """Returns the place in a reading of a goal that lies `(x, y)` from an agent facing (dx, dy)."""
    radius, planes = grid
    edge = 2 * radius
    row, column = radius - x * dx - y * dy, radius + y * dx - x * dy
    row = 0 if row < 0 else edge if row > edge else row
    column = 0 if column < 0 else edge if column > edge else column
    return (planes * (edge + 1) + row) * (edge + 1) + column

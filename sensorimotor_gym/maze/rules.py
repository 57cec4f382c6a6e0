"""The floor cells of a layout, and how they connect."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.maze.layout import MOVES, Layout

SOLID = 4
"""The bit of `Maze.raster` that says that a cell is wall. Bits 0 to 3 are its sides."""

ALL_WALL = 31


class Maze(ArrayOwner):
    """A layout with its floor cells numbered, row by row.

    Attributes:
        positions: The `(x, y)` of each cell.
        walls: The four wall flags of each cell: up, down, right and left.
        neighbours: The cell beyond each side, or the cell itself if a wall is in the way.
        numbers: The number of the cell at `[y, x]`, or -1 in a wall.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        y, x = layout.floor.nonzero()
        self.positions = np.array([x, y]).T.copy()
        self.walls = layout.walls[y, x]
        self.numbers: Array = np.full(layout.floor.shape, -1, np.int32)
        self.numbers[y, x] = np.arange(len(x))
        width = layout.floor.shape[1]
        reached = (y * width + x)[:, None] + (MOVES[:, 1] * width + MOVES[:, 0]) * ~self.walls
        self.neighbours: Array = self.numbers.take(reached)

    @cached_property
    def areas(self) -> Array:
        """A label for each cell, which the cells that it can reach share."""
        return _label_areas(self.neighbours)

    def raster(self, margin: int) -> Array:
        """Returns the walls as bits, indexed `[y, x]`, inside a margin of solid wall."""
        height, width = self.numbers.shape
        bits = np.full((height + 2 * margin, width + 2 * margin), ALL_WALL, np.uint8)
        x, y = self.positions.T + margin
        bits[y, x] = np.packbits(self.walls, axis=1, bitorder="little")[:, 0]
        return bits

    def cell_at(self, name: str, cell: Any) -> int:
        """Returns the number of the floor cell `(x, y)`, which errors call `name`."""
        height, width = self.numbers.shape
        pair = np.asarray(cell)
        if pair.shape != (2,) or pair.dtype.kind not in "iuf" or (pair != pair.round()).any():
            raise ValueError(
                f'{name} must be a pair of whole numbers (x, y), or "random", got {cell!r}'
            )
        x, y = pair.tolist()
        if not (0 <= x < width and 0 <= y < height):
            raise ValueError(
                f"{name} {(x, y)} is outside the maze: x must be from 0 to {width - 1} "
                f"and y from 0 to {height - 1}"
            )
        number = int(self.numbers[int(y), int(x)])
        if number < 0:
            nearest = self.positions[np.abs(self.positions - pair).sum(axis=1).argmin()]
            raise ValueError(
                f"{name} {(x, y)} is a wall; it must be a floor cell, "
                f"such as {tuple(nearest.tolist())}"
            )
        return number

    def start_cells(self, starts: Sequence[int], goals: Sequence[int]) -> Array:
        """Returns the given starts that lead to a goal or, with none given, every such cell.

        With no goal, they are the given starts or else the largest connected area.
        """
        candidates = np.array(starts) if starts else np.arange(len(self.positions))
        if not goals:
            in_largest = self.areas == np.bincount(self.areas).argmax()
            return candidates if starts else candidates[in_largest]
        candidates = candidates[~np.isin(candidates, goals)]
        goal = self._cell(goals[0])
        if starts and not len(candidates):
            raise ValueError(f"the start is the goal, {goal}; pass another start= or goal=")
        candidates = candidates[np.isin(self.areas[candidates], self.areas[list(goals)])]
        if not len(candidates):
            origin = f"the start {self._cell(starts[0])}" if starts else "any other cell"
            raise ValueError(
                f"the goal {goal} cannot be reached from {origin}; "
                'pass another start=(x, y) or goal=(x, y), or task="explore"'
            )
        return candidates

    def shortest_path(self, starts: Sequence[int], goals: Sequence[int]) -> list[int]:
        """Returns the cells from a start to a goal, of those that are closest, or else nothing."""
        neighbours, wanted = self.neighbours.ravel().data, set(starts)
        onward, frontier = dict.fromkeys(goals, -1), list(goals)
        for cell in frontier:
            if cell in wanted:
                path = [cell]
                while onward[path[-1]] >= 0:
                    path.append(onward[path[-1]])
                return path
            for neighbour in neighbours[4 * cell : 4 * cell + 4]:
                if neighbour not in onward:
                    onward[neighbour] = cell
                    frontier.append(neighbour)
        return []

    def _cell(self, number: int) -> tuple[int, ...]:
        return tuple(self.positions[number].tolist())


def _label_areas(table: Array) -> Array:
    """Numbers the connected areas. Importing SciPy for this would take longer than `gym.make`."""
    neighbours = table.ravel().data
    labels = [-1] * len(table)
    for first in range(len(labels)):
        if labels[first] < 0:
            labels[first] = first
            frontier = [first]
            for cell in frontier:
                for neighbour in neighbours[4 * cell : 4 * cell + 4]:
                    if labels[neighbour] < 0:
                        labels[neighbour] = first
                        frontier.append(neighbour)
    return np.array(labels)

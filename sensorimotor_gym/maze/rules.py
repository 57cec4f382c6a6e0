"""The rules of a maze, which turn a layout into tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.layout import MOVES, Layout


class Maze:
    """A layout with its floor cells numbered as states, row by row.

    Attributes:
        positions: The `(x, y)` of each state.
        walls: The four wall flags of each state, in the order of the actions.
        next_states: Where each action leads: one cell on, or nowhere if a wall is in the way.
    """

    def __init__(self, layout: Layout) -> None:
        y, x = np.nonzero(layout.floor)
        self.positions = np.stack([x, y], axis=1)
        self.walls = layout.walls[y, x]
        self._state_at: Array = np.full(layout.floor.shape, -1, np.int32)
        self._state_at[y, x] = np.arange(len(x))
        reached = self.positions[:, None] + MOVES * ~self.walls[..., None]
        self.next_states = self._state_at[reached[..., 1], reached[..., 0]]
        self._areas = _label_areas(self.next_states)

    def state_at(self, name: str, cell: Any) -> int:
        """Returns the state of the floor cell `(x, y)`, which errors call `name`."""
        height, width = self._state_at.shape
        pair = np.asarray(cell)
        if pair.shape != (2,) or pair.dtype.kind not in "iuf" or (pair != pair.round()).any():
            raise ValueError(f"{name} must be a pair of whole numbers (x, y), got {cell!r}")
        x, y = pair.tolist()
        if not (0 <= x < width and 0 <= y < height):
            raise ValueError(
                f"{name} {(x, y)} is outside the maze: x must be from 0 to {width - 1} "
                f"and y from 0 to {height - 1}"
            )
        state = int(self._state_at[int(y), int(x)])
        if state < 0:
            nearest = self.positions[np.abs(self.positions - pair).sum(axis=1).argmin()]
            raise ValueError(
                f"{name} {(x, y)} is a wall; it must be a floor cell, "
                f"such as {tuple(nearest.tolist())}"
            )
        return state

    def start_states(self, starts: Sequence[int], goals: Sequence[int]) -> Array:
        """Returns the given starts that lead to a goal or, with none given, every such cell.

        With no goal, they are the given starts or else the largest connected area.
        """
        candidates = np.array(starts) if starts else np.arange(len(self.positions))
        if not goals:
            in_largest = self._areas == np.bincount(self._areas).argmax()
            return candidates if starts else candidates[in_largest]
        candidates = candidates[~np.isin(candidates, goals)]
        goal = self._cell(goals[0])
        if starts and not len(candidates):
            raise ValueError(f"the start is the goal, {goal}; pass another start= or goal=")
        candidates = candidates[np.isin(self._areas[candidates], self._areas[list(goals)])]
        if not len(candidates):
            origin = f"the start {self._cell(starts[0])}" if starts else "any other cell"
            raise ValueError(
                f"the goal {goal} cannot be reached from {origin}; "
                'pass another start=(x, y) or goal=(x, y), or task="explore"'
            )
        return candidates

    def _cell(self, state: int) -> tuple[int, ...]:
        return tuple(self.positions[state].tolist())


def _label_areas(next_states: Array) -> Array:
    """Numbers the connected areas. Importing SciPy for this would take longer than `gym.make`."""
    neighbours = next_states.ravel().data
    labels = [-1] * len(next_states)
    for first in range(len(labels)):
        if labels[first] < 0:
            labels[first] = first
            frontier = [first]
            for state in frontier:
                for neighbour in neighbours[4 * state : 4 * state + 4]:
                    if labels[neighbour] < 0:
                        labels[neighbour] = first
                        frontier.append(neighbour)
    return np.array(labels)

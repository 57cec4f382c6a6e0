"""The sensors whose readings do not depend on the goal, and so are kept as a table."""

from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.motion import SIDES, unit_vectors
from sensorimotor_gym.maze.rules import Maze
from sensorimotor_gym.rng import bits
lazy from sensorimotor_gym.maze.raycasting import measure_everywhere

_NOISE_MARGIN = 8  # Standard deviations; further out than any draw can be.
_SYMBOL_KEY = np.uint64(1)


class Sensor(Protocol):
    """What a maze is read by. Each is a named tuple, so that kernels can take it too."""

    def space(self, shape: tuple[int, int], deviation: float) -> gym.Space[Any]:
        """Returns the space of readings, in mazes up to this height and width."""

    def readings(self, maze: Maze, directions: Array, goals: tuple[int, ...]) -> Any:
        """Returns the clean reading in the middle of each cell, facing in each direction."""


def noisy_box(low: Any, high: Array, deviation: float) -> gym.spaces.Box:
    """Returns a Box that holds these clean readings with any noise of this deviation."""
    margin = _NOISE_MARGIN * deviation
    low = np.broadcast_to(low, high.shape)
    return gym.spaces.Box((low - margin).astype(np.float32), (high + margin).astype(np.float32))


class Position(NamedTuple):
    """Reads `(x, y)` and, if the agent can turn, the unit vector ahead."""

    has_heading: bool

    def space(self, shape: tuple[int, int], deviation: float) -> gym.Space[Any]:
        """Returns the space of readings."""
        low, high = np.array([[-0.5, -0.5, -1, -1], [shape[1] - 0.5, shape[0] - 0.5, 1, 1]])
        size = 4 if self.has_heading else 2
        return noisy_box(low[:size], high[:size], deviation)

    def readings(self, maze: Maze, directions: Array, goals: tuple[int, ...]) -> Array:
        """Returns the reading in each state."""
        places = maze.positions.repeat(len(directions), axis=0)
        if self.has_heading:
            places = np.column_stack([places, np.tile(directions, (len(maze.positions), 1))])
        return places.astype(np.float32)


class Walls(NamedTuple):
    """Reads whether there is a wall ahead, behind, to the right and to the left."""

    sides: Array = SIDES

    def space(self, shape: tuple[int, int], deviation: float) -> gym.Space[Any]:
        """Returns the space of readings."""
        return noisy_box(0, np.ones(4), deviation)

    def readings(self, maze: Maze, directions: Array, goals: tuple[int, ...]) -> Array:
        """Returns the reading in each state."""
        flags: Array = maze.walls[:, self.sides[: len(directions)]]
        return flags.reshape(-1, 4).astype(np.float32)


class Symbols(NamedTuple):
    """Reads the symbol on the floor. They are scattered evenly, in the same way on any machine."""

    n_symbols: int

    def space(self, shape: tuple[int, int], deviation: float) -> gym.Space[Any]:
        """Returns the space of readings."""
        return gym.spaces.Discrete(self.n_symbols)

    def readings(self, maze: Maze, directions: Array, goals: tuple[int, ...]) -> Array:
        """Returns the reading in each state."""
        return self.scattered(len(maze.positions)).repeat(len(directions))

    def scattered(self, cells: int) -> Array:
        """Returns the symbol of each cell."""
        shuffled: Array = bits(_SYMBOL_KEY, np.arange(cells, dtype=np.uint64)).argsort()
        return shuffled % self.n_symbols


class Ranges(NamedTuple):
    """Reads the distance to the wall along some rays, from left to right.

    Attributes:
        rays: How far ahead and how far to the right each ray's unit vector points.
        reach: The most that a ray reads.
    """

    rays: Array
    reach: float

    @classmethod
    def of(cls, count: int, reach: float) -> Ranges:
        """Spreads the rays evenly round the agent, at most 90 degrees apart. One points ahead."""
        right, behind = unit_vectors(max(count, 4))[np.arange(count) - (count - 1) // 2].T
        return cls(np.column_stack([-behind, right]), reach)

    def space(self, shape: tuple[int, int], deviation: float) -> gym.Space[Any]:
        """Returns the space of readings."""
        return noisy_box(0, np.full(len(self.rays), self.reach), deviation)

    def readings(self, maze: Maze, directions: Array, goals: tuple[int, ...]) -> Array:
        """Returns the reading in each state."""
        ranges = np.empty((len(maze.positions) * len(directions), len(self.rays)), np.float32)
        measure_everywhere(self, maze.neighbours, directions, ranges)
        return ranges

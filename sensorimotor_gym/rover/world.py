"""What the metrics know of a rover, in place of tables."""

import dataclasses
from functools import cached_property
from typing import Any, Self

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.batch import NO_LIMIT
from sensorimotor_gym.compiling import kernel
from sensorimotor_gym.maze.episodes import Episode, Rules
from sensorimotor_gym.maze.layouts import Layouts
from sensorimotor_gym.maze.motion import unit_vectors
from sensorimotor_gym.maze.sensors import Position
from sensorimotor_gym.maze.simulation import Simulation, set_pose
from sensorimotor_gym.maze.stepping import observe_mazes
from sensorimotor_gym.rover.batch import RoverBatch
from sensorimotor_gym.rover.driving import SPEEDS, keep_clear
from sensorimotor_gym.world import Chances, StateCells

_CELLS_AT_ONCE = 64


class RoverWorld(StateCells):
    """A rover's episode. Its states are cells of the true pose: a maze's cell, and a heading.

    Attributes:
        rules: Its settings.
        n_states: The number of states.
        terminal: Whether each state is at a goal.
        positions: The `(x, y)` of each cell of the maze.
    """

    def __init__(self, episode: Episode) -> None:
        self.episode, self.rules = episode, episode.course.rules
        self.terminal, self.positions = episode.terminal, episode.course.maze.positions
        self.n_states = len(self.terminal)

    def frozen(self) -> Self:
        """Returns itself, as it has no tables that an env steps."""
        return self

    def poses(self, starts_only: bool = False) -> Array:
        """Returns each `(x, y, dx, dy)` that a misread may show, or that may be the start."""
        ahead = self.rules.motion.directions
        every = np.arange(len(self.positions) * len(ahead))
        cells, turns = np.divmod(
            self.episode.start_states(len(ahead)) if starts_only else every, len(ahead)
        )
        return np.column_stack([self.positions[cells], ahead[turns]])

    @cached_property
    def links(self) -> frozenset[tuple[int, int]]:
        """The pairs of different states that one step can pass between.

        They are found by driving from a lattice of poses, with errors of up to three deviations.
        """
        wheels, maze = self.rules.motion, self.episode.course.maze
        exact = wheels._replace(error=0.0, is_continuous=True)
        rules = self.rules._replace(motion=exact, sensor=Position(True), chances=Chances())
        levels = np.linspace(-1, 1, 5)
        speeds = np.stack(np.meshgrid(levels, levels), -1).reshape(-1, 2)
        speeds = speeds if wheels.is_continuous else SPEEDS
        offsets = np.array([-0.499, -0.3, -0.1, 0.1, 0.3, 0.499])
        ahead = unit_vectors(360)[np.add.outer(90 * np.arange(4), [-44, -22, 0, 22, 44]).ravel()]
        x, y, turn = np.meshgrid(offsets, offsets, np.arange(len(ahead)))
        lattice = np.column_stack([x.ravel(), y.ravel(), ahead[turn.ravel()]])
        start_areas = maze.areas[self.episode.start_states(1)]
        cells = np.flatnonzero(np.isin(maze.areas, start_areas) & ~self.terminal[::4])
        swarm = Swarm(self.episode, rules, min(len(cells), _CELLS_AT_ONCE) * len(lattice))
        links: set[tuple[int, int]] = set()
        for first in range(0, len(cells), _CELLS_AT_ONCE):
            some = np.resize(cells[first : first + _CELLS_AT_ONCE], swarm.count // len(lattice))
            poses = (np.pad(self.positions[some], [(0, 0), (0, 2)])[:, None] + lattice).reshape(
                -1, 4
            )
            for speed in np.concatenate([speeds * (1 + off * wheels.error) for off in (-3, 3)]):
                swarm.place(poses)
                before = swarm.states
                swarm.step(speed)
                pairs = np.unique((before * self.n_states + swarm.states)[before != swarm.states])
                links.update(divmod(pair, self.n_states) for pair in pairs.tolist())
        return frozenset(links)


class Swarm:
    """Rovers that can be put anywhere and take one action together, as a filter's particles.

    Their motion has its errors and slips, but their readings are clean.

    Attributes:
        count: The number of rovers.
    """

    def __init__(self, episode: Episode, rules: Rules, count: int) -> None:
        self._maze = maze = episode.course.maze
        goals = tuple(map(tuple, maze.positions[list(episode.goals)].tolist()))
        source = Layouts(dataclasses.replace(maze.layout, starts=(), goals=goals))
        clean = Chances(slip_probability=rules.chances.slip_probability)
        source.bind(rules._replace(chances=clean), None, None)
        self.count, self._batch = count, RoverBatch(source, count, NO_LIMIT)
        self._batch.seed(np.random.default_rng(0))
        self._batch.restart(np.ones(count, bool), source)

    @property
    def poses(self) -> Array:
        """The `(x, y, dx, dy)` of each rover."""
        return self._batch.whereabouts()

    @property
    def states(self) -> Array:
        """The state of each rover."""
        return self._batch.run.agents.states.copy()

    @property
    def readings(self) -> Array:
        """The flat, clean reading of each rover, which the next step overwrites."""
        return self._batch.copies.readings

    def place(self, poses: Array, read: bool = True) -> None:
        """Puts each rover at a pose, or as near as the walls allow."""
        x, y = np.rint(poses[:, :2]).astype(int).T
        cells = self._maze.numbers[y, x]
        if poses.shape != (self.count, 4) or cells.min() < 0:
            raise ValueError(f"each of {self.count} rovers needs a pose on the floor")
        self._batch.copies.rows[:] = cells
        _place(self._batch.run, np.ascontiguousarray(poses, float))
        if read:
            observe_mazes(self._batch.run)

    def step(self, action: Any) -> None:
        """Takes one action, or one for each rover. A rover at a goal goes on."""
        run = self._batch.run
        run.copies.ended[:] = False
        (run.motion.speeds if run.motion.is_continuous else run.copies.actions)[...] = action
        if not self._batch.advance():
            raise ValueError(f"a rover has no action {action!r}")


@kernel
def _place(run: Simulation, poses: Array) -> None:
    for n in range(len(poses)):
        cell = run.copies.rows[n]
        x, y = (
            poses[n, 0] - run.atlas.positions[cell, 0],
            poses[n, 1] - run.atlas.positions[cell, 1],
        )
        run.copies.rows[n], x, y = keep_clear(run.atlas.neighbours, cell, x, y)
        set_pose(run.agents, n, (x, y, poses[n, 2], poses[n, 3]))

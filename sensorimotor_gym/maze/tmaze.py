"""The T-maze of Bakker, "Reinforcement Learning with Long Short-Term Memory"."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array, read_only
from sensorimotor_gym.base import REMAKE, Painter
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.env import WorldEnv
from sensorimotor_gym.maze.episodes import Course, Episode, Rules, chances_and_cost_of
from sensorimotor_gym.maze.layout import Layout
from sensorimotor_gym.maze.motion import KEYS, Compass
from sensorimotor_gym.maze.rules import Maze
from sensorimotor_gym.maze.sensors import Walls, noisy_box
from sensorimotor_gym.maze.text import maze_text
from sensorimotor_gym.settings import guard_settings
from sensorimotor_gym.world import World
lazy from sensorimotor_gym.rendering.maze import CuePainter

_MAX_LENGTH = 999  # The registered step limit lets an agent finish that.


@guard_settings(REMAKE, positions="call gym.make again with length=...")
class TMazeEnv(WorldEnv):
    """A corridor whose first cell shows which arm pays at its far end.

    Actions 0 to 3 move up, down, right and left. A reading is a wall flag for each of those, and
    then the cue: 1 for up or -1 for down in the first cell, and 0 elsewhere. The cued arm pays 1,
    the other pays nothing, and both end the episode. The cue is part of the state.

    Args:
        length: The steps from the cue to the junction.
        noise_probability: The share of readings that get Gaussian noise.
        noise_variance: The variance of that noise on each sensor.
        misread_probability: The share of readings replaced by that of a state drawn evenly.
        slip_probability: The chance that the action is replaced by one drawn evenly from all.
        step_cost: What is taken from the reward of each step.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.

    Attributes:
        positions: The `(x, y)` of each state.
    """

    keys, key_help = KEYS["compass"]

    def __init__(
        self,
        *,
        length: int = 10,
        noise_probability: float = 0.2,
        noise_variance: float = 0.0,
        misread_probability: float = 0.0,
        slip_probability: float = 0.0,
        step_cost: float = 0.001,
        render_mode: str | None = None,
    ) -> None:
        self.length = check_integer("length", length, 1, _MAX_LENGTH)
        self.noise_probability, self.noise_variance = noise_probability, noise_variance
        self.misread_probability, self.slip_probability = misread_probability, slip_probability
        self.step_cost = step_cost
        chances, cost = chances_and_cost_of(self, reads_symbols=False)

        floor = np.zeros((5, self.length + 3), bool)
        floor[2, 1:-1] = floor[1:4, -2] = True
        maze = Maze(Layout.from_floor(floor))
        self._course = Course(maze, Rules(Compass(), Walls(), chances, cost, True))
        self.positions = read_only(np.tile(maze.positions, (2, 1)))
        x, y = self.positions.T
        cue = np.repeat([1, -1], len(maze.positions))
        is_right = (2 - y) * cue > 0
        next_states = np.concatenate([maze.neighbours, maze.neighbours + len(maze.positions)])
        world = World(
            next_states,
            np.column_stack([np.tile(maze.walls, (2, 1)), cue * (x == 1)]),
            is_right[next_states] - cost,
            y != 2,
            np.flatnonzero(x == 1),
            *chances,
            success=is_right,
        )
        space = noisy_box([0, 0, 0, 0, -1], np.ones(5), chances.noise_variance**0.5)
        super().__init__(world, space, render_mode=render_mode)

    def make_painter(self) -> Painter:
        """Returns the painter of this maze."""
        return CuePainter(self._course.maze.layout.floor.shape, self._course.rules)

    def describe(self, scene: Any, trail: Sequence[Any], observation: Array, /) -> str:
        """Returns the maze as text."""
        return maze_text(scene, np.array(trail), observation)

    def picture(self, scene: Any, trail: Sequence[Any], observation: Any) -> Any:
        """Returns the frame or the text of a moment. The goal shows only while the cue does."""
        cells = len(self._course.maze.positions)
        is_down, cell = divmod(trail[-1], cells)
        is_shown = scene.terminal[trail[-1]] or self.positions[cell, 0] == 1
        episode = Episode(self._course, (), (is_down * (cells - 1),) * int(is_shown), {})
        poses = np.column_stack([self.positions[list(trail)], [(0, -1)] * len(trail)])
        return super().picture(episode, poses, observation)

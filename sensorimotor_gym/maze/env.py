"""The maze environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array, read_only
from sensorimotor_gym.checks import check_choice, check_number
from sensorimotor_gym.env import REMAKE, Painter, WorldEnv
from sensorimotor_gym.maze.layout import Cell
from sensorimotor_gym.maze.reading import read_layout
from sensorimotor_gym.maze.rules import Maze
from sensorimotor_gym.maze.text import maze_text
from sensorimotor_gym.settings import guard_settings
from sensorimotor_gym.world import World

_NOISE_MARGIN = 8  # Standard deviations; further out than any draw can be.


@guard_settings(
    REMAKE,
    start="pass it to gym.make, or to reset(options=...)",
    goal="pass it to gym.make, or to reset(options=...)",
    positions="call gym.make again with layout=...",
)
class MazeEnv(WorldEnv):
    """A maze with a noisy position sensor, after Ezenkwu and Starkey (section V-A).

    Actions 0 to 3 move one cell up (y - 1), down, right and left, unless a wall is in the way.
    `info["state"]` is the true state, for metrics only.

    Args:
        layout: A path, a multi-line string, or rows as lists or an array. In text `#` is wall,
            `.` or a space is floor, `S` a start and `G` a goal.
        noise_probability: The share of readings that get Gaussian noise.
        noise_variance: The variance of that noise on each sensor. At 0 every reading is clean.
        slip_probability: The chance that the action is replaced by one drawn evenly from all four.
        sensor: `"position"` reads float32 `(x, y)`, one unit a cell from the top left. `"walls"`
            reads four flags in the order of the actions, so that many cells look alike.
        start: An `(x, y)` in place of the layout's starts. With neither, an episode starts in any
            cell that can reach the goal. Also an option of `reset`.
        goal: An `(x, y)` in place of the layout's goals. Also an option of `reset`.
        task: `"goal"` pays 1 and terminates at a goal. `"explore"` has no goal, as in the paper.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.

    Attributes:
        layout: The cells and walls.
        positions: The true `(x, y)` of each state.
    """

    keys = {"up": 0, "down": 1, "right": 2, "left": 3}  # noqa: RUF012
    key_help = "Arrow keys move"

    def __init__(
        self,
        layout: Any = None,
        *,
        noise_probability: float = 0.2,
        noise_variance: float = 0.0,
        slip_probability: float = 0.0,
        sensor: str = "position",
        start: Cell | None = None,
        goal: Cell | None = None,
        task: str = "goal",
        render_mode: str | None = None,
    ) -> None:
        self.noise_probability = check_number("noise_probability", noise_probability, 0, 1)
        self.noise_variance = check_number("noise_variance", noise_variance, 0, 1e12)
        self.slip_probability = check_number("slip_probability", slip_probability, 0, 1)
        self.sensor = check_choice("sensor", sensor, ["position", "walls"])
        self.task = check_choice("task", task, ["goal", "explore"])
        self.layout = read_layout(layout)
        self._maze = Maze(self.layout)
        self.positions = read_only(self._maze.positions)
        self.start, self.goal = start, goal

        top = np.array(self.layout.floor.shape[::-1]) - 1 if sensor == "position" else np.ones(4)
        margin = 0.5 * (sensor == "position") + _NOISE_MARGIN * self.noise_variance**0.5
        space = gym.spaces.Box(-margin, (top + margin).astype(np.float32))
        super().__init__(self._build(start, goal), space, render_mode=render_mode)

    def world_for(self, options: Mapping[str, Any] | None) -> World:
        """Returns the tables of an episode with the `start` and `goal` in `options`."""
        if not options:
            return super().world_for(None)
        for name in options:
            check_choice("a reset option", name, ["start", "goal"])
        return self._build(options.get("start", self.start), options.get("goal", self.goal))

    def make_painter(self) -> Painter:
        """Returns the painter of this maze."""
        from sensorimotor_gym.rendering.maze import MazePainter

        return MazePainter(self.layout, self.positions, self.sensor)

    @property
    def floor_plan(self) -> Painter | None:
        """The painter, if readings are places in its picture, for a map to be drawn there."""
        return self.painter if self.sensor == "position" else None

    def describe(self, world: World, trail: Sequence[int], observation: Array) -> str:
        """Returns the maze as text."""
        goals = self.positions[world.terminal]
        path = self.positions[list(trail)]
        return maze_text(self.layout, goals, path, observation, self.sensor)

    def _build(self, start: Cell | None, goal: Cell | None) -> World:
        maze = self._maze
        if self.task == "explore":
            if goal is not None:
                raise ValueError(f'task="explore" has no goal, got goal={goal!r}; use task="goal"')
            goal_cells: Sequence[Cell] = ()
        else:
            goal_cells = self.layout.goals if goal is None else [goal]
            if not goal_cells:
                raise ValueError(
                    'the layout has no goal; mark one with G, or pass goal=(x, y) or task="explore"'
                )
        start_cells = self.layout.starts if start is None else [start]
        starts = [maze.state_at("start", cell) for cell in start_cells]
        goals = [maze.state_at("goal", cell) for cell in goal_cells]
        terminal = np.zeros(len(maze.positions), bool)
        terminal[goals] = True
        return World(
            next_states=maze.next_states,
            observations=maze.positions if self.sensor == "position" else maze.walls,
            rewards=terminal[maze.next_states],
            terminal=terminal,
            start_states=maze.start_states(starts, goals),
            noise_probability=self.noise_probability,
            noise_variance=self.noise_variance,
            slip_probability=self.slip_probability,
        )

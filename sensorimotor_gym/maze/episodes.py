"""What an episode in a maze is made of: rules, a maze, and the goals in it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.checks import check_choice, check_integer, check_number, check_positive
from sensorimotor_gym.maze.grid import Grid
from sensorimotor_gym.maze.rules import Maze
from sensorimotor_gym.maze.sensors import Position, Ranges, Sensor, Symbols, Walls
from sensorimotor_gym.world import Chances, World, check_chances
lazy from sensorimotor_gym.maze.camera import Camera

MARKED, DRAWN = -1, -2
"""In place of a goal's cell: the goals that the maze marks, or one drawn for each episode."""

_WIDEST_DEFAULT_VIEW = 16


class Rules(NamedTuple):
    """The settings that hold in every episode.

    Attributes:
        motion: A `Compass`, `Turning` or `Wheels`.
        has_goal: Whether episodes end at a goal.
    """

    motion: Any
    sensor: Sensor
    chances: Chances
    step_cost: float
    has_goal: bool


def rules_of(env: Any, motion: Any, source: Source) -> Rules:
    """Checks the settings that an env has stored, and returns them as rules."""
    chances, cost = chances_and_cost_of(env, reads_symbols=env.sensor == "symbols")
    return Rules(motion, _sensor_of(env, motion, source), chances, cost, env.task == "goal")


def chances_and_cost_of(env: Any, reads_symbols: bool) -> tuple[Chances, float]:
    """Checks and returns the settings of noise, slip, misreads and step cost that an env stored."""
    chances = check_chances(
        Chances(*(getattr(env, name) for name in Chances._fields)), reads_symbols
    )
    check_number("noise_variance", chances.noise_variance, 0, 1e12)
    return chances, check_number("step_cost", env.step_cost, 0, 1e12)


def _sensor_of(env: Any, motion: Any, source: Source) -> Sensor:
    rays = check_integer("rays", env.rays, 1, 1024)
    reach = check_positive("max_range", env.max_range)
    check_number("max_range", env.max_range, 0, 1e12)
    size = check_integer("image_size", env.image_size, 8, 512)
    if env.sensor == "camera":
        if env.noise_variance > 1:
            raise ValueError(
                "a camera's noise_variance is in units of a pixel's whole range, so it is at most "
                f"1, got {env.noise_variance:g}; 0.01 is a deviation of a tenth of that range"
            )
        return Camera.of(size, env.noise_variance**0.5)
    if env.sensor == "grid":
        radius = env.view_radius or min(source.span, _WIDEST_DEFAULT_VIEW)
        return Grid(radius, 1 + source.has_thin_walls)
    if env.sensor == "symbols":
        return Symbols(env.n_symbols)
    if env.sensor == "ranges":
        return Ranges.of(rays, reach)
    return Walls() if env.sensor == "walls" else Position(motion.n_headings > 1)


def is_random(name: str, place: Any) -> bool:
    """Says whether a start or a goal is "random", and refuses any other word."""
    return isinstance(place, str) and bool(check_choice(f"{name} as a word", place, ["random"]))


class Course(ArrayOwner):
    """A maze under some rules, with the tables that are the same whatever the goal."""

    def __init__(self, maze: Maze, rules: Rules) -> None:
        self.maze, self.rules = maze, rules
        self._table: Array | None = None

    @cached_property
    def next_states(self) -> Array:
        """The state that each action leads to."""
        table: Array = self.rules.motion.next_states(self.maze.neighbours)
        return table

    @cached_property
    def costs(self) -> Array:
        """The reward of each action that does not reach a goal."""
        return np.full(self.next_states.shape, 0.0 - self.rules.step_cost)

    @cached_property
    def positions(self) -> Array:
        """The `(x, y)` of each state's cell."""
        return self.maze.positions.repeat(self.rules.motion.n_headings, axis=0)

    def readings(self, goals: tuple[int, ...]) -> Any:
        """Returns the clean reading in each state."""
        if self._table is not None:
            return self._table
        readings = self.rules.sensor.readings(self.maze, self.rules.motion.directions, goals)
        self._table = readings if isinstance(readings, np.ndarray) else None
        return readings


class Episode(NamedTuple):
    """All that is settled when an episode begins, but for its start. It takes little memory.

    Attributes:
        starts: The cells that it may start in, facing up; with none, any cell and heading.
        goals: The cells that end it.
        labels: What its infos say of it.
    """

    course: Course
    starts: tuple[int, ...]
    goals: tuple[int, ...]
    labels: dict[str, int]

    @property
    def terminal(self) -> Array:
        """Whether each state is at a goal."""
        headings = self.course.rules.motion.n_headings
        terminal = np.zeros(len(self.course.maze.positions) * headings, bool)
        for goal in self.goals:
            terminal[goal * headings : (goal + 1) * headings] = True
        return terminal

    def start_states(self, turns: int) -> Array:
        """Returns `turns` times each start's cell, plus each turn that it may face in."""
        cells = self.course.maze.start_cells(self.starts, self.goals)
        return np.ravel(cells[:, None] * turns + np.arange(1 if self.starts else turns))

    def build_world(self) -> Any:
        """Returns the episode's tables or, for a rover, what stands in for them."""
        course, rules, terminal = self.course, self.course.rules, self.terminal
        if hasattr(rules.motion, "build_world"):
            return rules.motion.build_world(self)
        return World(
            course.next_states,
            course.readings(self.goals),
            course.costs + terminal[course.next_states],
            terminal,
            self.start_states(rules.motion.n_headings),
            *rules.chances,
            success=terminal if rules.has_goal else None,
        )


class Source(Protocol):
    """Where episodes come from: some layouts, or generated levels.

    Attributes:
        shape: The greatest height and width of its mazes.
        span: The furthest that two floor cells lie apart, across or down.
        is_steady: Whether every episode has the same maze and goals.
        label: The key of `info` that says which maze an episode is in, if any.
    """

    shape: tuple[int, int]
    span: int
    is_steady: bool
    label: str | None

    @property
    def has_thin_walls(self) -> bool:
        """Whether any maze has walls between floor cells."""

    def bind(self, rules: Rules, start: Any, goal: Any) -> None:
        """Takes the rest of an env's settings, and checks them against the mazes."""

    def with_options(self, options: Mapping[str, Any] | None) -> Source:
        """Returns the source of an episode that `reset` starts with these options."""

    def draw(self, draws: tuple[float, float, float]) -> tuple[Episode, int, int]:
        """Returns an episode, and its start's cell and turn, given draws for start, maze, goal."""

    def episode(self, number: int, goal: int) -> Episode:
        """Returns the episode in a layout or level, whose goal is a cell or `MARKED`."""

"""Draws episodes from one layout or a list of them."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.checks import check_choice, check_integer
from sensorimotor_gym.maze.episodes import DRAWN, MARKED, Course, Episode, Rules, is_random
from sensorimotor_gym.maze.reading import read_layout, read_layouts
from sensorimotor_gym.maze.rules import Maze


class Ends(NamedTuple):
    """Where episodes may start and end, in each of some layouts.

    Attributes:
        choices: A row for each layout that may be drawn: its number, its first row of `starts`,
            its number of those, the turns that a start may face in, and its goal.
        starts: A row for each start: its cell and, for a drawn goal, the first row of its area in
            `by_area`, the area's size, and the start's own place in it.
        by_area: The cells of the layouts, with those that connect together.
    """

    choices: Array
    starts: Array
    by_area: Array


def draw_ends(ends: Ends, draws: tuple[float, float, float]) -> tuple[Any, Any, Any, Any]:
    """Returns a layout, a start's cell and turn, and a goal, given draws for start, maze, goal."""
    choices, starts, by_area = ends
    row = int(draws[1] * len(choices))
    turns, goal = choices[row, 3], choices[row, 4]
    pick = int(draws[0] * (choices[row, 2] * turns))
    start = choices[row, 1] + pick // turns
    if goal == DRAWN:
        size = starts[start, 2]
        goal = by_area[
            starts[start, 1] + (starts[start, 3] + 1 + int(draws[2] * (size - 1))) % size
        ]
    return choices[row, 0], starts[start, 0], pick % turns, goal


class Layouts(ArrayOwner):
    """The `Source` of a maze that is given.

    Attributes:
        courses: One for each layout.
        ends: The starts and goals.
    """

    def __init__(self, layout: Any, **hints: Any) -> None:
        several = read_layouts(layout, **hints)
        self.mazes = [Maze(each) for each in several or [read_layout(layout, **hints)]]
        self.label = "layout" if several else None
        height, width = np.max([maze.numbers.shape for maze in self.mazes], axis=0).tolist()
        self.shape = height, width
        self.span = max(int(np.ptp(maze.positions, axis=0).max(initial=1)) for maze in self.mazes)

    @property
    def has_thin_walls(self) -> bool:
        """Whether any layout has walls between floor cells."""
        return any(maze.layout.thin_walls.any() for maze in self.mazes)

    def bind(self, rules: Rules, start: Any, goal: Any) -> None:
        """Takes the rest of an env's settings, and checks them against the layouts."""
        self.rules = rules
        self.courses = [Course(maze, rules) for maze in self.mazes]
        self._settle({"start": start, "goal": goal})

    def with_options(self, options: Mapping[str, Any] | None) -> Self:
        """Returns the source of an episode that `reset` starts with these options."""
        if not options:
            return self
        for name in options:
            check_choice("a reset option", name, ["start", "goal", *filter(None, [self.label])])
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other._settle(self._settings | dict(options))
        return other

    def draw(self, draws: tuple[float, float, float]) -> tuple[Episode, int, int]:
        """Returns an episode, and its start's cell and turn, given draws for start, maze, goal."""
        number, cell, turn, goal = map(int, draw_ends(self.ends, draws))
        return self.episode(number, goal), cell, turn

    def episode(self, number: int, goal: int) -> Episode:
        """Returns the episode in a layout, whose goal is a cell or `MARKED`."""
        course, starts, goals, labels = kept = self._episodes[number]
        return kept if goals or goal == MARKED else Episode(course, starts, (goal,), labels)

    def marked(self, number: int) -> tuple[int, ...]:
        """Returns the cells of the goals that `MARKED` stands for in a layout."""
        return _cells(self.mazes[number], "goal", None) if self.rules.has_goal else ()

    def _settle(self, settings: dict[str, Any]) -> None:
        start, goal, chosen = settings["start"], settings["goal"], settings.get("layout")
        numbers: Any = range(len(self.mazes))
        if chosen is not None:
            numbers = [check_integer("the option layout", chosen, 0, len(self.mazes) - 1)]
        self._settings, self._episodes = copy.deepcopy(settings), {}
        is_drawn = is_random("goal", goal)
        choices, starts, by_area, n_starts, n_cells = [], [], [], 0, 0
        for number in numbers:
            maze = self.mazes[number]
            order = maze.areas.argsort(kind="stable") if is_drawn else np.zeros(0, int)
            try:
                episode = self._episodes[number] = self._usual_episode(number, start, goal)
                ends = _starts_by_goal(maze, episode, goal, order)
            except ValueError as error:
                raise ValueError(f"layout[{number}]: {error}" if self.label else error) from None
            if goal is None and MARKED not in ends:
                self._episodes[number] = episode._replace(goals=())
            turns = 1 if episode.starts else len(self.rules.motion.directions)
            for end, rows in ends.items():
                choices.append((number, n_starts, len(rows), turns, end))
                starts.append(rows + np.array([0, n_cells, 0, 0]))
                n_starts += len(rows)
            by_area.append(order)
            n_cells += len(order)
        self.is_steady = len(choices) == 1 and not is_drawn
        self.ends = Ends(np.array(choices), np.concatenate(starts), np.concatenate(by_area))

    def _usual_episode(self, number: int, start: Any, goal: Any) -> Episode:
        """Returns a layout's episode, with no goal if that is to be drawn."""
        maze = self.mazes[number]
        starts = () if is_random("start", start) else _cells(maze, "start", start)
        has_fixed_goal = self.rules.has_goal and not is_random("goal", goal)
        goals = _cells(maze, "goal", goal) if has_fixed_goal else ()
        if has_fixed_goal and not goals:
            raise ValueError(
                'the layout has no goal; mark one with G, or pass goal=(x, y), goal="random" or '
                'task="explore"'
            )
        check_goal_is_wanted(self.rules, goal)
        return Episode(
            self.courses[number], starts, goals, {"layout": number} if self.label else {}
        )


def check_goal_is_wanted(rules: Rules, goal: Any) -> None:
    """Refuses a goal in a task that has none."""
    if goal is not None and not rules.has_goal:
        raise ValueError(f'task="explore" has no goal, got goal={goal!r}; use task="goal"')


def _cells(maze: Maze, name: str, place: Any) -> tuple[int, ...]:
    """Returns the cell at a place or, with none, those that the layout marks."""
    places = getattr(maze.layout, f"{name}s") if place is None else [place]
    return tuple(maze.cell_at(name, each) for each in places)


def _starts_by_goal(maze: Maze, episode: Episode, goal: Any, order: Array) -> dict[int, Array]:
    """Returns the rows of `Ends.starts` for each goal that an episode may have.

    Where a layout marks cells as either end, as PointMaze does, each episode has one of its goals.
    """
    if is_random("goal", goal):
        return {DRAWN: _with_areas(maze, maze.start_cells(episode.starts, ()), order)}
    ends = {MARKED if goal is None else episode.goals[0]: episode.goals}
    if goal is None and set(maze.layout.starts) & set(maze.layout.goals):
        ends = {each: (each,) for each in episode.goals if episode.starts != (each,)} or ends
    return {
        end: maze.start_cells(episode.starts, goals)[:, None] * (1, 0, 0, 0)
        for end, goals in ends.items()
    }


def _with_areas(maze: Maze, cells: Array, order: Array) -> Array:
    """Returns the rows of `Ends.starts` for those cells that are not walled in."""
    first = np.searchsorted(maze.areas[order], maze.areas[cells])
    sizes = np.bincount(maze.areas)[maze.areas[cells]]
    if sizes.max() < 2:
        raise ValueError('goal="random" needs a second cell that can be reached from the start')
    rows: Array = np.column_stack([cells, first, sizes, order.argsort()[cells] - first])
    return rows[sizes > 1]

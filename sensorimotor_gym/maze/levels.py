"""Draws episodes from numbered mazes, which are made with integers alone.

So a level is the same on every machine and under every version of NumPy. The functions on arrays
run as plain Python for a single env, and compiled for a batch.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.checks import check_choice, check_integer
from sensorimotor_gym.maze.episodes import DRAWN, MARKED, Course, Episode, Rules, is_random
from sensorimotor_gym.maze.generator import doors_of, join
from sensorimotor_gym.maze.layout import Layout
from sensorimotor_gym.maze.layouts import check_goal_is_wanted
from sensorimotor_gym.maze.rules import Maze
from sensorimotor_gym.rng import bits

N_LEVELS = 2**31
ANYWHERE = -1
_LEVEL_KEY = np.uint64(0x5EED)
_MAX_SIZE = 255
_KEPT_CELLS = 200_000


class Blueprint(NamedTuple):
    """How to carve the levels of one size, and which to draw. Places are flat indexes.

    Attributes:
        doors: Each wall between rooms, and the two rooms. The first `n_coded` spell the level.
        rooms: The places that are always floor.
        n_cells: The floor cells of any level.
        start: A room's place, or `ANYWHERE`.
        goal: A room's place, `MARKED` for the level's own, or `DRAWN`.
        turns: The directions that a random start may face in.
    """

    doors: Array
    rooms: Array
    n_coded: int
    n_cells: int
    first_level: int
    n_levels: int
    start: int
    goal: int
    turns: int


def level_words(level: Any, index: Any) -> Any:
    """Returns 31 random bits of a level, for the door or the goal with this index."""
    return np.int64(bits(_LEVEL_KEY, (level << 20) + index) >> np.uint64(33))


def carve(doors: Any, n_coded: int, level: int, words: Any, work: Any) -> None:
    """Opens the doors of a level, so that exactly one way leads from any room to any other.

    The coded doors spell a one-to-one scramble of the level's lowest bits, so levels that differ
    there have different walls. Kruskal's algorithm takes the other doors in a random order.

    Args:
        doors: `Blueprint.doors`.
        n_coded: `Blueprint.n_coded`.
        level: The level.
        words: `level_words` of each door.
        work: The numbers of the doors, a union-find forest of single places, and the flat floor
            with no door open. All three are changed.
    """
    order, leaders, floor = work
    code, mask = level, (1 << n_coded) - 1
    for _ in range(3):
        code = (code * 0x2C9277B5 + 0x3C6EF35F) & mask
        code ^= code >> (n_coded + 1) // 2
    for place in range(len(order)):
        door = place
        if place >= n_coded:
            other = place + words[place] % (len(order) - place)
            door, order[other] = order[other], order[place]
        if (place >= n_coded or code >> place & 1) and join(
            leaders, doors[door][1], doors[door][2]
        ):
            floor[doors[door][0]] = True


def draw_level(plan: Blueprint, draw: float) -> int:
    """Returns a level, given a draw in [0, 1)."""
    return plan.first_level + int(draw * plan.n_levels)


def own_goal(plan: Blueprint, word: int) -> Any:
    """Returns the place of a level's goal, given its last word. It is never a fixed start."""
    room = word % len(plan.rooms)
    return plan.rooms[room - 1 if plan.rooms[room] == plan.start else room]


def draw_level_ends(
    plan: Blueprint, start: int, goal: int, draws: tuple[float, float, float]
) -> tuple[int, int, int]:
    """Returns a start's cell and turn and a goal's cell, drawing those that are negative."""
    turn = 0
    if start == ANYWHERE:
        start, turn = divmod(
            int(draws[0] * ((plan.n_cells - (goal >= 0)) * plan.turns)), plan.turns
        )
        start += 0 <= goal <= start
    if goal == DRAWN:
        goal = (start + 1 + int(draws[2] * (plan.n_cells - 1))) % plan.n_cells
    return start, turn, goal


class Levels(ArrayOwner):
    """The `Source` of generated mazes.

    Attributes:
        plan: What kernels need.
    """

    has_thin_walls = is_steady = False
    label: str | None = "level"

    def __init__(self, size: int, start_level: int, num_levels: int) -> None:
        size = check_integer("size", size, 5, _MAX_SIZE)
        first = check_integer("start_level", start_level, 0, N_LEVELS - 1)
        count = check_integer("num_levels", num_levels, 0, N_LEVELS - first) or N_LEVELS - first
        self.shape, self.span = (size + 2, size + 2), size - 1
        self._rooms = np.zeros(self.shape, bool)
        self._rooms[1 : size + 1 : 2, 1 : size + 1 : 2] = True
        doors, n_coded = _coded_first(doors_of(size, size), size)
        rooms = np.flatnonzero(self._rooms)
        n_cells = 2 * len(rooms) - 1 + (0 if size % 2 else size)  # An even size ends in alcoves.
        self.plan = Blueprint(doors, rooms, n_coded, n_cells, first, count, ANYWHERE, MARKED, 1)
        self._doors = doors.tolist()
        self._kept: dict[int, tuple[Course, int]] = {}

    def bind(self, rules: Rules, start: Any, goal: Any) -> None:
        """Takes the rest of an env's settings, and checks them against the levels."""
        self.rules = rules
        self.plan = self.plan._replace(turns=len(rules.motion.directions))
        self.plan = self._plan_with({"start": start, "goal": goal})

    def with_options(self, options: Mapping[str, Any] | None) -> Self:
        """Returns the source of an episode that `reset` starts with these options."""
        if not options:
            return self
        other = object.__new__(type(self))
        vars(other).update(vars(self), plan=self._plan_with(options))
        return other

    def draw(self, draws: tuple[float, float, float]) -> tuple[Episode, int, int]:
        """Returns an episode, and its start's cell and turn, given draws for start, maze, goal."""
        plan, level = self.plan, draw_level(self.plan, draws[1])
        course, word = self._level(level)
        place = own_goal(plan, word) if plan.goal == MARKED else plan.goal
        ends = plan.start, place if self.rules.has_goal else MARKED
        start, goal = (course.maze.numbers.item(each) if each >= 0 else each for each in ends)
        cell, turn, goal = draw_level_ends(plan, start, goal, draws)
        return self._episode(course, level, goal), cell, turn

    def episode(self, number: int, goal: int) -> Episode:
        """Returns the episode in a level, whose goal is a cell or, with no goal, `MARKED`."""
        return self._episode(self._level(number)[0], number, goal)

    def _episode(self, course: Course, level: int, goal: int) -> Episode:
        start = self.plan.start
        starts = () if start == ANYWHERE else (course.maze.numbers.item(start),)
        return Episode(course, starts, (goal,) if goal >= 0 else (), {"level": level})

    def _level(self, level: int) -> tuple[Course, int]:
        """Returns a level's course and its last word. The first few are kept."""
        if level in self._kept:
            return self._kept[level]
        plan, floor = self.plan, self._rooms.copy()
        words = level_words(level, np.arange(len(plan.doors) + 1)).tolist()
        work = list(range(len(plan.doors))), list(range(floor.size)), floor.ravel().data
        carve(self._doors, plan.n_coded, level, words, work)
        made = Course(Maze(Layout.from_floor(floor)), self.rules), words[-1]
        if max(plan.n_levels, len(self._kept)) * floor.size <= _KEPT_CELLS:
            self._kept[level] = made
        return made

    def _plan_with(self, options: Mapping[str, Any]) -> Blueprint:
        plan = self.plan
        for name, value in options.items():
            if check_choice("a reset option", name, ["start", "goal", "level"]) == "level":
                level = check_integer("the option level", value, 0, N_LEVELS - 1)
                plan = plan._replace(first_level=level, n_levels=1)
            elif name == "start":
                is_free = value is None or is_random(name, value)
                plan = plan._replace(start=ANYWHERE if is_free else self._room(name, value))
            else:
                check_goal_is_wanted(self.rules, value)
                goal = MARKED if value is None else DRAWN if is_random(name, value) else None
                plan = plan._replace(goal=self._room(name, value) if goal is None else goal)
        if plan.start == plan.goal >= 0:
            raise ValueError("the start is the goal; pass another start= or goal=")
        return plan

    def _room(self, name: str, place: Any) -> int:
        rooms = Maze(Layout.from_floor(self._rooms))
        try:
            return int(self.plan.rooms[rooms.cell_at(name, place)])
        except ValueError as error:
            raise ValueError(f"{error}; only odd x and y are floor in every level") from None


def _coded_first(doors: Array, size: int) -> tuple[Array, int]:
    """Moves to the front up to 31 doors that can each be open or shut, whatever the others are.

    Each is a room's door up or its door left, never both. So they close no loop, and each room
    keeps a door towards the top left.
    """
    y, x = np.divmod(doors[:, 2], size + 2)
    leads_left = doors[:, 2] - doors[:, 0] == 1
    is_inner = (np.minimum(x, y) > 1) & (np.maximum(x, y) <= size)
    coded = np.flatnonzero(is_inner & (leads_left == ((x + y) % 4 == 0)))
    coded = coded[np.arange(min(len(coded), 31)) * len(coded) // min(len(coded), 31)]
    return np.concatenate([doors[coded], np.delete(doors, coded, axis=0)]), len(coded)

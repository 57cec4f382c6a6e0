"""The mazes of a batch as flat arrays, and how a copy begins an episode in one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import generic, inline
from sensorimotor_gym.maze.episodes import MARKED
from sensorimotor_gym.maze.generator import join
from sensorimotor_gym.maze.layout import MOVES
from sensorimotor_gym.maze.layouts import Ends, draw_ends
from sensorimotor_gym.maze.levels import (
    Blueprint,
    carve,
    draw_level,
    draw_level_ends,
    level_words,
    own_goal,
)
from sensorimotor_gym.maze.rules import ALL_WALL, Maze

for _shared in (join, draw_ends, carve, draw_level, draw_level_ends, level_words, own_goal):
    inline(_shared)

SLOT = np.dtype(
    [(name, "i8") for name in ("first", "n_cells", "corner", "width", "first_goal", "n_goals")]
)


class Atlas(NamedTuple):
    """Some mazes, each in a slot, with their cells numbered one after another.

    Attributes:
        slots: For each maze, its cells, where its raster begins, how wide that is, and its goals.
        neighbours: The cell beyond each side of a cell, or itself at a wall.
        positions: The `(x, y)` of each cell.
        is_marked: Whether each cell is a goal that its maze marks.
        marked: Those cells, and then a spare place for a goal that is not marked.
        symbols: The symbol of each cell, if the sensor reads those.
        rasters: The flat `Maze.raster` of each maze.
        margin: The margin of those.
    """

    slots: Array
    neighbours: Array
    positions: Array
    is_marked: Array
    marked: Array
    symbols: Array
    rasters: Array
    margin: int


def new_atlas(mazes: Sequence[Maze], goals: Sequence[Sequence[int]], sensor: Any) -> Atlas:
    """Returns an atlas of mazes, each with its marked goals, for a sensor to read."""
    margin = getattr(sensor, "radius", 0)
    rasters = [maze.raster(margin) for maze in mazes]
    slots = np.zeros(len(mazes), SLOT)
    slots["n_cells"] = [len(maze.positions) for maze in mazes]
    slots["width"] = [raster.shape[1] for raster in rasters]
    slots["n_goals"] = list(map(len, goals))
    areas = np.array([raster.size for raster in rasters])
    sizes = {"first": slots["n_cells"], "corner": areas, "first_goal": slots["n_goals"]}
    for name, size in sizes.items():
        slots[name] = size.cumsum() - size
    firsts, counts = slots["first"].tolist(), slots["n_cells"].tolist()
    marked = [first + goal for first, own in zip(firsts, goals, strict=True) for goal in own]
    neighbours = [maze.neighbours + first for maze, first in zip(mazes, firsts, strict=True)]
    symbols = list(map(sensor.scattered, counts)) if hasattr(sensor, "scattered") else [[0]]
    return Atlas(
        slots=slots,
        neighbours=np.concatenate(neighbours).astype(np.uint32),
        positions=np.concatenate([maze.positions for maze in mazes]).astype(np.int32),
        is_marked=np.bincount(np.array(marked, int), minlength=sum(counts)) > 0,
        marked=np.array([*marked, 0], np.int64),
        symbols=np.concatenate(symbols),
        rasters=np.concatenate([raster.ravel() for raster in rasters]),
        margin=margin,
    )


class Quarry(NamedTuple):
    """A blueprint of levels, with the scratch arrays to carve one. Each copy has its own slot."""

    plan: Blueprint
    side: int
    has_goal: bool
    words: Array
    order: Array
    leaders: Array
    floor: Array
    numbers: Array

    @classmethod
    def of(cls, plan: Blueprint, side: int, has_goal: bool) -> Quarry:
        """Returns the quarry of mazes with this side, outer wall included."""
        words, order = (np.zeros(len(plan.doors), np.int64) for _ in range(2))
        leaders, numbers = (np.zeros(side**2, np.int64) for _ in range(2))
        return cls(plan, side, has_goal, words, order, leaders, np.zeros(side**2, bool), numbers)


@generic
def draw_episode(source: Any, atlas: Atlas, n: int, draws: Any) -> tuple[int, int, int, int, int]:
    """Draws an episode for copy `n`, as `Source.draw` does.

    Returns:
        Its slot, its layout or level, its start's cell and turn, and its goal's cell or `MARKED`.
        Cells are numbered within the slot.
    """
    raise NotImplementedError


@draw_episode.register(Ends)
def _draw_layout(source: Ends, atlas: Atlas, n: int, draws: Any) -> tuple[int, int, int, int, int]:
    layout, cell, turn, goal = draw_ends(source, draws)
    return layout, layout, cell, turn, goal


@draw_episode.register(Quarry)
def _draw_level(source: Quarry, atlas: Atlas, n: int, draws: Any) -> tuple[int, int, int, int, int]:
    plan, numbers = source.plan, source.numbers
    level = draw_level(plan, draws[1])
    for door in range(len(source.order)):
        source.words[door], source.order[door] = level_words(level, door), door
    for place in range(len(source.floor)):
        source.leaders[place], source.floor[place] = place, False
    for place in plan.rooms:
        source.floor[place] = True
    carve(
        plan.doors, plan.n_coded, level, source.words, (source.order, source.leaders, source.floor)
    )
    _fill_slot(source, atlas, atlas.slots[n])
    goal = plan.goal
    if goal == MARKED and source.has_goal:
        goal = own_goal(plan, level_words(level, len(source.order)))
    start = numbers[plan.start] if plan.start >= 0 else plan.start
    cell, turn, goal = draw_level_ends(plan, start, numbers[goal] if goal >= 0 else goal, draws)
    return n, level, cell, turn, goal


@inline
def _fill_slot(source: Quarry, atlas: Atlas, slot: Any) -> None:
    """Puts the floor that has been carved in a slot."""
    floor, numbers, side, count = source.floor, source.numbers, source.side, 0
    for place in range(len(floor)):
        numbers[place] = count
        count += floor[place]
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            place, bits = y * side + x, ALL_WALL
            if floor[place]:
                cell, bits = slot["first"] + numbers[place], 0
                atlas.positions[cell, 0], atlas.positions[cell, 1] = x, y
                for move in range(4):
                    beyond = place + MOVES[move, 1] * side + MOVES[move, 0]
                    reached = beyond if floor[beyond] else place
                    atlas.neighbours[cell, move] = slot["first"] + numbers[reached]
                    bits |= (reached == place) << move
            row = slot["corner"] + (y + atlas.margin) * slot["width"]
            atlas.rasters[row + x + atlas.margin] = bits

"""Shows a maze as it was understood."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

from sensorimotor_gym.files import replacing
from sensorimotor_gym.maze.layout import Cell, Layout
from sensorimotor_gym.maze.rules import Maze
from sensorimotor_gym.maze.text import plan_text

_WIDEST, _MOST_LISTED = 160, 6


def run_show(layout: Layout, out: Path | None) -> None:
    """Prints the maze and its facts and, with `out`, writes its picture."""
    maze, (height, width) = Maze(layout), layout.floor.shape
    starts, goals = (
        [int(maze.numbers[y, x]) for x, y in ends] for ends in (layout.starts, layout.goals)
    )
    is_drawn = bool(set(starts) & set(goals))
    goal = [each for each in goals if each != starts[0]][-1:] if is_drawn else goals
    path = maze.shortest_path(starts[:1] if is_drawn else starts, goal)
    cells = np.where(layout.floor, ".", "#")
    for mark, numbers in (("o", path), ("S", starts), ("G", goals)):
        cells[*maze.positions[numbers].T[::-1]] = mark
    if width <= _WIDEST:
        print(plan_text(cells, layout))
    elif out is None:
        print("It is too wide to print, so pass --out FILE.png to see it.")
    kind = "thin walls between its cells" if layout.thin_walls.any() else "whole cells as walls"
    print(f"The maze is {width} cells wide and {height} high, and has {kind}.")
    apart = len(maze.positions) - np.bincount(maze.areas).max()
    cut_off = f" Of those, {apart:,} are cut off from its largest area." if apart else ""
    print(f"It has {len(maze.positions):,} free cells.{cut_off}")
    print(_ends("start", layout.starts), _ends("goal", layout.goals))
    if path:
        print(f"The shortest path, marked with o, takes {len(path) - 1:,} steps.")
    elif starts and goals:
        print("No path leads from a start to a goal.")
    if is_drawn:
        print("Some cells may be either end, so each episode draws one of the goals.")
    if out is not None:
        _draw(layout, bool(path), out)


def _ends(name: str, cells: tuple[Cell, ...]) -> str:
    if len(cells) < 2:
        return f"Its {name} is at {cells[0]}." if cells else f"It marks no {name}."
    more = " and so on" * (len(cells) > _MOST_LISTED)
    return f"Its {len(cells):,} {name}s are at {', '.join(map(str, cells[:_MOST_LISTED]))}{more}."


def _draw(layout: Layout, has_goal: bool, out: Path) -> None:
    task = "goal" if has_goal else "explore"
    env = gym.make("CustomMaze-v0", layout=layout, task=task, render_mode="rgb_array")
    env.reset(seed=0)
    with replacing(out) as file:
        Image.fromarray(np.asarray(env.render())).save(file, "png")
    print(f"Wrote {out}")

"""The pictures of `render_mode="ansi"`, in plain characters."""

from collections.abc import Mapping

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.layout import MOVES, Layout
from sensorimotor_gym.robot import camera

_LETTERS = np.array(list("RGB#"))
_ROOM_ROWS = 13


def _lines(grid: Array) -> str:
    return "".join("".join(row) + "\n" for row in grid.tolist())


def maze_text(layout: Layout, goals: Array, trail: Array, reading: Array, sensor: str) -> str:
    """Shows the agent as `A`, its trail as `o`, goals as `G` and a stray reading as `?`."""
    grid = np.where(layout.floor, ".", "#")
    grid[trail[:, 1], trail[:, 0]] = "o"
    grid[goals[:, 1], goals[:, 0]] = "G"
    if sensor == "position":
        x, y = np.clip(reading.round(), 0, np.array(grid.shape[::-1]) - 1).astype(int)
        grid[y, x] = "?"
    x, y = trail[-1].tolist()
    grid[y, x] = "A"
    if layout.thin_walls.any():
        grid = _with_sides(grid, layout)
    values = ", ".join(f"{value:.2f}" for value in reading)
    return f"{_lines(grid)}position ({x}, {y}), reading ({values})\n"


def _with_sides(cells: Array, layout: Layout) -> Array:
    """Spreads the cells out, to make room for the walls between them."""
    grid = np.full(2 * np.array(cells.shape) + 1, " ")
    grid[::2, ::2] = "#"
    grid[1::2, 1::2] = cells
    y, x, side = np.nonzero(layout.walls)
    grid[2 * y + 1 + MOVES[side, 1], 2 * x + 1 + MOVES[side, 0]] = "#"
    return grid


def robot_text(scene: camera.Scene, caption: str, sensors: Mapping[str, float]) -> str:
    """Shows the room with the robot as `A` and its view as dots, then the camera and sensors."""
    image = camera.film(scene)
    shape = np.array([_ROOM_ROWS, 2 * _ROOM_ROWS - 1])
    room = np.full(shape, " ")

    def mark(points: Array, letters: Array | str) -> None:
        cells = ((points[..., ::-1] / camera.ROOM_RADIUS + 1) / 2 * (shape - 1)).round().astype(int)
        room[cells[..., 0], cells[..., 1]] = letters

    hits = np.stack(camera.ray_directions(scene.heading), axis=1) * image.distances[:, None]
    mark(np.linspace(0, 1, _ROOM_ROWS * 2)[:, None, None] * hits, ".")
    mark(scene.centers, _LETTERS[scene.colors])
    mark(np.zeros(2), "A")
    walled = np.pad(room, 1, constant_values=_LETTERS[scene.wall_color])
    values = ", ".join(f"{name} {value:.2f}" for name, value in sensors.items())
    strip = "".join(_LETTERS[image.colors])
    return f"{_lines(walled)}camera [{strip}]\n{caption}\n{values}\n"

"""The picture of a robot world under `render_mode="ansi"`."""

from collections.abc import Mapping

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering.text import as_lines
from sensorimotor_gym.robot import camera

_LETTERS = np.array(list("RGB#"))
_ROOM_ROWS = 13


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
    return f"{as_lines(walled)}camera [{strip}]\n{caption}\n{values}\n"

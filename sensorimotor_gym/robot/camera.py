"""A ray-cast camera in the middle of a square room, and the blobs that it finds.

The camera stands at (0, 0), x runs right and y down, and headings are clockwise from up. Every
function works on any number of leading axes, so that one call films all the states of a world.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array

RED, GREEN, BLUE, GREY = range(4)
COLOR_NAMES = ("red", "green", "blue", "grey")

ROOM_RADIUS = 4.0
BODY_RADIUS = 0.35
FIELD_OF_VIEW = np.radians(120)
COLUMNS = 60
_FULL_HEIGHT_DISTANCE = 1.8


class Scene(NamedTuple):
    """What stands in the room.

    Attributes:
        heading: Where the camera points, in radians, shape (...).
        centers: The `(x, y)` of each round body, shape (..., bodies, 2).
        colors: The colour of each body, shape (..., bodies).
        wall_color: The colour of the walls.
    """

    heading: Array
    centers: Array
    colors: Array
    wall_color: int


class Image(NamedTuple):
    """What each ray hits first, from left to right, with shape (..., COLUMNS)."""

    colors: Array
    distances: Array

    @property
    def heights(self) -> Array:
        """The share of the picture's height that each column fills."""
        heights: Array = np.minimum(1.0, _FULL_HEIGHT_DISTANCE / self.distances)
        return heights


class Blob(NamedTuple):
    """The bounding box of the largest area of one colour. All are 0 if there is none.

    Attributes:
        size: The share of the picture that the box covers.
        position: The centre of the box, from 0 at the left edge to 1 at the right.
    """

    size: Array
    position: Array


def ray_directions(heading: Array) -> tuple[Array, Array]:
    """Returns the x and y of a unit vector through the middle of each column."""
    angles = heading[..., None] + ((np.arange(COLUMNS) + 0.5) / COLUMNS - 0.5) * FIELD_OF_VIEW
    return np.sin(angles), -np.cos(angles)


def film(scene: Scene) -> Image:
    """Casts one ray a column. Nearer things hide further ones."""
    dx, dy = ray_directions(scene.heading)
    distances = ROOM_RADIUS / np.maximum(np.abs(dx), np.abs(dy))
    colors = np.full(distances.shape, scene.wall_color, np.int8)
    for body in range(scene.centers.shape[-2]):
        x = scene.centers[..., body, 0, None]
        y = scene.centers[..., body, 1, None]
        along = x * dx + y * dy
        half_chord_squared = BODY_RADIUS**2 - (x * dy - y * dx) ** 2
        entry = along - np.sqrt(np.maximum(half_chord_squared, 0))
        hit = (half_chord_squared >= 0) & (along > 0) & (entry < distances)
        distances = np.where(hit, entry, distances)
        colors = np.where(hit, scene.colors[..., body, None], colors)
    return Image(colors, distances)


def largest_blob(image: Image, color: int) -> Blob:
    """Finds the run of neighbouring columns of `color` that covers the most pixels."""
    width, area, height, best_area, size, position = np.zeros((6, *image.colors.shape[:-1]))
    heights = image.heights
    for column in range(COLUMNS):
        inside = image.colors[..., column] == color
        width = (width + 1) * inside
        area = (area + heights[..., column]) * inside
        height = np.maximum(height, heights[..., column]) * inside
        larger = area > best_area
        best_area = np.where(larger, area, best_area)
        size = np.where(larger, width * height / COLUMNS, size)
        position = np.where(larger, (column + 1 - width / 2) / COLUMNS, position)
    return Blob(size, position)

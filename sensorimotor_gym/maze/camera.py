"""A first-person camera with a view of 90 degrees, which casts a ray for each column.

A colour is one integer, with red in its lowest byte. A column of the picture shows one upright
surface in two colours, so that a whole row is filled in vector instructions.
"""

import functools
import math
from statistics import NormalDist
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import Direct, inline, kernel, subroutine
from sensorimotor_gym.maze.layout import MAX_SIDE, MOVES
from sensorimotor_gym.maze.raycasting import NO_WALL, cast, turned
from sensorimotor_gym.maze.rules import Maze
from sensorimotor_gym.rng import bits
from sensorimotor_gym.world import LazyReadings

_TEXELS = 16
_HALF_HEIGHT = 0.5
"""How far the walls reach above and below the camera, in cells."""
_GOAL_RADIUS = 0.25
_FOG = 0.2
_CEILING, _FLOOR = (214, 220, 228), (150, 142, 130)


def _textures() -> Array:
    """Returns for each texture its two colours, and then each column's texels as bits."""
    v, u = np.indices((_TEXELS, _TEXELS))
    textures = [
        ((196, 84, 60), (226, 200, 180), (v % 4 == 3) | ((u + v // 4 * 4) % 8 == 0)),  # Bricks
        ((58, 112, 196), (150, 196, 228), (u + 1) // 2 % 2 == 1),  # Stripes
        ((222, 180, 66), (150, 108, 44), (u // 4 + v // 4) % 2 == 1),  # Tiles
        ((132, 92, 164), (214, 196, 226), abs(u - 7.5) + abs(v - 7.5) <= 6),  # A diamond
        ((36, 226, 104), (190, 236, 200), v // 2 % 4 == 2),  # The goal
    ]
    places = 1 << 8 * np.arange(3)
    return np.array([[places @ a, places @ b, *(ink << v).sum(axis=0)] for a, b, ink in textures])


_TEXTURES = _textures()
_GOAL_TEXTURE = len(_TEXTURES) - 1
_TEXTURE_KEY = np.uint64(3)


class Camera(NamedTuple):
    """Reads a square uint8 picture. Walls carry four textures, and a goal is a green pillar.

    Attributes:
        backdrop: The colour of the ceiling or the floor, in each row.
        noise: The noise, in levels, that each 16 random bits stand for.
        columns: Scratch: for each column its two colours, its texels, and their height.
        colors: Scratch: the colour of each pixel.
        words: Scratch: the random bits of a picture.
    """

    backdrop: Array
    noise: Array
    columns: Array
    colors: Array
    words: Array

    @classmethod
    def of(cls, size: int, deviation: float) -> Camera:
        """Returns a camera whose noise has this deviation, as a share of a pixel's range."""
        offsets = np.arange(size) + 0.5 - size / 2
        distances = _HALF_HEIGHT * size / 2 / np.maximum(np.abs(offsets), 0.5)
        colors = np.where(offsets[:, None] < 0, _CEILING, _FLOOR) / (1 + _FOG * distances[:, None])
        return cls(
            backdrop=(colors.astype(int) @ (1 << 8 * np.arange(3))).astype(np.int32),
            noise=_noise_levels(deviation),
            columns=np.zeros((4, size), np.int32),
            colors=np.zeros(size**2, np.int32),
            words=np.zeros(-(-3 * size**2 // 4), np.uint64),
        )

    def space(self, shape: tuple[int, int], deviation: float) -> gym.Space[Any]:
        """Returns the space of readings."""
        return gym.spaces.Box(0, 255, (len(self.backdrop), len(self.backdrop), 3), np.uint8)

    def readings(self, maze: Maze, directions: Array, goals: tuple[int, ...]) -> Pictures:
        """Returns the reading in each state."""
        return Pictures(self, maze, directions, goals)


class Pictures(LazyReadings):
    """What a camera sees in each state of a maze."""

    def __init__(
        self, camera: Camera, maze: Maze, directions: Array, goals: tuple[int, ...]
    ) -> None:
        size = len(camera.backdrop)
        self.shape = len(maze.positions) * len(directions), size, size, 3
        self.dtype = np.dtype(np.uint8)
        self._camera, self._directions = camera, directions
        self._neighbours, self._positions = maze.neighbours, maze.positions
        self._goals = np.array(goals, np.int64)
        self._picture = np.zeros(self.shape[1:], np.uint8)
        self._film = Direct(_film_state)

    def draw(self, state: int, key: int = 0, tick: int = -1) -> Array:
        """Returns a new picture. With a tick, it has the noise that a signed key gives then."""
        if not 0 <= state < self.shape[0]:
            raise IndexError(f"the maze has no state {state}")
        maze = self._neighbours, self._positions, self._goals, self._directions
        self._film.call(self._camera, *maze, self._picture, state, key, tick)
        return self._picture.copy()


@functools.lru_cache(maxsize=8)
def _noise_levels(deviation: float) -> Array:
    """Returns evenly spaced quantiles of the noise. Envs share them, to stay in the cache."""
    shares = (np.arange(2**16) + 0.5) / 2**16
    quantiles = list(map(NormalDist().inv_cdf, shares.tolist())) if deviation else 0 * shares
    return np.rint(np.multiply(quantiles, 255 * deviation)).astype(np.int16)


@kernel
def _film_state(
    camera: Camera,
    neighbours: Array,
    positions: Array,
    goals: Array,
    directions: Array,
    picture: Array,
    state: int,
    key: int,
    tick: int,
) -> None:
    cell, turn = divmod(state, len(directions))
    pose, out = (0.0, 0.0, directions[turn, 0], directions[turn, 1]), picture.reshape(picture.size)
    film(camera, neighbours, positions, goals, cell, pose, out)
    if tick >= 0:
        add_pixel_noise(camera, np.uint64(key), tick, out)


@subroutine
def film(
    camera: Camera,
    neighbours: Array,
    positions: Array,
    goals: Array,
    cell: Any,
    pose: Any,
    out: Array,
) -> None:
    """Writes the flat picture from a pose in a cell."""
    size = len(camera.backdrop)
    for column in range(size):
        # The ray's vector ends on the picture's plane, so its length is the depth.
        ray = turned(pose, 1.0, (2 * column + 1 - size) / size)
        depth, texture, across, light = _wall_met(neighbours, positions, cell, pose, ray, size)
        for goal in goals:
            x, y = positions[goal, 0] - positions[cell, 0], positions[goal, 1] - positions[cell, 1]
            nearer, facing = _pillar_met(ray, x, y)
            if nearer < depth:
                depth, texture, across, light = nearer, _GOAL_TEXTURE, 0.0, facing
        fog = _FOG / 4 if texture == _GOAL_TEXTURE else _FOG  # The goal shows from afar.
        shade = int(256 * (0.7 + 0.3 * light) / (1 + fog * depth))
        texel = min(max(int(across * _TEXELS), 0), _TEXELS - 1)
        camera.columns[0, column] = _shaded(_TEXTURES[texture, 0], shade)
        camera.columns[1, column] = _shaded(_TEXTURES[texture, 1], shade)
        camera.columns[2, column] = _TEXTURES[texture, 2 + texel]
        camera.columns[3, column] = int(2**16 * _TEXELS / 2 * depth / (size * _HALF_HEIGHT))
    for row in range(size):
        _fill(camera.columns, 2 * row + 1 - size, camera.backdrop[row], camera.colors[size * row :])
    for pixel in range(size * size):
        color = camera.colors[pixel]
        out[3 * pixel], out[3 * pixel + 1], out[3 * pixel + 2] = color, color >> 8, color >> 16


@subroutine
def add_pixel_noise(camera: Camera, key: Any, tick: int, out: Array) -> None:
    """Adds Gaussian noise to each value of a flat picture, rounded and clipped to its levels."""
    for word in range(len(camera.words)):
        camera.words[word] = bits(key, tick * len(camera.words) + word)
    draws, noise = camera.words.view(np.uint16), camera.words.view(np.int16)
    for value in range(len(out)):
        noise[value] = camera.noise[draws[value]]
    for value in range(len(out)):
        out[value] = min(max(np.int16(out[value] + noise[value]), np.int16(0)), np.int16(255))


@inline
def _wall_met(
    neighbours: Array, positions: Array, cell: Any, pose: Any, ray: Any, reach: int
) -> tuple[float, int, float, float]:
    """Returns a wall's depth, its texture, how far across it the ray lands, and how it faces."""
    depth, last, side = cast(neighbours, cell, ray, float(reach))
    if side == NO_WALL:  # So far off, a wall is under a pixel high.
        return depth, 0, 0.0, 0.0
    out_x, out_y = MOVES[side, 0], MOVES[side, 1]
    x = ray[0] + depth * ray[2] - (positions[last, 0] - positions[cell, 0])
    y = ray[1] + depth * ray[3] - (positions[last, 1] - positions[cell, 1])
    block = (positions[last, 1] + out_y + 1) * (MAX_SIDE + 2) + positions[last, 0] + out_x + 1
    texture = int(np.int64(bits(_TEXTURE_KEY, block) >> np.uint64(32))) % _GOAL_TEXTURE
    return depth, texture, 0.5 + y * out_x - x * out_y, abs(pose[2] * out_x + pose[3] * out_y)


@inline
def _pillar_met(ray: Any, x: float, y: float) -> tuple[float, float]:
    """Returns how deep a ray meets a pillar at `(x, y)`, or infinity, and how squarely."""
    x, y, dx, dy = x - ray[0], y - ray[1], ray[2], ray[3]
    square, along = dx * dx + dy * dy, x * dx + y * dy
    inside = _GOAL_RADIUS**2 * square - (x * dy - y * dx) ** 2
    if inside <= 0 or along + math.sqrt(inside) <= 0:
        return math.inf, 0.0
    depth = max(along - math.sqrt(inside), 0.0) / square
    return max(depth, _GOAL_RADIUS), math.sqrt(inside / square) / _GOAL_RADIUS


@inline
def _shaded(color: int, shade: int) -> int:
    """Scales all three channels by `shade` / 256."""
    return ((color & 0xFF00FF) * shade & 0xFF00FF00 | (color & 0xFF00) * shade & 0xFF0000) >> 8


@inline
def _fill(columns: Array, offset: int, backdrop: Any, out: Array) -> None:
    """Writes the colours of the row that lies `offset` half pixels below the horizon."""
    for column in range(columns.shape[1]):
        texel = np.uint32((np.int32(offset * columns[3, column]) >> 16) + _TEXELS // 2)
        bit = np.uint32(1 << (texel & np.uint32(_TEXELS - 1)))
        is_ink = np.uint32(np.uint32(columns[2, column]) & bit)
        paper, ink = columns[0, column], columns[1, column]
        out[column] = (ink if is_ink else paper) if texel < np.uint32(_TEXELS) else backdrop

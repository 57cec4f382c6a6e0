"""Draws a map on an env's frame."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.drawing.panels import extend
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.projection import flatten_to_plane
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.env import MazeEnv
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.canvas import dot, pygame, surface_of, write
from sensorimotor_gym.rendering.maze import MazePainter

_PANEL = 360
_CAPTION_HEIGHT = 28
_LINK = canvas.blend(canvas.PURPLE, canvas.PAPER, 0.45)


def paint_map(
    frame: Array,
    env: gym.Env[Any, Any],
    learner: SensorimotorMap,
    guesses: Sequence[tuple[int, float]],
    caption: str,
    route: Sequence[int] = (),
) -> Array:
    """Draws nodes and links over a maze that reads positions, or else in a panel beside it."""
    height, width, _ = frame.shape
    maze = _maze_painter(env)
    side = 0 if maze else _PANEL
    frame = extend(frame, width + side, max(height, side) + _CAPTION_HEIGHT)
    surface = surface_of(frame)
    y = len(frame) - _CAPTION_HEIGHT // 2 - 2
    dot(surface, [20, y], 4, canvas.PURPLE)
    write(surface, caption, midleft=(33, y + 1))
    if not learner.n_nodes:
        return frame
    if maze:
        points = maze.to_pixels(learner.prototypes)
        radius = min(max(maze.cell_size / 8, 1), 5)
    else:
        points = _fit(flatten_to_plane(learner.prototypes), width)
        radius = 4
    ids = learner.node_ids
    pixels = points.tolist()
    pairs = np.sort(np.searchsorted(ids, learner.links[:, :2]), axis=1) @ (len(ids), 1)
    for pair in np.unique(pairs).tolist():
        pygame.draw.aaline(surface, _LINK, pixels[pair // len(ids)], pixels[pair % len(ids)])
    stops = points[np.searchsorted(ids, [node for node in route if node in ids]).astype(int)]
    if len(stops) > 1:
        pygame.draw.lines(surface, canvas.GREEN, False, stops.tolist(), 4)
    for point in pixels:
        dot(surface, point, radius, canvas.PURPLE)
    for slot, chance in guesses:  # The area of a ring follows the belief.
        if chance > 0.01:
            point = points[np.searchsorted(ids, learner.graph.nodes["id"][slot])]
            dot(surface, point, radius + 2 + 2.5 * radius * chance**0.5, canvas.INK, ring=2)
    return frame


def _maze_painter(env: gym.Env[Any, Any]) -> MazePainter | None:
    """Returns the maze's painter if the map's prototypes are places in its picture."""
    maze = env.unwrapped
    reads_position = isinstance(maze, MazeEnv) and maze.sensor == "position"
    if not (reads_position and env.observation_space == maze.observation_space):
        return None
    painter = getattr(maze, "painter", None)
    return painter if isinstance(painter, MazePainter) else None


def _fit(points: Array, left: int) -> Array:
    low = points.min(axis=0)
    high = points.max(axis=0)
    shares = (points - (low + high) / 2) / np.where(high > low, high - low, 1)
    pixels: Array = shares * (_PANEL - 48) + (left + _PANEL / 2, _PANEL / 2)
    return pixels

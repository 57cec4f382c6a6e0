"""Draws a map on an env's frame."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from sensorimotor_agents.drawing.panels import extend
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph_view import graph_of, layout_of
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.canvas import dot, pygame, surface_of, write

_PANEL = 360
_CAPTION_HEIGHT = 28
_LINK = canvas.blend(canvas.PURPLE, canvas.PAPER, 0.45)


class FloorPlan(Protocol):
    """A picture in which observations are places. `cell_size` is the pixels between neighbours."""

    cell_size: int

    def to_pixels(self, points: Array) -> Array:
        """Returns where observations lie in the frame."""


def paint_map(
    frame: Array,
    plan: FloorPlan | None,
    learner: SensorimotorMap,
    state: StreamState,
    caption: str,
    route: Sequence[int] = (),
) -> Array:
    """Draws nodes, links and a belief over the floor plan, or else in a panel beside it."""
    height, width, _ = frame.shape
    side = 0 if plan else _PANEL
    frame = extend(frame, width + side, max(height, side) + _CAPTION_HEIGHT)
    surface = surface_of(frame)
    y = len(frame) - _CAPTION_HEIGHT // 2 - 2
    dot(surface, [20, y], 4, canvas.PURPLE)
    write(surface, caption, midleft=(33, y + 1))
    if not learner.n_nodes:
        return frame
    if plan:
        points = plan.to_pixels(learner.prototypes)
        radius = min(max(plan.cell_size / 8, 1), 5)
    else:
        points = _fit(layout_of(learner)[0], width)
        radius = 4
    ids = learner.node_ids
    pixels = points.tolist()
    pairs = np.sort(np.searchsorted(ids, learner.links[:, :2]), axis=1) @ (len(ids), 1)
    for pair in np.unique(pairs).tolist():
        pygame.draw.aaline(surface, _LINK, pixels[pair // len(ids)], pixels[pair % len(ids)])
    for point in pixels:
        dot(surface, point, radius, canvas.PURPLE)
    stops = points[np.searchsorted(ids, [node for node in route if node in ids]).astype(int)]
    if len(stops) > 1:
        pygame.draw.lines(surface, canvas.GREEN, False, stops.tolist(), 4)
    for slot, chance in learner.hypotheses(state):  # The area of a ring follows the belief.
        if chance > 0.01:
            point = points[np.searchsorted(ids, graph_of(learner).nodes["id"][slot])]
            dot(surface, point, radius + 2 + 2.5 * radius * chance**0.5, canvas.INK, ring=2)
    return frame


def floor_plan(env: Any, bare_env: Any = None) -> FloorPlan | None:
    """Returns what places the map's prototypes in the env's picture, if the env offers that."""
    bare_env = bare_env or env.unwrapped
    spaces = env.observation_space, bare_env.observation_space
    unchanged = spaces[0] is spaces[1] or spaces[0] == spaces[1]
    return getattr(bare_env, "floor_plan", None) if unchanged else None


def _fit(points: Array, left: int) -> Array:
    low = points.min(axis=0)
    high = points.max(axis=0)
    shares = (points - (low + high) / 2) / np.where(high > low, high - low, 1)
    pixels: Array = shares * (_PANEL - 48) + (left + _PANEL / 2, _PANEL / 2)
    return pixels

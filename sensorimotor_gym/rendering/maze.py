"""Paints a maze."""

import math
from collections.abc import Sequence

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.layout import MOVES, Layout
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.canvas import dot, pygame, surface_of, write
from sensorimotor_gym.world import World

_LONG_SIDE = 512
_MIN_WIDTH = 420
_BORDER = 12
_LEGEND_HEIGHT = 32


class MazePainter:
    """Shows the walls, the goals, the true position with its trail, and the reading.

    Attributes:
        cell_size: The side of a cell in pixels.
    """

    def __init__(self, layout: Layout, positions: Array, sensor: str) -> None:
        self._positions = positions
        self._reads_position = sensor == "position"
        height, width = layout.floor.shape
        self.cell_size = cell = math.ceil(_LONG_SIDE / max(height, width))
        self._background = canvas.blank(
            max(width * cell + 2 * _BORDER, _MIN_WIDTH),
            height * cell + 2 * _BORDER + _LEGEND_HEIGHT,
            canvas.WALL,
        )
        self._corner = np.array([(self._background.shape[1] - width * cell) // 2, _BORDER])
        self._paint_cells(layout)
        self._paint_legend()
        self._world: World | None = None
        self._with_goals = self._background

    def to_pixels(self, points: Array) -> Array:
        """Returns where points `(x, y)` of the maze lie in the frame, kept inside its border."""
        height, width, _ = self._background.shape
        pixels = self._corner + (points + 0.5) * self.cell_size
        inside: Array = np.minimum(np.maximum(pixels, 4), (width - 4, height - _LEGEND_HEIGHT - 4))
        return inside

    def paint(self, world: World, trail: Sequence[int], observation: Array) -> Array:
        """Returns a new frame."""
        if world is not self._world:
            self._paint_goals(world)
        frame = self._with_goals.copy()
        surface = surface_of(frame)
        radius = min(max(self.cell_size * 0.3, 4), 20)
        *past, here = self.to_pixels(self._positions[list(trail)]).tolist()
        for age, point in zip(range(len(past), 0, -1), past, strict=True):
            dot(surface, point, radius * 0.5, canvas.blend(canvas.SKY, canvas.PAPER, age / 15))
        dot(surface, here, radius, canvas.BLUE)
        if self._reads_position:
            reading = self.to_pixels(observation).tolist()
            pygame.draw.line(surface, canvas.ORANGE, here, reading, 2)
            dot(surface, reading, radius + 3, canvas.ORANGE, ring=3)
        else:
            for side in MOVES[observation > 0.5]:
                middle = here + side * self.cell_size / 2
                half = side[::-1] * self.cell_size / 2
                ends = (middle - half).tolist(), (middle + half).tolist()
                pygame.draw.line(surface, canvas.ORANGE, *ends, 5)
        return frame

    def _paint_cells(self, layout: Layout) -> None:
        cell = self.cell_size
        left, top = self._corner
        floor = layout.floor.repeat(cell, axis=0).repeat(cell, axis=1)
        area = self._background[top : top + floor.shape[0], left : left + floor.shape[1]]
        area[floor] = canvas.PAPER
        if cell >= 8:
            area[::cell][floor[::cell]] = canvas.FAINT
            area[:, ::cell][floor[:, ::cell]] = canvas.FAINT
        surface = surface_of(self._background)
        for y, x, action in np.argwhere(layout.thin_walls):
            middle = (x, y) + MOVES[action] / 2
            half = MOVES[action][::-1] / 2
            ends = self.to_pixels(np.array([middle - half, middle + half])).tolist()
            pygame.draw.line(surface, canvas.WALL, ends[0], ends[1], min(5, 1 + cell // 8))

    def _paint_legend(self) -> None:
        self._background[-_LEGEND_HEIGHT:] = canvas.PAPER
        surface = surface_of(self._background)
        x = 20
        y = len(self._background) - _LEGEND_HEIGHT // 2
        for label, color, radius, ring in [
            ("true position", canvas.BLUE, 7, 0),
            ("trail", canvas.SKY, 4, 0),
            ("reading" if self._reads_position else "walls felt", canvas.ORANGE, 8, 3),
        ]:
            dot(surface, [x, y], radius, color, ring)
            x = write(surface, label, midleft=(x + 13, y + 1)).right + 24
        self._goal_label_at = x, y

    def _paint_goals(self, world: World) -> None:
        self._world = world
        self._with_goals = self._background.copy()
        surface = surface_of(self._with_goals)
        half = max(self.cell_size * 0.42, 4)
        for x, y in self.to_pixels(self._positions[world.terminal]).tolist():
            square = (x - half, y - half, 2 * half, 2 * half)
            pygame.draw.rect(surface, canvas.GREEN, square, border_radius=int(half / 3))
        if world.terminal.any():
            x, y = self._goal_label_at
            pygame.draw.rect(surface, canvas.GREEN, (x - 7, y - 7, 14, 14), border_radius=3)
            write(surface, "goal", midleft=(x + 13, y + 1))

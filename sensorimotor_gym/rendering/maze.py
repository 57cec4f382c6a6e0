"""Paints a maze from above and, for a sensor that has a view, that view beside it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.episodes import Course, Episode, Rules
from sensorimotor_gym.maze.layout import MOVES
from sensorimotor_gym.rendering import canvas, readings
from sensorimotor_gym.rendering.canvas import dot, pygame, surface_of, write

_LONG_SIDE = 512
_MIN_WIDTH = 420
_BORDER = 12
_LEGEND_HEIGHT = 32
_KEPT_BACKGROUNDS = 32


class MazePainter:
    """Shows the walls, the goals, the true position with its trail, and the reading.

    Frames keep one size, in which a maze of `shape` or any smaller one fits.

    Attributes:
        cell_size: The side of a cell in pixels.
    """

    def __init__(self, shape: tuple[int, ...], rules: Rules) -> None:
        self._rules, self._style = rules, readings.style_of(rules.sensor)
        height, width = shape
        self.cell_size = cell = math.ceil(_LONG_SIDE / max(height, width))
        across, down = max(width * cell + 2 * _BORDER, _MIN_WIDTH), height * cell + 2 * _BORDER
        across += across % 2
        has_view = self._style.draw_view is not None
        panel = max(down, readings.VIEW + 2 * _BORDER) if has_view else down
        self._empty = canvas.blank(
            across + has_view * (readings.VIEW + _BORDER), panel + _LEGEND_HEIGHT, canvas.WALL
        )
        self._corner = np.array([(across - width * cell) // 2, _BORDER + (panel - down) // 2])
        self._far_corner = across - 4, len(self._empty) - _LEGEND_HEIGHT - 4
        self._view_corner = across, (panel - readings.VIEW) // 2
        self._paint_legend()
        self._backgrounds: dict[Course, Array] = {}

    def to_pixels(self, points: Array) -> Array:
        """Returns where points `(x, y, ...)` of the maze lie in the frame, inside its border."""
        pixels = self._corner + (points[..., :2] + 0.5) * self.cell_size
        inside: Array = np.minimum(np.maximum(pixels, 4), self._far_corner)
        return inside

    def paint(self, scene: Episode, trail: Sequence[Any], observation: Any, /) -> Array:
        """Returns a new frame. The trail holds poses `(x, y, dx, dy)`."""
        frame, poses = self._background(scene.course).copy(), np.array(trail)
        surface = surface_of(frame)
        half = max(self.cell_size * 0.42, 4)
        for x, y in self.to_pixels(scene.course.maze.positions[list(scene.goals)]).tolist():
            square = (x - half, y - half, 2 * half, 2 * half)
            pygame.draw.rect(surface, canvas.GREEN, square, border_radius=int(half / 3))
        is_rover = hasattr(self._rules.motion, "speeds")
        radius = max(self.cell_size * 0.2, 4) if is_rover else min(max(self.cell_size * 0.3, 4), 20)
        *past, here = self.to_pixels(poses).tolist()
        for age, point in zip(range(len(past), 0, -1), past, strict=True):
            dot(surface, point, radius * 0.5, canvas.blend(canvas.SKY, canvas.PAPER, age / 15))
        dot(surface, here, radius, canvas.BLUE)
        moment = readings.Moment(self, self._rules.sensor, poses[-1], here, radius, observation)
        self._style.draw_on_plan(surface, moment)
        if self._rules.motion.n_headings > 1:
            readings.draw_arrow(surface, here, poses[-1, 2:], radius)
        if self._style.draw_view is not None:
            view = surface.subsurface((*self._view_corner, readings.VIEW, readings.VIEW))
            self._style.draw_view(view, moment)
        return frame

    def _background(self, course: Course) -> Array:
        if course not in self._backgrounds:
            if len(self._backgrounds) >= _KEPT_BACKGROUNDS:
                del self._backgrounds[next(iter(self._backgrounds))]
            self._backgrounds[course] = self._paint_cells(course)
        return self._backgrounds[course]

    def _paint_cells(self, course: Course) -> Array:
        frame, layout, cell = self._empty.copy(), course.maze.layout, self.cell_size
        colors = np.full((*layout.floor.shape, 3), canvas.WALL, np.uint8)
        colors[layout.floor] = readings.floor_colors(self._rules.sensor, len(course.maze.positions))
        (left, top), rows = self._corner, colors.repeat(cell, axis=1)
        if cell >= 8:
            rows[:, ::cell][layout.floor] = canvas.FAINT
        area = frame[top : top + len(rows) * cell, left : left + rows.shape[1]]
        area[...] = rows.repeat(cell, axis=0)
        if cell >= 8:
            area[::cell][layout.floor.repeat(cell, axis=1)] = canvas.FAINT
        surface = surface_of(frame)
        for y, x, action in np.argwhere(layout.thin_walls):
            middle = (x, y) + MOVES[action] / 2
            half = MOVES[action][::-1] / 2
            ends = self.to_pixels(np.array([middle - half, middle + half])).tolist()
            pygame.draw.line(surface, canvas.WALL, ends[0], ends[1], min(5, 1 + cell // 8))
        return frame

    def _paint_legend(self) -> None:
        self._empty[-_LEGEND_HEIGHT:] = canvas.PAPER
        surface = surface_of(self._empty)
        x = 20
        y = len(self._empty) - _LEGEND_HEIGHT // 2
        for label, color, radius, ring in [
            ("true position", canvas.BLUE, 7, 0),
            ("trail", canvas.SKY, 4, 0),
            (self._style.label, canvas.ORANGE, 8, 3),
        ]:
            dot(surface, [x, y], radius, color, ring)
            x = write(surface, label, midleft=(x + 13, y + 1)).right + 24
        if self._rules.has_goal:
            pygame.draw.rect(surface, canvas.GREEN, (x - 7, y - 7, 14, 14), border_radius=3)
            write(surface, "goal", midleft=(x + 13, y + 1))
        if self._style.draw_view is not None:
            middle = self._view_corner[0] + readings.VIEW // 2
            write(surface, "what the agent reads", center=(middle, y + 1))


class CuePainter(MazePainter):
    """Also writes the cue that follows the wall flags in a reading."""

    def paint(self, scene: Episode, trail: Sequence[Any], observation: Any, /) -> Array:
        """Returns a new frame."""
        frame = super().paint(scene, trail, observation[:4])
        cue = "up" if observation[4] > 0.5 else "down" if observation[4] < -0.5 else "none"
        corner = frame.shape[1] - 14, len(frame) - _LEGEND_HEIGHT // 2 + 1
        write(surface_of(frame), f"cue: {cue}", midright=corner)
        return frame

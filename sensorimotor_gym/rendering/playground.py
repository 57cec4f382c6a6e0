"""Draws a world of the playground: its sensors, and the parts that its latest steps were in."""

from collections.abc import Sequence
from typing import Any

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.canvas import dot, pygame, surface_of, write

_WIDTH, _MARGIN, _ROW, _LABEL = 480, 20, 28, 110
_COLORS = canvas.GREEN, canvas.RED, canvas.PURPLE, canvas.MUTED


class PlaygroundPainter:
    """Paints a bar for each sensor, above a dot for each of the latest steps."""

    def __init__(self, title: str, sensor_names: Sequence[str], parts: Sequence[str]) -> None:
        self._title, self._names = title, sensor_names
        self._colors = dict(zip(parts, _COLORS, strict=True))

    def paint(self, scene: None, trail: Sequence[Any], observation: Array) -> Array:
        """Returns a new frame."""
        frame = canvas.blank(_WIDTH, _ROW * (len(self._names) + 6))
        surface, room = surface_of(frame), _WIDTH - _LABEL - 2 * _MARGIN
        write(surface, f"{self._title}, {trail[-1].caption}", 24, midleft=(_MARGIN, _ROW))
        for row, (name, value) in enumerate(zip(self._names, observation, strict=True), 2):
            write(surface, name, midleft=(_MARGIN, _ROW * row + 8))
            for share, color in [(1, canvas.FAINT), (float(value), canvas.BLUE)]:
                pygame.draw.rect(surface, color, (_MARGIN + _LABEL, _ROW * row, room * share, 16))
        y = _ROW * (len(self._names) + 3)
        write(surface, "latest steps", midleft=(_MARGIN, y))
        for place, moment in enumerate(trail):
            dot(surface, [_MARGIN + _LABEL + 9 + _ROW * place, y], 9, self._colors[moment.part])
        for place, (part, color) in enumerate(self._colors.items()):
            dot(surface, [_MARGIN + 6 + _LABEL * place, y + 1.7 * _ROW], 6, color)
            write(surface, part, 20, color, midleft=(_MARGIN + 18 + _LABEL * place, y + 1.7 * _ROW))
        return frame

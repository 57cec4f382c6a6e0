"""Paints a robot world."""

from collections.abc import Callable, Sequence

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering import canvas
from sensorimotor_gym.rendering.canvas import dot, pygame, surface_of, write
from sensorimotor_gym.robot import camera
from sensorimotor_gym.robot.camera import Image, Scene
from sensorimotor_gym.world import World

_COLORS = (canvas.RED, canvas.GREEN, canvas.BLUE, (150, 155, 165))
_LIGHT = (255, 238, 186)
_ROOM = pygame.Rect(24, 24, 360, 360)
_STRIP = pygame.Rect(416, 108, 5 * camera.COLUMNS, 100)
_SCALE = _ROOM.width / (2 * camera.ROOM_RADIUS)
_BAR_LEFT, _BAR_WIDTH, _BAR_TOP, _BAR_PITCH = 526, 150, 256, 27


class RobotPainter:
    """Shows the room from above with the field of view, the camera strip and the sensors."""

    def __init__(
        self,
        title: str,
        sensor_names: Sequence[str],
        scene: Callable[[int], Scene],
        caption: Callable[[int], str],
    ) -> None:
        self._scene, self._caption = scene, caption
        self._background = canvas.blank(736, 408)
        surface = surface_of(self._background)
        pygame.draw.rect(surface, _COLORS[scene(0).wall_color], _ROOM.inflate(20, 20), 10, 4)
        write(surface, title, 32, topleft=(_STRIP.left, 16))
        write(surface, "camera", color=canvas.MUTED, bottomleft=(_STRIP.left, _STRIP.top - 4))
        pygame.draw.rect(surface, canvas.INK, _STRIP)
        write(surface, "sensors", color=canvas.MUTED, bottomleft=(_STRIP.left, _BAR_TOP - 10))
        for row, name in enumerate(sensor_names):
            bar = _bar(row, 1.0)
            write(surface, name, midleft=(_STRIP.left, bar.centery + 1))
            pygame.draw.rect(surface, canvas.FAINT, bar)

    def paint(self, world: World, trail: Sequence[int], observation: Array) -> Array:
        """Returns a new frame."""
        frame = self._background.copy()
        surface = surface_of(frame)
        scene = self._scene(trail[-1])
        image = camera.film(scene)
        _paint_room(surface, scene, image)
        heights = (image.heights * _STRIP.height).astype(int).tolist()
        for column, (color, height) in enumerate(zip(image.colors.tolist(), heights, strict=True)):
            left = _STRIP.left + 5 * column
            top = _STRIP.centery - height // 2
            surface.fill(_COLORS[color], (left, top, 5, height))
        write(surface, self._caption(trail[-1]), 22, topleft=(_STRIP.left, 50))
        for row, value in enumerate(observation.tolist()):
            bar = _bar(row, value)
            surface.fill(canvas.ORANGE, bar)
            write(surface, f"{value:.2f}", midright=(_STRIP.right, bar.centery + 1))
        return frame


def _bar(row: int, value: float) -> pygame.Rect:
    return pygame.Rect(_BAR_LEFT, _BAR_TOP + row * _BAR_PITCH, round(value * _BAR_WIDTH), 16)


def _paint_room(surface: pygame.Surface, scene: Scene, image: Image) -> None:
    middle = np.array(_ROOM.center)
    rays = np.stack(camera.ray_directions(scene.heading), axis=1)
    hits = middle + rays * image.distances[:, None] * _SCALE
    pygame.draw.polygon(surface, _LIGHT, [_ROOM.center, *hits.tolist()])
    radius = camera.BODY_RADIUS * _SCALE
    for center, color in zip(scene.centers, scene.colors.tolist(), strict=True):
        dot(surface, middle + center * _SCALE, radius, _COLORS[color])
    dot(surface, middle, radius, canvas.INK)
    dot(surface, middle + rays[camera.COLUMNS // 2] * radius * 0.55, radius * 0.3, _LIGHT)

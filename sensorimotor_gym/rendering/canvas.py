"""Draws with pygame straight onto NumPy frames, with no display."""

import functools
import os

import numpy as np

from sensorimotor_gym.arrays import Array

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame

__all__ = ["pygame"]

type Color = tuple[int, int, int]

# The accents are from Okabe and Ito's palette, which colour-blind people can tell apart.
PAPER: Color = (250, 249, 246)
INK: Color = (38, 44, 56)
MUTED: Color = (108, 115, 128)
FAINT: Color = (228, 228, 226)
WALL: Color = (62, 71, 88)
BLUE: Color = (0, 114, 178)
SKY: Color = (86, 180, 233)
GREEN: Color = (0, 158, 115)
RED: Color = (213, 70, 20)
ORANGE: Color = (230, 159, 0)
PURPLE: Color = (170, 84, 150)


def blank(width: int, height: int, color: Color = PAPER) -> Array:
    """Returns a frame of one colour, rounded up to an even size as video encoders need."""
    row = np.full((1, width + width % 2, 3), color, np.uint8)
    return row.repeat(height + height % 2, axis=0)


def surface_of(frame: Array) -> pygame.Surface:
    """Returns a surface that shares its pixels with a contiguous RGB frame."""
    return pygame.image.frombuffer(frame.data, (frame.shape[1], frame.shape[0]), "RGB")


def blend(color: Color, other: Color, share: float) -> Color:
    """Returns `color` moved `share` of the way to `other`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(color, other, strict=True))
    return red, green, blue


@functools.lru_cache(maxsize=1024)
def _lettering(text: str, size: int, color: Color) -> pygame.Surface:
    try:
        return _font(size).render(text, True, color)
    except pygame.error:  # Another library's pygame.quit() has freed the fonts.
        _font.cache_clear()
        return _font(size).render(text, True, color)


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


def write(
    surface: pygame.Surface,
    text: str,
    size: int = 20,
    color: Color = INK,
    **anchor: tuple[float, float],
) -> pygame.Rect:
    """Writes text at an anchor of its rectangle, such as `midleft=(x, y)`, and returns that."""
    lettering = _lettering(text, size, color)
    return surface.blit(lettering, lettering.get_rect(**anchor))


@functools.lru_cache(maxsize=256)
def _disc(radius: int, color: Color, ring: int) -> pygame.Surface:
    zoom = 4
    large = pygame.Surface((2 * radius * zoom,) * 2, pygame.SRCALPHA)
    large.fill((*color, 0))
    pygame.draw.circle(large, color, (radius * zoom,) * 2, radius * zoom, ring * zoom)
    return pygame.transform.smoothscale(large, (2 * radius,) * 2)


def dot(
    surface: pygame.Surface, center: Array | list[float], radius: float, color: Color, ring: int = 0
) -> None:
    """Draws a smooth disc or, if `ring` is a line width, its outline."""
    size = max(1, round(radius))
    surface.blit(_disc(size, color, ring), (round(center[0]) - size, round(center[1]) - size))

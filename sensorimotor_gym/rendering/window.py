"""The pygame window."""

import os
from collections import deque
from typing import ClassVar
from weakref import WeakSet

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering.canvas import pygame, surface_of


def require_display() -> None:
    """Refuses to go on if a window would be invisible, unless the user chose such a driver."""
    try:
        pygame.display.init()
        unseen = pygame.display.get_driver() in ("offscreen", "dummy")
    except pygame.error:
        unseen = True
    if unseen and "SDL_VIDEODRIVER" not in os.environ:
        raise OSError("no display to open a window on; `sensorimotor demo --out DIR` needs none")


class Window:
    """Shows frames at a steady rate, and obeys its close button.

    pygame has one display a process. Windows share it, and the last one to close shuts it.

    Attributes:
        closed: Whether the window has been closed, by the user or by `close`.
        pressed: The names of the latest keys pressed, oldest first.
    """

    _open: ClassVar[WeakSet[Window]] = WeakSet()

    def __init__(self, title: str = "sensorimotor-gym") -> None:
        self.closed = False
        self.pressed: deque[str] = deque(maxlen=16)
        self._title = title
        self._clock = pygame.time.Clock()
        self._open.add(self)

    def show(self, frame: Array, fps: float) -> None:
        """Shows an RGB frame, waits until the next is due, and handles the events."""
        if self.closed:
            return
        picture = surface_of(frame)
        pygame.display.init()
        display = pygame.display.get_surface()
        if display is None or display.get_size() != picture.get_size():
            display = pygame.display.set_mode(picture.get_size())
            pygame.display.set_caption(self._title)
            pygame.key.set_repeat(250, 100)
        display.blit(picture, (0, 0))
        pygame.display.flip()
        self._clock.tick(fps)
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                self.pressed.append(pygame.key.name(event.key))
            elif event.type == pygame.QUIT:
                for window in list(self._open):
                    window.close()
                return

    def close(self) -> None:
        """Closes the window. Doing so twice is safe."""
        if not self.closed:
            self.closed = True
            self._open.discard(self)
            if not self._open:
                pygame.display.quit()

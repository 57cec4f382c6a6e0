"""What an env shows in `human` mode."""

from collections.abc import Callable
from typing import Any

from sensorimotor_gym.arrays import Array
lazy from sensorimotor_gym.rendering.window import Window


class Screen:
    """An env's window, opened on first use, and the drawings that wrappers add to its frames.

    Attributes:
        owner: Who renders after each step: the env, or the outermost wrapper that draws. So each
            step is shown once, after every wrapper has seen it.
        window: The window, once a frame has been shown.
    """

    def __init__(self, owner: object) -> None:
        self.owner = owner
        self.window: Window | None = None
        self._overlays: list[Callable[[Array], Array]] = []

    @property
    def closed(self) -> bool:
        """Whether the user has closed the window. The env then steps on, unseen."""
        return self.window is not None and self.window.closed

    def add_overlay(self, owner: object, overlay: Callable[[Array], Array]) -> None:
        """Passes each frame through `overlay`, and leaves rendering after a step to `owner`."""
        self.owner = owner
        self._overlays.append(overlay)

    def show(self, frame: Array, fps: float) -> None:
        """Shows a frame, with the overlays on it."""
        if self.window is None:
            self.window = Window()
        for overlay in self._overlays:
            frame = overlay(frame)
        self.window.show(frame, fps)

    def release(self) -> None:
        """Closes the window."""
        if self.window is not None:
            self.window.close()
            self.window = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"window": None}


def attach_overlay(env: Any, owner: object, overlay: Callable[[Array], Array]) -> Screen | None:
    """Adds an overlay to the screen of an env in `human` mode, and returns that, if it has one."""
    screen = getattr(env.unwrapped, "screen", None)
    if env.render_mode != "human" or not isinstance(screen, Screen):
        return None
    screen.add_overlay(owner, overlay)
    return screen

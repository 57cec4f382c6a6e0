"""Adds a learner's drawing to an env's pictures, in every render mode."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering.screen import attach_overlay


class Overlay:
    """A drawing on frames, and a line under text.

    Args:
        env: The env.
        paint: Returns a frame, which it may change, with the drawing.
        describe: Returns the line.

    Attributes:
        is_live: Whether the env renders at each step, so that `show` must follow each.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        paint: Callable[[Array], Array],
        describe: Callable[[], str] | None = None,
    ) -> None:
        self._env, self._paint, self._describe = env, paint, describe
        self._screen = attach_overlay(env, self, paint)
        self._collects = str(env.render_mode).endswith("_list")
        self._latest: Any = None
        self.is_live = self._screen is not None or self._collects

    def render(self) -> Any:
        """Returns the env's picture with the learner's added."""
        return self._add_to(self._env.render())

    def show(self) -> None:
        """Updates the window, or the last of the pictures that the env has collected."""
        if self._screen is not None and self._screen.owner is self:
            self._env.render()
        elif self._collects and self._env.has_wrapper_attr("frame_list"):
            pictures = self._env.get_wrapper_attr("frame_list")
            if pictures and pictures[-1] is not self._latest:
                self._latest = pictures[-1] = self._add_to(pictures[-1])

    def _add_to(self, picture: Any) -> Any:
        if isinstance(picture, str) and self._describe is not None:
            return f"{picture}{self._describe()}\n"
        if isinstance(picture, np.ndarray):
            return self._paint(np.array(picture, np.uint8, order="C"))
        return picture

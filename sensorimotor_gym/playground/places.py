"""Worlds in which the agent must go somewhere to learn."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.playground.env import LEARNABLE, PLAIN, STATIC, Outcome, PlaygroundEnv, motors
from sensorimotor_gym.playground.surface import Surface

_MOVES = (0, -1), (1, 0), (0, 1), (-1, 0)
_EAST = 1


class FarRoomEnv(PlaygroundEnv):
    """A hall with a screen of static, and a corridor from there to a room of shaded tiles."""

    title = "Far room"
    sensor_names: tuple[str, ...] = ("x", "y", "shade", "screen 1", "screen 2")
    _HALL, _CORRIDOR, _ROOM = 3, 6, 6

    def guide(self) -> Any:
        """Returns a step along the corridor, or a random one in the room."""
        return int(self.np_random.integers(4)) if self._cell in self._shades else _EAST

    def _generate(self, generator: np.random.Generator) -> gym.Space[Any]:
        near = self._HALL + self._CORRIDOR
        self._row, self._size = int(generator.integers(1, self._ROOM - 1)), near + self._ROOM
        room = [(near + x, y) for x, y in np.ndindex(self._ROOM, self._ROOM)]
        self._shades = dict(zip(room, generator.random(len(room)).tolist(), strict=True))
        hall = {(x, self._row - 1 + y) for x, y in np.ndindex(self._HALL, self._HALL)}
        self._floor = {*hall, *room, *((x, self._row) for x in range(near))}
        self._screen = {(x, y) for x, y in hall if x == 0}
        return gym.spaces.Discrete(4)

    def _start(self) -> Sequence[float]:
        self._cell = 1, self._row
        return self._look()[0]

    def _move(self, action: int) -> Outcome:
        ahead = self._cell[0] + _MOVES[action][0], self._cell[1] + _MOVES[action][1]
        self._cell = ahead if ahead in self._floor else self._cell
        return self._look()

    def _look(self) -> Outcome:
        cell, screens = self._cell, len(self.sensor_names) - 3
        reading = [
            cell[0] / (self._size - 1),
            cell[1] / (self._ROOM - 1),
            self._shades.get(cell, 0),
        ]
        if cell in self._screen:
            return reading + self._static(screens), STATIC
        return reading + [0.0] * screens, LEARNABLE if cell in self._shades else PLAIN

    def _caption(self) -> str:
        return f"at {self._cell}"


class MosaicEnv(FarRoomEnv):
    """A larger room of shaded tiles with nothing else, so that all is equally learnable."""

    title = "Mosaic"
    sensor_names = ("x", "y", "shade")
    _HALL, _CORRIDOR, _ROOM = 0, 0, 7

    def _start(self) -> Sequence[float]:
        x, y = self.np_random.integers(self._ROOM, size=2).tolist()
        self._cell = x, y
        return self._look()[0]


class GalleryEnv(PlaygroundEnv):
    """A robot glides about a square, with static in one corner and a painting in another."""

    title = "Gallery"
    sensor_names = ("x", "y", "shade", "screen 1", "screen 2")
    _SPEED, _CORNER = 0.1, 0.35

    def guide(self) -> Any:
        """Returns a glide towards the painting, or a random one on it."""
        action = self.np_random.uniform(-1, 1, 2)
        far = np.abs(self._place - self._painting) > self._CORNER
        return np.where(far, np.abs(action) * (2 * self._painting - 1), action).astype(np.float32)

    def _generate(self, generator: np.random.Generator) -> gym.Space[Any]:
        self._painting, self._surface = generator.integers(2, size=2), Surface(generator)
        return motors(2)

    def _start(self) -> Sequence[float]:
        self._place = np.abs(self._painting - 0.6)
        return self._look()[0]

    def _move(self, action: list[float]) -> Outcome:
        self._place = np.clip(self._place + self._SPEED * np.array(action), 0, 1)
        return self._look()

    def _look(self) -> Outcome:
        reading, away = self._place.tolist(), np.abs(self._place - self._painting).tolist()
        if max(away) <= self._CORNER:
            shade = self._surface(*(2 * gap / self._CORNER - 1 for gap in away))
            return [*reading, shade, 0, 0], LEARNABLE
        if min(away) >= 1 - self._CORNER:
            return [*reading, 0, *self._static(2)], STATIC
        return [*reading, 0, 0, 0], PLAIN

    def _caption(self) -> str:
        return "at ({:.2f}, {:.2f})".format(*self._place)

"""Worlds in which the agent must press buttons in sequence to learn."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.playground.env import LEARNABLE, PLAIN, STATIC, Outcome, PlaygroundEnv


class MachineEnv(PlaygroundEnv):
    """Two of eight buttons drive a machine with hidden states, of which one bit shows.

    Three of the others switch static on, and all six put the machine back to its start.
    """

    title = "Machine"
    sensor_names = ("bit", "screen")
    _STATES, _PARTS = 8, (LEARNABLE,) * 2 + (STATIC, PLAIN) * 3
    _MEAN_RUN = 4

    def guide(self) -> Any:
        """Returns one of the machine's buttons, or now and then another."""
        drives = self.np_random.random() > 1 / self._MEAN_RUN
        return int(self.np_random.choice(self._buttons[:2] if drives else self._buttons[2:]))

    def _generate(self, generator: np.random.Generator) -> gym.Space[Any]:
        states = np.arange(self._STATES)
        moves = np.c_[np.roll(states, -1), generator.permutation(states)]
        self._moves = generator.permuted(moves, axis=1).tolist()
        self._bits = generator.permutation(states % 2).tolist()
        self._buttons = generator.permutation(len(self._PARTS)).tolist()
        return gym.spaces.Discrete(len(self._PARTS))

    def _start(self) -> Sequence[float]:
        self._state = 0
        return [0.5, 0]

    def _move(self, action: int) -> Outcome:
        part = self._PARTS[button := self._buttons.index(action)]
        self._state = self._moves[self._state][button] if part == LEARNABLE else 0
        bit = self._bits[self._state] if part == LEARNABLE else 0.5
        return [bit, *(self._static(1) if part == STATIC else [0])], part

    def _caption(self) -> str:
        return f"in hidden state {self._state}"


class LockEnv(PlaygroundEnv):
    """Three of four buttons, in the right order, open a box that holds a wheel of shades.

    Those three then turn the wheel. The fourth shuts the box, and switches static on.
    """

    title = "Lock"
    sensor_names = ("first pin", "second pin", "open", "wheel x", "wheel y", "shade", "screen")
    _NOTCHES, _TURNS = 24, (-5, 1, 7)

    def guide(self) -> Any:
        """Returns the next button of the code, or a random turn of the wheel."""
        return self._code[self._pins if self._pins < 3 else self.np_random.integers(3)]

    def _generate(self, generator: np.random.Generator) -> gym.Space[Any]:
        self._code: list[int] = generator.permutation(4).tolist()
        self._shades = generator.random(self._NOTCHES).tolist()
        return gym.spaces.Discrete(4)

    def _start(self) -> Sequence[float]:
        self._pins, self._notch = 0, int(self.np_random.integers(self._NOTCHES))
        return [0] * len(self.sensor_names)

    def _move(self, action: int) -> Outcome:
        button, was_open = self._code.index(action), self._pins == 3
        if button == 3:
            self._pins = 0
            return [0] * 6 + self._static(1), STATIC
        if not was_open:
            self._pins = self._pins + 1 if button == self._pins else 0
        if self._pins < 3:
            return [self._pins > 0, self._pins > 1, 0, 0, 0, 0, 0], PLAIN
        self._notch = (self._notch + was_open * self._TURNS[button]) % self._NOTCHES
        angle = 2 * math.pi * self._notch / self._NOTCHES
        wheel = (1 + math.cos(angle)) / 2, (1 + math.sin(angle)) / 2
        return [1, 1, 1, *wheel, self._shades[self._notch], 0], LEARNABLE if was_open else PLAIN

    def _caption(self) -> str:
        return f"open, at notch {self._notch}" if self._pins == 3 else f"{self._pins} pins set"

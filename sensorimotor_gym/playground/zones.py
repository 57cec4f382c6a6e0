"""Worlds in which the first motor chooses what the other motors do."""

import bisect
import math
from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from sensorimotor_gym.playground.env import (
    LEARNABLE,
    PLAIN,
    STATIC,
    TOO_HARD,
    Outcome,
    PlaygroundEnv,
    motors,
)
from sensorimotor_gym.playground.surface import Surface


class DialsEnv(PlaygroundEnv):
    """The first motor chooses static, a constant, or two surfaces of the other two motors."""

    title = "Dials"
    sensor_names: tuple[str, ...] = ("left lamp", "right lamp")
    _SHARES: ClassVar[dict[str, float]] = {STATIC: 0.5, PLAIN: 0.3, LEARNABLE: 0.2}
    """The share of the first motor's range that each part has. Their order is the level's."""
    _MOTORS = 3

    def guide(self) -> Any:
        """Returns random motors, of which the first is in the learnable zone."""
        action, zone = self.np_random.uniform(-1, 1, self._MOTORS), self._zones.index(LEARNABLE)
        action[0] = self.np_random.uniform(*self._borders[zone : zone + 2])
        return action.astype(np.float32)

    def _generate(self, generator: np.random.Generator) -> gym.Space[Any]:
        self._zones: list[str] = generator.permutation(list(self._SHARES)).tolist()
        self._borders = np.cumsum([-1, *(2 * self._SHARES[zone] for zone in self._zones)]).tolist()
        self._surfaces = [Surface(generator) for _ in self.sensor_names]
        self._constant = generator.random(len(self.sensor_names)).tolist()
        return motors(self._MOTORS)

    def _start(self) -> Sequence[float]:
        self._lamps, self._action = self._constant, [0.0] * self._MOTORS
        return list(self._lamps)

    def _move(self, action: list[float]) -> Outcome:
        part = self._zones[bisect.bisect(self._borders[1:-1], action[0])]
        if part == STATIC:
            self._lamps = self._static(len(self._lamps))
        elif part == TOO_HARD:
            mixed = 1e4 * math.sin(sum(action) + sum(self._lamps))
            self._lamps = [mixed * (lamp + 1.5) % 1 for lamp in range(len(self._lamps))]
        else:
            self._lamps = self._constant if part == PLAIN else self._answer(*action[1:])
        self._action = action
        return self._lamps, part

    def _answer(self, *dials: float) -> list[float]:
        return [surface(*dials) for surface in self._surfaces]

    def _caption(self) -> str:
        return "motors at " + ", ".join(f"{motor:.2f}" for motor in self._action)


class HillsEnv(DialsEnv):
    """The surfaces of `DialsEnv` with nothing else, so that all is equally learnable."""

    title = "Hills"
    _SHARES: ClassVar = {LEARNABLE: 1.0}


class ChangeEnv(DialsEnv):
    """Like `DialsEnv`, but its surfaces are replaced once it has taken 5,000 steps in all."""

    title = "Change"
    settles_at = 5000
    _SHARES: ClassVar = {STATIC: 0.35, PLAIN: 0.5, LEARNABLE: 0.15}

    def settle(self) -> None:
        """Replaces the surfaces."""
        self._surfaces = self._later

    def _generate(self, generator: np.random.Generator) -> gym.Space[Any]:
        self._later, self._age = [Surface(generator) for _ in self.sensor_names], 0
        return super()._generate(generator)

    def _move(self, action: list[float]) -> Outcome:
        if self._age == self.settles_at:
            self.settle()
        self._age += 1
        return super()._move(action)


class EchoEnv(DialsEnv):
    """Its lamp is a surface of the second motor's value now and of its value a step before."""

    title = "Echo"
    sensor_names = ("lamp",)
    _SHARES: ClassVar = {STATIC: 0.45, PLAIN: 0.4, LEARNABLE: 0.15}
    _MOTORS = 2

    def _answer(self, *dials: float) -> list[float]:
        return super()._answer(*dials, self._action[1])


class ScramblerEnv(DialsEnv):
    """Each lamp is a surface of one motor and of the other lamp, beside a zone too hard to learn.

    That zone obeys a rule, but the least change of a motor changes all that it shows.
    """

    title = "Scrambler"
    _SHARES: ClassVar = {TOO_HARD: 0.5, STATIC: 0.15, PLAIN: 0.2, LEARNABLE: 0.15}

    def _answer(self, *dials: float) -> list[float]:
        inputs = zip(self._surfaces, dials, self._lamps[::-1], strict=True)
        return [surface(dial, 2 * lamp - 1) for surface, dial, lamp in inputs]

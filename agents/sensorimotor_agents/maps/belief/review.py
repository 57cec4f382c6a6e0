"""Decides when BeliefMap looks at its kept steps again, and what it then does with them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from sensorimotor_agents.maps.belief.calibration import Calibration, calibrate
from sensorimotor_agents.maps.belief.model import Model
from sensorimotor_agents.maps.recent import MOST_KEPT_VALUES, Recent, Steps
from sensorimotor_agents.maps.scale import is_stuck, mismatch
from sensorimotor_gym.arrays import Array

_EARLY = 1024
"""Before this many steps no calibration is final, and no place is split."""

_LAST_CALIBRATION = 16_384
_LAST_SPLIT = 300_000
_SCALE_TOLERANCE = 0.1
_SURPRISES_THAT_PUZZLE = 3


class Review(NamedTuple):
    """What is to be done with the kept steps.

    Attributes:
        steps: Those steps.
        calibration: A new model to learn them again under, if the old one will not do.
        puzzled: Whether clean readings have had futures that differ, as where places look alike.
    """

    steps: Steps
    calibration: Calibration | None
    puzzled: bool


@dataclass
class Reviewer:
    """Keeps a map's steps, and reviews them each time that they have about doubled.

    Attributes:
        active: Whether there will be another review.
        due: The number of kept steps at which it comes.
        calibrated: Whether the model is final.
        partly_split: Whether some look-alikes have been told apart, and others not yet.
        kept: The steps.
    """

    active: bool = True
    due: int = 2
    calibrated: bool = False
    partly_split: bool = False
    kept: Recent | None = None

    @property
    def steps_left(self) -> float:
        """The steps until the next review."""
        return math.inf if self.kept is None else self.due - self.kept.size

    def keep(self, observations: Array, arrivals: Array, stream: int) -> None:
        """Appends steps of one stream."""
        self.kept = self.kept or Recent(observations.shape[1])
        self.kept.extend(observations, arrivals, stream)

    def review(self, model: Model, gains: Array) -> Review:
        """Judges the model by the kept steps, and sets the next review."""
        assert self.kept is not None
        steps, early = self.kept.by_stream(), self.kept.size < _EARLY
        found, blurred = None, False
        if self.kept.size <= _LAST_CALIBRATION and not self.calibrated:
            found = calibrate(steps.observations, steps.previous_actions)
        if found is not None:
            blurred = bool(found.model.numbers["blurred"][0])
            agrees = mismatch(found.units, gains) < _SCALE_TOLERANCE
            self.calibrated = agrees and not (blurred or early or is_stuck(steps.observations))
        numbers = model.numbers[0]
        clean = bool(numbers["tight_share"] > 0.97 and numbers["tight"] < 0.01)
        surprised = numbers["surprises"] > _SURPRISES_THAT_PUZZLE or self.partly_split
        puzzled = bool(clean and surprised and not early)
        numbers["surprises"] = 0
        self._schedule(steps.observations, blurred, clean, puzzled)
        return Review(steps, None if self.calibrated else found, puzzled)

    def _schedule(self, observations: Array, blurred: bool, clean: bool, puzzled: bool) -> None:
        size, sensors = observations.shape
        growth = 2 if size < _LAST_CALIBRATION else 1.5
        if blurred and size >= 256:
            growth = 4  # Relearning blurred steps is slow.
        self.due = int(size * growth)
        if size < _LAST_CALIBRATION:
            self.due = min(self.due, _LAST_CALIBRATION)
            done = self.calibrated and not clean  # Clean readings may yet turn out to look alike.
        else:
            done = self.due * sensors > MOST_KEPT_VALUES or self.due > _LAST_SPLIT or not puzzled
        if done:
            # A robot that has hardly moved has shown no scale yet, so its reviews begin again.
            self.active = not self.calibrated and is_stuck(observations)
            self.kept, self.due = None, _EARLY

"""Curiosity by prediction error, as a part of a curious agent."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.parts import Shape, interest, record_error, renew


class Errors(NamedTuple):
    """Each region's recent error, and how much that counts."""

    recent: np.ndarray
    weight: float


class ByError(NamedTuple):
    """Interest is the recent error. At a weight of 0 only the planner's counts are left."""

    weight: float

    def build(self, shape: Shape) -> Errors:
        """Returns regions with no errors."""
        return Errors(np.zeros(shape.regions), self.weight)


@renew.register(Errors)
def _(errors: Errors, region: int, region_id: int) -> None:
    errors.recent[region] = 0


@record_error.register(Errors)
def _(errors: Errors, region: int, error: float, actual: np.ndarray) -> float:
    errors.recent[region] += (error - errors.recent[region]) / 10
    return interest(errors, region)


@interest.register(Errors)
def _(errors: Errors, region: int) -> float:
    return errors.weight * errors.recent[region]

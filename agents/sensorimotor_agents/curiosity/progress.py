"""The paper's learning progress."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.parts import PART_ADVICE, Shape, interest, record_error, renew
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.settings import guard_settings


@inline
def learning_progress(errors: Array, smoothing: int) -> float:
    """The mean of the oldest `smoothing` errors less the mean of the newest."""
    fall = 0.0
    for i in range(smoothing):
        fall += errors[i] - errors[len(errors) - smoothing + i]
    return fall / smoothing


class ErrorWindows(NamedTuple):
    """Each region's latest errors, oldest first, with its visits and its progress."""

    errors: Array
    visits: Array
    progress: Array
    smoothing: int


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class WindowedProgress:
    """A region's mean error a while ago less its mean error now, counted in its own visits.

    It is 0 until the region has had `window + smoothing` visits. From Oudeyer, Kaplan and Hafner,
    "Intrinsic Motivation Systems for Autonomous Mental Development".

    Args:
        window: τ, how many visits ago the earlier mean is taken.
        smoothing: θ, the number of errors in each mean.
    """

    window: int = 10
    smoothing: int = 15

    def __post_init__(self) -> None:
        check_integer("window", self.window, 1, 10_000)
        check_integer("smoothing", self.smoothing, 1, 10_000)

    def build(self, shape: Shape) -> ErrorWindows:
        """Returns empty windows."""
        errors = np.zeros((shape.regions, self.window + self.smoothing))
        visits = np.zeros(shape.regions, np.int64)
        return ErrorWindows(errors, visits, np.zeros(shape.regions), int(self.smoothing))


@renew.register(ErrorWindows)
def _renew(windows: ErrorWindows, region: int, region_id: int) -> None:
    windows.visits[region], windows.progress[region] = 0, 0


@record_error.register(ErrorWindows)
def _record(windows: ErrorWindows, region: int, error: float, actual: Array) -> float:
    errors = windows.errors[region]
    for i in range(len(errors) - 1):
        errors[i] = errors[i + 1]
    errors[-1] = error
    windows.visits[region] += 1
    if windows.visits[region] >= len(errors):
        windows.progress[region] = learning_progress(errors, windows.smoothing)
    return float(windows.progress[region])


@interest.register(ErrorWindows)
def _interest(windows: ErrorWindows, region: int) -> float:
    return float(windows.progress[region])

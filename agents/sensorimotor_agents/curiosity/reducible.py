"""A measure of progress that is drawn neither to noise nor to what is mastered."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.parts import (
    PART_ADVICE,
    Assessment,
    Shape,
    inherit,
    interest,
    record_error,
    record_fall,
    renew,
)
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.settings import guard_settings

_RECENT = 6
"""The latest change is a mean over the horizon divided by this."""
_FINEST = 1e-2
_INHERITED = 40
"""What was known of a region counts as so many visits to each of its halves."""

TREND = np.dtype(
    [(name, "f8") for name in ("visits", "fall", "change", "latest", "loss", "interest")]
)
"""The mean fall and change, the latest change, and the mean log-loss of experts that tell none."""


class Trends(NamedTuple):
    """A record for each region, and the settings."""

    regions: Array
    optimism: float
    horizon: float


@inline
def expected_fall(latest: float, falls: float, changes: float, optimism: float) -> float:
    """The latest change of the forecasts, times the share of changes that lowered the log-loss."""
    return latest * min(max((falls + optimism) / (changes + 1), 0.0), 1.0)


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class ReducibleError:
    """The fall in log-loss that a region's next step is expected to show.

    The fall itself is too noisy to act on. How far the forecasts have changed is known at once, and
    is 0 where all is mastered. In noise they change too, but to no avail. So the change is weighed
    by the share of past changes that proved to be falls.

    Args:
        optimism: The share that is assumed until the falls can be measured.
        horizon: The most visits that count towards that share.
    """

    optimism: float = 0.7
    horizon: int = 300

    def __post_init__(self) -> None:
        check_number("optimism", self.optimism)
        check_integer("horizon", self.horizon, 2, 2**53)

    def build(self, shape: Shape) -> Trends:
        """Returns trends with no visits."""
        return Trends(np.zeros(shape.regions, TREND), float(self.optimism), float(self.horizon))


@renew.register(Trends)
def _renew(trends: Trends, region: int, region_id: int) -> None:
    trends.regions[region]["visits"] = trends.regions[region]["interest"] = 0


@inherit.register(Trends)
def _inherit(trends: Trends, region: int, other: int) -> bool:
    """A half that began with no interest would be left alone, until chance led to it."""
    trends.regions[region]["visits"] = min(trends.regions[region]["visits"], _INHERITED)
    trends.regions[other] = trends.regions[region]
    return True


@record_error.register(Trends)
def _record_error(trends: Trends, region: int, error: float, actual: Array) -> float:
    """For experts that have no earlier self, the region's mean log-loss so far stands for that."""
    trend, loss = trends.regions[region], math.log(error**2 + _FINEST) / 2
    fall = trend["loss"] - loss if trend["visits"] else 0.0
    trend["loss"] += (loss - trend["loss"]) / min(trend["visits"] + 1, trends.horizon)
    return _record_fall(trends, region, error, actual, Assessment(fall, fall**2 / 2, error))


@record_fall.register(Trends)
@inline
def _record_fall(
    trends: Trends, region: int, error: float, actual: Array, step: Assessment
) -> float:
    trend = trends.regions[region]
    trend["visits"] += 1
    count = min(trend["visits"], trends.horizon)
    trend["fall"] += (step.fall - trend["fall"]) / count
    trend["change"] += (step.change - trend["change"]) / count
    trend["latest"] += (step.change - trend["latest"]) / min(count, 1 + trends.horizon // _RECENT)
    sums = count * trend["fall"], count * trend["change"]
    trend["interest"] = expected_fall(trend["latest"], sums[0], sums[1], trends.optimism)
    return float(trend["interest"])


@interest.register(Trends)
def _interest(trends: Trends, region: int) -> float:
    return float(trends.regions[region]["interest"])

"""A measure of progress that is drawn neither to noise nor to what is mastered."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.parts import PART_ADVICE, Shape, interest, record_error, renew
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.settings import guard_settings

MASTERED = 0.02
"""A region is mastered once this share of its outcomes' variance is left unexplained."""

NEGLIGIBLE = 1e-4
"""A smaller gain counts as none, or a mastered region would still beat all that show none."""

TREND = np.dtype(
    [
        ("visits", "f8"),
        ("recent", "f8"),  # mean squared error
        ("overall", "f8"),  # the same, ten times as far back
        ("variance", "f8"),  # recent mean squared error of guessing the mean outcome
        ("interest", "f8"),
    ]
)


class Trends(NamedTuple):
    """A record and a mean outcome for each region, and the settings."""

    regions: Array
    means: Array
    optimism: float
    horizon: float


@inline
def expected_gain(recent: float, overall: float, variance: float, hope: float) -> float:
    """The error left, times the share of variance explained, times the share it has fallen by."""
    if recent <= MASTERED * variance or not recent:
        return 0.0
    explained = 1 - recent / max(variance, recent)
    fall = 1 - recent / max(overall, recent)
    # In a small region the mean outcome is hard to beat, so a fall beyond doubt also counts alone.
    gain = min(recent, variance) * max(explained * (fall + hope), fall - hope)
    return gain if gain > NEGLIGIBLE else 0.0


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class ReducibleError:
    """The error left in a region, as far as the region has shown that it can be learned.

    It is the product of three terms, each of which rules something out. The squared error is 0
    where all is mastered. The share of the outcomes' variance that forecasts explain is 0 in pure
    noise. The share by which the error has fallen dies away where only noise is left.

    Args:
        optimism: Added to the last term, over the root of the visits, until a fall can show.
        horizon: The most visits that count as recent.
    """

    optimism: float = 3.0
    horizon: int = 300

    def __post_init__(self) -> None:
        check_number("optimism", self.optimism)
        check_integer("horizon", self.horizon, 2, 2**53)

    def build(self, shape: Shape) -> Trends:
        """Returns trends with no visits."""
        arrays = np.zeros(shape.regions, TREND), np.zeros((shape.regions, shape.sensors))
        return Trends(*arrays, float(self.optimism), float(self.horizon))


@renew.register(Trends)
def _renew(trends: Trends, region: int, region_id: int) -> None:
    trends.regions[region]["visits"] = trends.regions[region]["interest"] = 0


@record_error.register(Trends)
def _record(trends: Trends, region: int, error: float, actual: Array) -> float:
    trend, mean, spread = trends.regions[region], trends.means[region], 0.0
    visits = trend["visits"] = trend["visits"] + 1
    recent = min((visits + 2) / 3, trends.horizon)
    overall = min(visits, 10 * trends.horizon)
    for sensor in range(len(actual)):
        mean[sensor] += (actual[sensor] - mean[sensor]) / overall
        spread += (actual[sensor] - mean[sensor]) ** 2
    trend["recent"] += (error**2 - trend["recent"]) / recent
    trend["overall"] += (error**2 - trend["overall"]) / overall
    trend["variance"] += (spread - trend["variance"]) / recent
    hope = trends.optimism / math.sqrt(visits)
    trend["interest"] = expected_gain(trend["recent"], trend["overall"], trend["variance"], hope)
    return float(trend["interest"])


@interest.register(Trends)
def _interest(trends: Trends, region: int) -> float:
    return float(trends.regions[region]["interest"])

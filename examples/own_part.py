"""Gives CBIM a measure of progress of your own: it seeks the regions that it has seen least."""

import argparse
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from sensorimotor_agents import CBIM, forecast_error, random_walk
from sensorimotor_agents.curiosity.parts import Shape, interest, record_error, renew


class Visits(NamedTuple):
    """The arrays of the part: a count for each region."""

    counts: np.ndarray


class Novelty:
    """The settings of the part, which build its arrays."""

    def build(self, shape: Shape) -> Visits:
        """Returns regions with no visits."""
        return Visits(np.zeros(shape.regions))


@renew.register(Visits)
def _(visits: Visits, region: int, region_id: int) -> None:
    visits.counts[region] = 0


@record_error.register(Visits)
def _(visits: Visits, region: int, error: float, actual: np.ndarray) -> float:
    visits.counts[region] += 1
    return interest(visits, region)


@interest.register(Visits)
def _(visits: Visits, region: int) -> float:
    return 1 / visits.counts[region]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=20_000)

toy = "sensorimotor_gym:OverheatingToy-v0"
agent = CBIM(gym.make(toy), progress=Novelty(), seed=0).learn(parser.parse_args().steps)
print(f"Frozen error: {forecast_error(agent, random_walk(gym.make(toy), seed=1)):.3f}")

"""What BeliefMap assumes of a world. Every number here is learned; lengths are in map units.

A reading is its place's prototype plus Gaussian noise, which is either tight or wide. An action
follows the links that it has made before. Where it has not been tried, it shifts the reading as it
does elsewhere, or leaves it, or shifts it as another action would, or jumps anywhere.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

OWN, STAY, OTHER, JUMP = range(4)
"""What an untried action may do."""

MIN_VARIANCE = 1e-4
MIN_SLIP = 1e-3
REACH = 0.5
"""Two points closer than this are one place."""

NUMBERS = np.dtype(
    [
        ("tight", "f8"),  # variance of each sensor
        ("wide", "f8"),
        ("tight_share", "f8"),
        ("drift", "f8"),  # variance of a shift
        ("slip", "f8"),  # how often a well-tried action does something else
        ("log_background", "f8"),  # density of the reading at a place never seen
        ("readings", "f8"),  # how much evidence stands behind the noise
        ("first_tries", "f8"),  # and behind the outcomes
        ("starts", "f8"),  # episodes counted at nodes
        ("surprises", "i8"),  # steps that no link foresaw, from a well-tried action
        ("scattered", "i8"),  # whether places are distinct, but at no regular spacing
        ("blurred", "i8"),  # whether shifts are regular but no single reading shows one
        ("actions", "i8"),  # one more than the highest action learned from
        ("look_alikes", "i8"),  # whether several nodes may share a prototype
    ]
)


class Model(NamedTuple):
    """The learned regularities of a world.

    Attributes:
        numbers: One record.
        outcomes: The chances of OWN, STAY, OTHER and JUMP.
        shifts: The usual change in the reading under each action, in the readings' own units.
        sightings: How often each shift has been seen. At 0 it is unknown.
        totals: Scratch: how often each action has been taken at one node.
    """

    numbers: Array
    outcomes: Array
    shifts: Array
    sightings: Array
    totals: Array


def new_model(actions: int, sensors: int) -> Model:
    """Returns a model that knows no shift, and expects clean readings."""
    numbers = np.zeros(1, NUMBERS)
    numbers[["tight", "wide", "tight_share", "drift", "slip"]] = MIN_VARIANCE, 0.25, 0.9, 0.01, 0.01
    outcomes = np.array([0.1, 0.2, 0.01, 0.69])
    return Model(numbers, outcomes, np.zeros((actions, sensors)), *np.zeros((2, actions)))


def with_actions(model: Model, actions: int) -> Model:
    """Returns the model with room for that many actions."""
    more = max(0, actions - len(model.shifts))
    shifts = np.pad(model.shifts, [(0, more), (0, 0)])
    sightings = np.pad(model.sightings, (0, more))
    return model._replace(shifts=shifts, sightings=sightings, totals=np.zeros(len(sightings)))


@inline
def log_add(a: float, b: float) -> float:
    """Returns log(exp(a) + exp(b))."""
    gap = abs(a - b)
    return max(a, b) + (math.log(1 + math.exp(-gap)) if gap < 20 else 0.0)


@inline
def log_gaussian(distance_squared: float, variance: float, sensors: int) -> float:
    """The log density of round Gaussian noise, less the constant that all densities here share."""
    return -0.5 * (distance_squared / variance + sensors * math.log(variance))


@inline
def log_likelihoods(
    numbers: Any, distance_squared: float, doubt: float, sensors: int
) -> tuple[float, float]:
    """Returns how well tight and wide noise explain a reading. `doubt` is the place's variance."""
    tight = log_gaussian(distance_squared, numbers["tight"] + doubt, sensors)
    wide = log_gaussian(distance_squared, numbers["wide"] + doubt, sensors)
    share = numbers["tight_share"]
    return tight + math.log(share), wide + math.log(1 - share)

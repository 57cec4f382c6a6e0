"""The straight track that the blue robot runs to and fro on."""

import math

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer

PLACES = 41
PHASES = 2 * (PLACES - 1)
"""A phase is a place together with a direction: the first half run right, the rest left."""

PLACE_CENTERS = np.stack([np.linspace(-3, 3, PLACES), np.full(PLACES, -3.0)], axis=1)
PLACE_OF_PHASE = PLACES - 1 - np.abs(np.arange(PHASES) - (PLACES - 1))
DIRECTION_OF_PHASE = np.where(np.arange(PHASES) < PLACES - 1, 1, -1)


def check_speed(speed: int) -> int:
    """Returns `speed` if the robot can move that many places a step."""
    return check_integer("speed", speed, 1, PLACES - 1)


def on_orbit(phase: Array, speed: int) -> Array:
    """Says which phases a robot that set out from the left end passes through."""
    passed: Array = phase % math.gcd(speed, PHASES) == 0
    return passed

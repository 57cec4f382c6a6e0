"""How MemoryCBIM's network states a forecast, as a mean and a variance, and how that is scored.

A sensor may jump to a new level, or move on from where it is. So the network has four outputs for
each, and the mean is `reading + gate * (level - reading) + stride * change`, where the stride is
the size of the sensor's changes. The fourth output sets the deviation.
"""

import math
from typing import Any

import numpy as np

from sensorimotor_agents.curiosity.layers import HALF, ONE
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

KINDS = 4
LEVEL, GATE, CHANGE, SPREAD = range(KINDS)
"""Output `kind * sensors + sensor` is of that kind."""

_LEAST_DEVIATION, _MOST_DEVIATION = np.float32(0.02), np.float32(1.5)
"""In strides."""
_MOST_DEVIATIONS, _SLOPE_OFFSET, _SPREAD_WEIGHT = map(np.float32, [10, 0.05, 0.15])
_FREEDOM = 4


@inline
def forecast_of(
    outputs: Array, sensor: int, sensors: int, reading: Any, stride: Any
) -> tuple[Any, Any]:
    """Returns the mean and the deviation of a sensor's next reading."""
    level, gate = _logistic(outputs[sensor]), _logistic(outputs[GATE * sensors + sensor])
    mean = reading + gate * (level - reading) + stride * outputs[CHANGE * sensors + sensor]
    share = _MOST_DEVIATION * _logistic(outputs[SPREAD * sensors + sensor])
    return mean, stride * (_LEAST_DEVIATION + share)


@inline
def blame(outputs: Array, readings: Array, outcomes: Array, strides: Array) -> float:
    """Replaces one sample's outputs by the gradients of their loss. Returns its noise, in strides.

    The loss is the Gaussian log-loss times the deviation, which is β-NLL (Seitzer and others).
    It lets neither noise nor what is all but mastered swamp the rest.
    """
    sensors, noise = len(strides), 0.0
    for i in range(sensors):
        reading, stride = readings[i], np.float32(strides[i])
        mean, deviation = forecast_of(outputs, i, sensors, reading, stride)
        pull = min(max((mean - outcomes[i]) / deviation, -_MOST_DEVIATIONS), _MOST_DEVIATIONS)
        level, gate = _logistic(outputs[i]), _logistic(outputs[GATE * sensors + i])
        outputs[i] = pull / stride * gate * (level * (ONE - level) + _SLOPE_OFFSET)
        outputs[GATE * sensors + i] = pull / stride * (level - reading) * gate * (ONE - gate)
        outputs[CHANGE * sensors + i] = pull
        room = deviation / stride - _LEAST_DEVIATION
        noise += room
        outputs[SPREAD * sensors + i] = _SPREAD_WEIGHT * (ONE - pull * pull) * room
    for i in range(KINDS * sensors, len(outputs)):
        outputs[i] = 0
    return noise / sensors


@inline
def log_loss(error: float, variance: float) -> float:
    """The log-loss that an error adds. It has the heavy tails of Student's t distribution."""
    return (_FREEDOM + 1) / 2 * math.log1p(error**2 / (_FREEDOM * variance))


@inline
def _logistic(x: np.float32) -> np.float32:
    """The logistic function to within 0.00005, by a polynomial in place of the exponential."""
    y = min(abs(x), np.float32(16)) * np.float32(0.25)
    y = ONE + y * (ONE + y * (HALF + y * (np.float32(0.16) + y * np.float32(0.059))))
    tail = ONE / (ONE + (y * y) * (y * y))
    return ONE - tail if x > 0 else tail

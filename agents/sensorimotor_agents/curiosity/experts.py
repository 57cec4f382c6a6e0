"""The paper's experts: three-layer logistic networks, trained by backpropagation.

A layer is a matrix with a row for each unit, whose last column is the bias.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.parts import PART_ADVICE, Shape, guess, renew, train
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_positive
from sensorimotor_gym.compiling import inline, subroutine
from sensorimotor_gym.rng import uniform
from sensorimotor_gym.settings import guard_settings

SLOPE_OFFSET = 0.1
"""Added to the logistic's derivative, as in the Pyro toolkit, so that no unit gets stuck."""

INITIAL_WEIGHT = 1.0
LONGEST_AVERAGE = 2000


@inline
def logistic(x: float) -> float:
    """The activation of every unit."""
    return 1 / (1 + math.exp(-max(x, -500.0)))


@inline
def slope(activation: float) -> float:
    """The derivative that backpropagation uses, from a unit's activation."""
    return activation * (1 - activation) + SLOPE_OFFSET


@inline
def average_share(n_updates: float, longest: int) -> float:
    """The weight of the latest update in an average over the last tenth of them, or `longest`."""
    return max(10 / (n_updates + 9), 1 / longest)


@inline
def activate(layer: Array, inputs: Array, outputs: Array) -> None:
    """Runs one layer."""
    for unit in range(len(outputs)):
        total = layer[unit, len(inputs)]
        for i in range(len(inputs)):
            total += layer[unit, i] * inputs[i]
        outputs[unit] = logistic(total)


@inline
def backpropagate(
    lower: Array,
    upper: Array,
    inputs: Array,
    hidden: Array,
    forecast: Array,
    actual: Array,
    rate: float,
) -> None:
    """Takes one step down the squared error, with no momentum."""
    for unit in range(len(hidden)):
        gradient = 0.0
        for output in range(len(actual)):
            delta = (actual[output] - forecast[output]) * slope(forecast[output])
            gradient += delta * upper[output, unit]
        _nudge(lower[unit], inputs, rate * gradient * slope(hidden[unit]))
    for output in range(len(actual)):
        delta = (actual[output] - forecast[output]) * slope(forecast[output])
        _nudge(upper[output], hidden, rate * delta)


@inline
def centre_outputs(upper: Array, hidden: Array, actual: Array) -> None:
    """Sets the biases so that the outputs start near a first outcome, and not near one half."""
    for output in range(len(actual)):
        target = min(max(actual[output], 0.1), 0.9)
        upper[output, -1] = math.log(target / (1 - target))
        for unit in range(len(hidden)):
            upper[output, -1] -= upper[output, unit] * hidden[unit]


@inline
def _nudge(weights: Array, inputs: Array, step: float) -> None:
    for i in range(len(inputs)):
        weights[i] += step * inputs[i]
    weights[len(inputs)] += step


class Networks(NamedTuple):
    """A network for each region, or one for all.

    Attributes:
        lower: The hidden layers, shape (networks, 2, hidden, inputs + 1). Along the second axis are
            the weights being trained and their running average.
        upper: The output layers, likewise.
        n_updates: How often each network has been trained.
        inputs: Scratch: the context, followed by the last hidden layer if that is fed back.
        hidden: Scratch: the hidden layer.
        rate: The step of backpropagation.
        key: The key of the random weights.
    """

    lower: Array
    upper: Array
    n_updates: Array
    inputs: Array
    hidden: Array
    rate: float
    key: np.uint64


def _new_networks(shape: Shape, count: int, hidden: int, fed_back: int, rate: float) -> Networks:
    inputs = shape.context + fed_back
    lower = np.zeros((count, 2, hidden, inputs + 1))
    upper = np.zeros((count, 2, shape.sensors, hidden + 1))
    scratch = np.zeros(inputs), np.zeros(hidden)
    return Networks(lower, upper, np.zeros(count), *scratch, float(rate), np.uint64(shape.key))


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class LocalExperts:
    """A feed-forward network for each region, which starts from random weights (section 2.1).

    Args:
        hidden_size: The number of hidden units in each.
        learning_rate: The step of backpropagation.
    """

    hidden_size: int = 4
    learning_rate: float = 0.5

    def __post_init__(self) -> None:
        check_integer("hidden_size", self.hidden_size, 1, 1024)
        check_positive("learning_rate", self.learning_rate)

    def memory_size(self, sensors: int) -> int:
        """A stream remembers nothing."""
        return 0

    def build(self, shape: Shape) -> Networks:
        """Returns networks that are given their weights when their region first wins."""
        return _new_networks(shape, shape.regions, self.hidden_size, 0, self.learning_rate)


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class ElmanExpert:
    """One Elman network for all regions (section 2.3).

    Args:
        context_size: The number of hidden units, which are fed back at the next step.
        learning_rate: The step of backpropagation.
    """

    context_size: int = 4
    learning_rate: float = 0.5

    def __post_init__(self) -> None:
        check_integer("context_size", self.context_size, 1, 1024)
        check_positive("learning_rate", self.learning_rate)

    def memory_size(self, sensors: int) -> int:
        """A stream remembers the hidden layer."""
        return self.context_size

    def build(self, shape: Shape) -> Networks:
        """Returns a network that is given its weights at the first step."""
        return _new_networks(shape, 1, self.context_size, self.context_size, self.learning_rate)


@renew.register(Networks)
def _renew(networks: Networks, region: int, region_id: int) -> None:
    number = _serving(networks, region)
    if len(networks.n_updates) > 1 or not networks.n_updates[0]:
        networks.n_updates[number] = 0
        _randomize(networks.lower[number, 0], networks.key, 2 * region_id)
        _randomize(networks.upper[number, 0], networks.key, 2 * region_id + 1)


@guess.register(Networks)
def _guess(
    networks: Networks, region: int, context: Array, memory: Array, sensors: Array, learning: bool
) -> None:
    number = _serving(networks, region)
    copy = 0 if learning else 1
    for i in range(len(networks.inputs)):
        networks.inputs[i] = context[i] if i < len(context) else memory[i - len(context)]
    activate(networks.lower[number, copy], networks.inputs, networks.hidden)
    activate(networks.upper[number, copy], networks.hidden, sensors)
    for i in range(len(memory)):
        memory[i] = networks.hidden[i]


@train.register(Networks)
def _train(
    networks: Networks, region: int, context: Array, memory: Array, forecast: Array, actual: Array
) -> None:
    number = _serving(networks, region)
    lower, upper = networks.lower[number], networks.upper[number]
    inputs, hidden = networks.inputs, networks.hidden
    backpropagate(lower[0], upper[0], inputs, hidden, forecast, actual, networks.rate)
    if not networks.n_updates[number]:
        centre_outputs(upper[0], hidden, actual)
    networks.n_updates[number] += 1
    # At the paper's rate a network chases its last few updates, so a frozen one uses the average.
    share = average_share(networks.n_updates[number], LONGEST_AVERAGE)
    _average(lower, share)
    _average(upper, share)


@inline
def _serving(networks: Networks, region: int) -> int:
    return min(region, len(networks.n_updates) - 1)


@inline
def _average(layer: Array, share: float) -> None:
    for unit in range(layer.shape[1]):
        for i in range(layer.shape[2]):
            layer[1, unit, i] += share * (layer[0, unit, i] - layer[1, unit, i])


@subroutine
def _randomize(layer: Array, key: np.uint64, number: int) -> None:
    for i in range(layer.size):
        layer.flat[i] = INITIAL_WEIGHT * (2 * uniform(key, (number << 32) + i) - 1)

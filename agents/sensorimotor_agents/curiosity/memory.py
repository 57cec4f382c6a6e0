"""Local experts on a learned global memory: each corrects the forecast of one shared network."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.layers import AVERAGE, EARLIER, Layer, new_layer
from sensorimotor_agents.curiosity.likelihood import KINDS, forecast_of, log_loss
from sensorimotor_agents.curiosity.network import RUN_LENGTH, RUNS, forward
from sensorimotor_agents.curiosity.parts import (
    PART_ADVICE,
    Assessment,
    Shape,
    assess,
    guess,
    note_ranges,
    renew,
    train,
)
from sensorimotor_agents.curiosity.replay import replay_batch
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number, check_positive
from sensorimotor_gym.compiling import inline, subroutine
from sensorimotor_gym.compiling.matmul import LANES
from sensorimotor_gym.settings import guard_settings

_MOST_REPLAYED_VALUES = 2**23
_STEPS_TO_STANDARDISE = 200
_LEAST_STRIDE, _WILDEST = 1e-3, 1e3
_SURPRISE, _NEXT_STEP = -2, -1
"""Where a stream's memory sums its surprise, and has its last step plus one (0 for none)."""
_USUAL_SURPRISE, _LOST = 2, 30
_FINEST_SURPRISE, _FINEST_PROGRESS, _FINEST_CUT = 1e-3, 1e-2, 3e-3
"""Added to a variance, so that errors which are far smaller than a sensor's range count little."""

SETTINGS = np.dtype(
    [
        ("learning_rate", "f8"),
        ("weight_decay", "f8"),
        ("local_rate", "f8"),
        ("replay_interval", "i8"),
        ("key", "u8"),
        ("steps", "i8"),
    ]
)


class Memory(NamedTuple):
    """The network, the local experts, and a ring of the latest steps.

    Attributes:
        settings: One record.
        cell: From the memory and the context to the gates and the candidates.
        head: From the new memory and the context to features.
        middle: From those to the features that the experts read.
        readout: From those to the outputs of `likelihood.py`.
        local: For each region, weights from the features to a correction of each sensor's level.
        memories: For each step, the memory before it.
        replay: For each step, its context and its outcome, in the sensors' own units.
        following: For each step, the number of the next one in its stream, or -1.
        frame: The lowest value and the span of each column of `replay`, which scale it.
        moments: The mean and mean square of each value of the first contexts, to standardise by.
        gains: One over the deviations that those give.
        changes: The sums of the sizes and of the squares of each sensor's changes.
        strides: The ratio of those, as a share of the sensor's range.
        rows: Scratch: the step behind each sample of the batch.
        scaled: Scratch: those steps' rows of `replay`, scaled.
    """

    settings: Array
    cell: Layer
    head: Layer
    middle: Layer
    readout: Layer
    local: Array
    memories: Array
    replay: Array
    following: Array
    frame: Array
    moments: Array
    gains: Array
    changes: Array
    strides: Array
    rows: Array
    scaled: Array


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class MemoryExperts:
    """Local experts that share a recurrent memory, and forecast a mean and a variance.

    Args:
        units: The size of the memory.
        features: The size of the two layers above it.
        learning_rate: The size of the network's steps, at first. It is at most 1.
        weight_decay: The share by which the weights shrink, in learning rates.
        local_rate: The step with which a region's expert corrects the shared forecast.
        replay_interval: The steps from one batch of replay to the next.
        replay_size: How many of the latest steps are replayed; fewer if they would pass 64 MiB.
    """

    units: int = 32
    features: int = 64
    learning_rate: float = 0.006
    weight_decay: float = 0.1
    local_rate: float = 0.1
    replay_interval: int = 6
    replay_size: int = 50_000

    def __post_init__(self) -> None:
        for name in ("units", "features"):
            check_integer(name, getattr(self, name), 1, 1024)
        check_number("learning_rate", check_positive("learning_rate", self.learning_rate), 0, 1)
        check_number("weight_decay", self.weight_decay)
        check_number("local_rate", self.local_rate, 0, 1)
        check_integer("replay_interval", self.replay_interval, 1, 2**53)
        check_integer("replay_size", self.replay_size, RUN_LENGTH, 10**7)

    def memory_size(self, sensors: int) -> int:
        """A stream keeps units and means for both selves, variances, surprise and its last step."""
        return 2 * self.units + 3 * sensors + 2

    def build(self, shape: Shape) -> Memory:
        """Returns a network with random weights and nothing to replay."""
        generator, samples = np.random.default_rng(shape.key), RUN_LENGTH * RUNS
        units, features, outputs = self.units, self.features, max(KINDS * shape.sensors, LANES)
        inputs, width = units + shape.context, shape.context + shape.sensors
        size = min(self.replay_size, _MOST_REPLAYED_VALUES // (units + width))
        rates = self.learning_rate, self.weight_decay, self.local_rate
        return Memory(
            settings=np.array([(*rates, self.replay_interval, shape.key, 0)], SETTINGS),
            cell=new_layer(generator, (inputs, 2 * units), units, samples, True),
            head=new_layer(generator, (inputs, features), units, samples, True),
            middle=new_layer(generator, (features, features), features, samples, True),
            readout=new_layer(generator, (features, outputs), features, samples, False),
            local=np.zeros((shape.regions, shape.sensors, features + 1), np.float32),
            memories=np.zeros((size, units), np.float32),
            replay=np.zeros((size, width)),
            following=np.zeros(size, np.int64),
            frame=np.repeat([[0.0], [1.0]], width, axis=1),
            moments=np.full((2, shape.context), 0.5),
            gains=gain_of(*np.full((2, shape.context), 0.5)),
            changes=np.zeros((2, shape.sensors)),
            strides=np.ones(shape.sensors),
            rows=np.zeros(samples, np.int64),
            scaled=np.zeros((samples, width), np.float32),
        )


@inline
def gain_of(mean: Array, square: Array) -> Array:
    """Returns what standardises a value of a context, given its moments."""
    gain: Array = 1 / np.sqrt(np.abs(square - mean**2) + 0.05)
    return gain


@renew.register(Memory)
def _renew(net: Memory, region: int, region_id: int) -> None:
    net.local[region] = 0


@note_ranges.register(Memory)
def _note_ranges(net: Memory, ranges: Array, step_size: int) -> None:
    for first in range(0, net.frame.shape[1], step_size):
        for sensor in range(ranges.shape[1]):
            net.frame[0, first + sensor] = ranges[0, sensor]
            net.frame[1, first + sensor] = ranges[1, sensor] - ranges[0, sensor]


@guess.register(Memory)
def _guess(
    net: Memory, region: int, context: Array, memory: Array, sensors: Array, learning: bool
) -> None:
    units, count = net.memories.shape[1], len(sensors)
    means, variances, earlier = _forecasts_in(memory, count)
    _forget_if_lost(memory, context, means, variances)
    if learning:
        _keep_context(net, context, memory)
    else:
        memory[_NEXT_STEP] = 0  # A run of replay must not leap over steps that were not kept.
    for i in range(len(context)):
        net.cell.inputs[0, units + i] = (context[i] - net.moments[0, i]) * net.gains[i]
    if learning:
        _recall(net, EARLIER, context, memory[units:], earlier, variances)
    _recall(net, AVERAGE, context, memory, means, variances)
    features, outputs = net.readout.inputs[0], net.readout.outputs[0]
    for sensor in range(count):
        if learning and not abs(means[sensor]) < _WILDEST:
            raise ValueError("the network has diverged; give MemoryExperts a lower learning_rate")
        weights, reading = net.local[region, sensor], context[sensor]
        for i in range(len(features)):
            outputs[sensor] += weights[i] * features[i]
        mean = forecast_of(outputs, sensor, count, reading, net.strides[sensor])[0]
        sensors[sensor] = min(max(mean, 0), 1) if 0 <= reading <= 1 else mean


@assess.register(Memory)
def _assess(net: Memory, memory: Array, actual: Array, error: float) -> Assessment:
    means, variances, earlier = _forecasts_in(memory, len(actual))
    fall = change = total = 0.0
    for i in range(len(actual)):
        variance = variances[i] + _FINEST_PROGRESS
        fall += log_loss(actual[i] - earlier[i], variance) - log_loss(
            actual[i] - means[i], variance
        )
        change += log_loss(means[i] - earlier[i], variance)
        total += variances[i]
    return Assessment(fall, change, 0.1 * math.log(total + _FINEST_CUT))


@train.register(Memory)
def _train(
    net: Memory, region: int, context: Array, memory: Array, forecast: Array, actual: Array
) -> None:
    settings = net.settings[0]
    features = net.readout.inputs[0]
    rate, power = settings["local_rate"], 0.0
    for feature in features:
        power += feature * feature
    for sensor in range(len(actual)):
        weights = net.local[region, sensor]
        push = rate * (actual[sensor] - forecast[sensor]) / power
        for i in range(len(features)):
            weights[i] += push * features[i] - 0.1 * rate * weights[i]

    step, size, before = settings["steps"], len(net.replay), int(memory[_NEXT_STEP]) - 1
    _keep_outcome(net, net.replay[step % size], actual)
    net.following[step % size] = -1
    if before >= max(0, step - size + 1):
        net.following[before % size] = step
    settings["steps"] = memory[_NEXT_STEP] = step + 1
    if settings["steps"] % settings["replay_interval"] == 0:
        replay_batch(net)


@inline
def _forecasts_in(memory: Array, sensors: int) -> tuple[Array, Array, Array]:
    """Returns a stream's last means and variances, and the means of the earlier self."""
    rest = memory[_SURPRISE - 3 * sensors : _SURPRISE]
    return rest[:sensors], rest[sensors : 2 * sensors], rest[2 * sensors :]


@subroutine
def _recall(
    net: Memory, copy: int, context: Array, units: Array, means: Array, variances: Array
) -> None:
    """Moves the units of one copy of the weights on by a step, and writes its forecast."""
    for i in range(net.memories.shape[1]):
        net.cell.inputs[0, i] = units[i]
    forward(net, 0, 1, copy)
    for i in range(net.memories.shape[1]):
        units[i] = net.head.inputs[0, i]
    for i in range(len(means)):
        outputs, stride = net.readout.outputs[0], net.strides[i]
        means[i], deviation = forecast_of(outputs, i, len(means), context[i], stride)
        variances[i] = deviation**2


@inline
def _forget_if_lost(memory: Array, reading: Array, means: Array, variances: Array) -> None:
    """Blanks the memory once its log-loss has run far above the usual, by Page's cumulative sum.

    A memory that has always been in step learns to ignore the evidence, and would stay out of it.
    """
    surprise = 0.0
    for i in range(len(means) * (variances[0] > 0)):
        surprise = max(surprise, log_loss(reading[i] - means[i], variances[i] + _FINEST_SURPRISE))
    memory[_SURPRISE] = max(0.0, memory[_SURPRISE] + surprise - _USUAL_SURPRISE)
    if memory[_SURPRISE] > _LOST:
        memory[:] = 0


@inline
def _keep_context(net: Memory, context: Array, memory: Array) -> None:
    steps, mean, square = net.settings[0]["steps"], net.moments[0], net.moments[1]
    row = steps % len(net.replay)
    for i in range(net.memories.shape[1]):
        net.memories[row, i] = memory[i]
    for i in range(len(context)):
        net.replay[row, i] = net.frame[0, i] + context[i] * net.frame[1, i]
        if steps < _STEPS_TO_STANDARDISE:
            mean[i] += (context[i] - mean[i]) / (steps + 4)
            square[i] += (context[i] ** 2 - square[i]) / (steps + 4)
            net.gains[i] = gain_of(mean[i], square[i])


@inline
def _keep_outcome(net: Memory, row: Array, actual: Array) -> None:
    sizes, squares, first = net.changes[0], net.changes[1], len(row) - len(actual)
    for i in range(len(actual)):
        span = net.frame[1, i]
        row[first + i] = net.frame[0, i] + actual[i] * span
        sizes[i] += abs(row[first + i] - row[i])
        squares[i] += (row[first + i] - row[i]) ** 2
        if sizes[i] * span > 0:
            net.strides[i] = min(max(squares[i] / sizes[i] / span, _LEAST_STRIDE), 1)

"""Local experts on a learned global memory.

The memory is a gated recurrent layer: each unit moves towards a candidate value as far as its gate
allows. A shared head forecasts from it, and each region's expert corrects that forecast. The memory
and the head are trained by backpropagation through time on replayed runs of steps.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.experts import logistic
from sensorimotor_agents.curiosity.layers import (
    AVERAGE,
    HALF,
    ONE,
    WEIGHTS,
    Layer,
    descend,
    multiply,
    new_layer,
    squash,
)
from sensorimotor_agents.curiosity.parts import Shape, guess, renew, train
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number, check_positive
from sensorimotor_gym.compiling import inline, subroutine
from sensorimotor_gym.draws import uniform

RUN_LENGTH, RUNS = 16, 8
"""A batch is that many runs of that many steps. Sample `t * RUNS + run` is step t of a run."""

_MOST_REPLAYED_VALUES = 2**23
_STEPS_TO_STANDARDISE = 200
_BLUNDERS, _NEXT_STEP = -2, -1
"""Where a stream's memory counts its recent blunders, and its last step plus one (0 for none)."""

_BLUNDER = 1.9
"""A forecast that is this far off, on a scale from -1 to 1, was both sure and wrong."""

_BLUNDER_DECAY, _LOST = 0.97, 2.5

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
        readout: From the features to a logit for each sensor.
        local: For each region, weights from the features to a correction of those logits.
        replay: For each step, the memory before it, its context and its outcome.
        following: For each step, the number of the next one in its stream, or -1.
        rows: Scratch: the step behind each sample of the batch.
        moments: The mean and mean square of each value of the first contexts, to standardise by.
    """

    settings: Array
    cell: Layer
    head: Layer
    readout: Layer
    local: Array
    replay: Array
    following: Array
    rows: Array
    moments: Array


@dataclass(frozen=True, kw_only=True)
class MemoryExperts:
    """Local experts that share a recurrent memory, which finds its own length.

    Args:
        units: The size of the memory.
        features: The size of the layer that the experts read.
        learning_rate: The step of AdamW, for the memory and the shared head.
        weight_decay: AdamW's decay.
        local_rate: The step with which a region's expert corrects the shared forecast.
        replay_interval: The steps from one batch of replay to the next.
        replay_size: How many of the latest steps are replayed; fewer if they would pass 32 MiB.
    """

    units: int = 32
    features: int = 64
    learning_rate: float = 0.006
    weight_decay: float = 0.2
    local_rate: float = 0.1
    replay_interval: int = 5
    replay_size: int = 50_000

    def __post_init__(self) -> None:
        for name in ("units", "features"):
            check_integer(name, getattr(self, name), 1, 1024)
        check_positive("learning_rate", self.learning_rate)
        check_number("weight_decay", self.weight_decay)
        check_number("local_rate", self.local_rate, 0, 1)
        check_integer("replay_interval", self.replay_interval, 1, 2**53)
        check_integer("replay_size", self.replay_size, RUN_LENGTH, 10**7)

    def memory_size(self, sensors: int) -> int:
        """A stream keeps the units, its last forecast, its blunders, and its last step's number."""
        return self.units + sensors + 2

    def build(self, shape: Shape) -> Memory:
        """Returns a network with random weights and nothing to replay."""
        generator = np.random.default_rng(shape.key)
        samples = RUN_LENGTH * RUNS
        inputs = self.units + shape.context
        width = self.units + shape.context + shape.sensors
        size = min(self.replay_size, _MOST_REPLAYED_VALUES // width)
        rates = self.learning_rate, self.weight_decay, self.local_rate
        return Memory(
            settings=np.array([(*rates, self.replay_interval, shape.key, 0)], SETTINGS),
            cell=new_layer(generator, inputs, 2 * self.units, self.units, samples),
            head=new_layer(generator, inputs, self.features, self.units, samples),
            readout=new_layer(generator, self.features, shape.sensors, self.features, samples),
            local=np.zeros((shape.regions, shape.sensors, self.features + 1), np.float32),
            replay=np.zeros((size, width), np.float32),
            following=np.zeros(size, np.int64),
            rows=np.zeros(samples, np.int64),
            moments=np.repeat([[0.5], [0.5]], shape.context, axis=1),
        )


@subroutine
def forward(net: Memory, first: int, end: int, copy: int) -> None:
    """Runs the samples whose memory and context are in the cell's inputs, as far as the logits."""
    cell = net.cell
    head = net.head
    readout = net.readout
    units = net.cell.blame.shape[1]
    multiply(cell.outputs[first:end], cell.inputs[first:end], cell.state[copy])
    for sample in range(first, end):
        before = cell.inputs[sample]
        after = head.inputs[sample]
        out = cell.outputs[sample]
        for i in range(len(out)):
            out[i] = squash(out[i])
        for i in range(len(before)):
            after[i] = before[i]
        for i in range(units):
            after[i] += HALF * (out[i] + ONE) * (out[units + i] - before[i])
    multiply(head.outputs[first:end], head.inputs[first:end], head.state[copy])
    for sample in range(first, end):
        for i in range(head.outputs.shape[1]):
            readout.inputs[sample, i] = max(head.outputs[sample, i], np.float32(0))
    multiply(readout.outputs[first:end], readout.inputs[first:end], readout.state[copy])


@subroutine
def backward(net: Memory) -> None:
    """Turns the gradients in the readout's outputs into those of the head's and the cell's."""
    cell = net.cell
    head = net.head
    readout = net.readout
    units = net.cell.blame.shape[1]
    multiply(readout.blame, readout.outputs, readout.transposed)
    for sample in range(len(net.rows)):
        for i in range(head.outputs.shape[1]):
            head.outputs[sample, i] = readout.blame[sample, i] * (head.outputs[sample, i] > 0)
    multiply(head.blame, head.outputs, head.transposed)
    for first in range(len(net.rows) - RUNS, -1, -RUNS):
        for sample in range(first, first + RUNS):
            later = sample + RUNS
            blame = head.blame[sample]
            out = cell.outputs[sample]
            if later < len(net.rows) and net.rows[later] == _next_step(net, net.rows[sample]):
                for i in range(units):
                    blame[i] += cell.blame[later, i] + head.blame[later, i]
            for i in range(units):
                gate = HALF * (out[i] + ONE)
                candidate = out[units + i]
                change = candidate - cell.inputs[sample, i]
                out[i] = blame[i] * change * HALF * (ONE - out[i] * out[i])
                out[units + i] = blame[i] * gate * (ONE - candidate * candidate)
                blame[i] *= ONE - gate  # What reaches the old memory past the gate.
        end = first + RUNS
        multiply(cell.blame[first:end], cell.outputs[first:end], cell.transposed)


@inline
def _next_step(net: Memory, step: int) -> int:
    return int(net.following[step % len(net.following)])


@subroutine
def replay_batch(net: Memory) -> None:
    """Learns from random runs of steps. Each starts from the memory last computed for it."""
    settings = net.settings[0]
    replay = net.replay
    units = net.cell.blame.shape[1]
    inputs = net.cell.inputs.shape[1] - 1
    steps = settings["steps"]
    for first in range(0, len(net.rows), RUNS):
        for sample in range(first, first + RUNS):
            step = _next_step(net, net.rows[sample - RUNS]) if first else -1
            if step < 0:
                chance = uniform(settings["key"], steps * len(net.rows) + sample)
                step = steps - 1 - int(chance * min(steps, len(replay)))
            else:
                for i in range(units):
                    replay[step % len(replay), i] = net.head.inputs[sample - RUNS, i]
            net.rows[sample] = step
            row = replay[step % len(replay)]
            for i in range(inputs):
                net.cell.inputs[sample, i] = row[i]
        forward(net, first, first + RUNS, WEIGHTS)
    for sample in range(len(net.rows)):
        row = replay[net.rows[sample] % len(replay)]
        out = net.readout.outputs[sample]
        for i in range(len(out)):
            out[i] = (logistic(out[i]) - row[inputs + i]) / len(net.rows)  # Of the cross-entropy.
    backward(net)
    lessons = steps // settings["replay_interval"]
    for layer in (net.cell, net.head, net.readout):
        descend(layer, lessons, settings["learning_rate"], settings["weight_decay"])


@renew.register(Memory)
def _renew(net: Memory, region: int, region_id: int) -> None:
    net.local[region] = 0


@guess.register(Memory)
def _guess(
    net: Memory, region: int, context: Array, memory: Array, sensors: Array, learning: bool
) -> None:
    units, features = net.cell.blame.shape[1], net.readout.inputs[0]
    _forget_if_lost(memory, units, context)
    for i in range(units):
        net.cell.inputs[0, i] = memory[i]
    steps = net.settings[0]["steps"]
    mean, square = net.moments[0], net.moments[1]
    for i in range(len(context)):
        if learning and steps < _STEPS_TO_STANDARDISE:
            mean[i] += (context[i] - mean[i]) / (steps + 4)
            square[i] += (context[i] ** 2 - square[i]) / (steps + 4)
        spread = math.sqrt(square[i] - mean[i] ** 2 + 0.05)
        net.cell.inputs[0, units + i] = (context[i] - mean[i]) / spread
    forward(net, 0, 1, AVERAGE)
    for i in range(units):
        memory[i] = net.head.inputs[0, i]
    if not learning:
        memory[_NEXT_STEP] = 0  # A run of replay must not leap over steps that were not kept.
    for sensor in range(len(sensors)):
        logit = net.readout.outputs[0, sensor]
        for i in range(len(features)):
            logit += net.local[region, sensor, i] * features[i]
        sensors[sensor] = logistic(logit)
        memory[units + sensor] = 2 * sensors[sensor] - 1


@inline
def _forget_if_lost(memory: Array, units: int, context: Array) -> None:
    """Blanks the memory after a few sure forecasts have been wrong in a short time.

    A memory that has always been in step learns to ignore the evidence, and would stay out of it.
    """
    blunder = False
    for sensor in range(len(memory) - units - 2):
        blunder |= abs(memory[units + sensor] - (2 * context[sensor] - 1)) > _BLUNDER
    memory[_BLUNDERS] = _BLUNDER_DECAY * memory[_BLUNDERS] + blunder
    if memory[_BLUNDERS] > _LOST:
        memory[:] = 0


@train.register(Memory)
def _train(
    net: Memory, region: int, context: Array, memory: Array, guessed: Array, actual: Array
) -> None:
    settings = net.settings[0]
    features = net.readout.inputs[0]
    inputs = net.cell.inputs[0, :-1]
    rate, power = settings["local_rate"], 0.0
    for feature in features:
        power += feature * feature
    for sensor in range(len(actual)):
        weights = net.local[region, sensor]
        push = rate * (actual[sensor] - guessed[sensor]) / power
        for i in range(len(features)):
            weights[i] += push * features[i] - 0.1 * rate * weights[i]

    step = settings["steps"]
    size = len(net.replay)
    before = int(memory[_NEXT_STEP]) - 1
    for i in range(net.replay.shape[1]):
        net.replay[step % size, i] = inputs[i] if i < len(inputs) else actual[i - len(inputs)]
    net.following[step % size] = -1
    if before >= max(0, step - size + 1):
        net.following[before % size] = step
    settings["steps"] = memory[_NEXT_STEP] = step + 1
    if settings["steps"] % settings["replay_interval"] == 0:
        replay_batch(net)

"""MemoryCBIM's recurrent network, and its training by backpropagation through time.

The memory is a gated recurrent layer: each unit moves towards a candidate value as far as its gate
allows. A shared head forecasts from it. Both learn from replayed runs of steps.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.experts import logistic
from sensorimotor_agents.curiosity.layers import (
    HALF,
    ONE,
    WEIGHTS,
    Layer,
    descend,
    multiply,
    squash,
)
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, subroutine
from sensorimotor_gym.rng import uniform

RUN_LENGTH, RUNS = 16, 8
"""A batch is that many runs of that many steps. Sample `t * RUNS + run` is step t of a run."""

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


@subroutine
def forward(net: Memory, first: int, end: int, copy: int) -> None:
    """Runs the samples whose memory and context are in the cell's inputs, as far as the logits."""
    cell = net.cell
    head = net.head
    readout = net.readout
    units = net.cell.input_gradients.shape[1]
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
    units = net.cell.input_gradients.shape[1]
    multiply(readout.input_gradients, readout.outputs, readout.transposed)
    for sample in range(len(net.rows)):
        for i in range(head.outputs.shape[1]):
            head.outputs[sample, i] = readout.input_gradients[sample, i] * (
                head.outputs[sample, i] > 0
            )
    multiply(head.input_gradients, head.outputs, head.transposed)
    for first in range(len(net.rows) - RUNS, -1, -RUNS):
        for sample in range(first, first + RUNS):
            later = sample + RUNS
            gradient = head.input_gradients[sample]
            out = cell.outputs[sample]
            if later < len(net.rows) and net.rows[later] == _next_step(net, net.rows[sample]):
                for i in range(units):
                    gradient[i] += cell.input_gradients[later, i] + head.input_gradients[later, i]
            for i in range(units):
                gate = HALF * (out[i] + ONE)
                candidate = out[units + i]
                change = candidate - cell.inputs[sample, i]
                out[i] = gradient[i] * change * HALF * (ONE - out[i] * out[i])
                out[units + i] = gradient[i] * gate * (ONE - candidate * candidate)
                gradient[i] *= ONE - gate  # What reaches the old memory past the gate.
        end = first + RUNS
        multiply(cell.input_gradients[first:end], cell.outputs[first:end], cell.transposed)


@inline
def _next_step(net: Memory, step: int) -> int:
    return int(net.following[step % len(net.following)])


@subroutine
def replay_batch(net: Memory) -> None:
    """Learns from random runs of steps. Each starts from the memory last computed for it."""
    settings = net.settings[0]
    replay = net.replay
    units = net.cell.input_gradients.shape[1]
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
    n_updates = steps // settings["replay_interval"]
    for layer in (net.cell, net.head, net.readout):
        descend(layer, n_updates, settings["learning_rate"], settings["weight_decay"])

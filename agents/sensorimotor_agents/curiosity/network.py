"""MemoryCBIM's recurrent network, forwards and backwards through time.

The memory is a gated recurrent layer: each unit moves towards a candidate value as far as its gate
allows. Two layers of rectified units forecast from it.
"""

import numpy as np

from sensorimotor_agents.curiosity.layers import HALF, ONE, Layer, squash
from sensorimotor_gym.compiling import inline, subroutine
from sensorimotor_gym.compiling.matmul import multiply
lazy from sensorimotor_agents.curiosity.memory import Memory

RUN_LENGTH, RUNS = 16, 8
"""A batch is that many runs of that many steps. Sample `t * RUNS + run` is step t of a run."""


@subroutine
def forward(net: Memory, first: int, end: int, copy: int) -> None:
    """Runs the samples whose memory and context are in the cell's inputs, as far as the outputs."""
    cell, head, readout, units = net.cell, net.head, net.readout, net.memories.shape[1]
    multiply(cell.outputs[first:end], cell.inputs[first:end], cell.state[copy])
    for sample in range(first, end):
        before = cell.inputs[sample]
        after = head.inputs[sample]
        out = cell.outputs[sample]
        for i in range(len(out)):
            out[i] = squash(out[i])
        for i in range(len(before)):
            after[i] = before[i]
        candidates = out[units:]
        for i in range(units):
            after[i] += HALF * (out[i] + ONE) * (candidates[i] - before[i])
    _rectify(head, net.middle, first, end, copy)
    _rectify(net.middle, readout, first, end, copy)
    multiply(readout.outputs[first:end], readout.inputs[first:end], readout.state[copy])


@subroutine
def backward(net: Memory) -> None:
    """Turns the gradients in the readout's outputs into those of every other layer's."""
    cell, head, units = net.cell, net.head, net.memories.shape[1]
    _pass_back(net.readout, net.middle)
    _pass_back(net.middle, head)
    multiply(head.input_gradients, head.outputs, head.transposed)
    for first in range(len(net.rows) - RUNS, -1, -RUNS):
        for sample in range(first, first + RUNS):
            later = sample + RUNS
            gradient, before = head.input_gradients[sample], cell.inputs[sample]
            gates, candidates = cell.outputs[sample], cell.outputs[sample, units:]
            if later < len(net.rows) and net.rows[later] == next_step(net, net.rows[sample]):
                through, past = cell.input_gradients[later], head.input_gradients[later]
                for i in range(units):
                    gradient[i] += through[i] + past[i]
            for i in range(units):
                gate, candidate = HALF * (gates[i] + ONE), candidates[i]
                gates[i] = (
                    gradient[i] * (candidate - before[i]) * HALF * (ONE - gates[i] * gates[i])
                )
                candidates[i] = gradient[i] * gate * (ONE - candidate * candidate)
                gradient[i] *= ONE - gate  # What reaches the old memory past the gate.
        end = first + RUNS
        multiply(cell.input_gradients[first:end], cell.outputs[first:end], cell.transposed)


@inline
def next_step(net: Memory, step: int) -> int:
    """Returns the number of the step that followed in its stream, or -1."""
    return int(net.following[step % len(net.following)])


@subroutine
def _rectify(layer: Layer, above: Layer, first: int, end: int, copy: int) -> None:
    multiply(layer.outputs[first:end], layer.inputs[first:end], layer.state[copy])
    for sample in range(first, end):
        outputs, inputs = layer.outputs[sample], above.inputs[sample]
        for i in range(len(outputs)):
            inputs[i] = outputs[i] if outputs[i] > 0 else np.float32(0)


@subroutine
def _pass_back(layer: Layer, below: Layer) -> None:
    multiply(layer.input_gradients, layer.outputs, layer.transposed)
    for sample in range(len(layer.outputs)):
        outputs, gradients = below.outputs[sample], layer.input_gradients[sample]
        for i in range(len(outputs)):
            outputs[i] = gradients[i] * np.float32(outputs[i] > 0)

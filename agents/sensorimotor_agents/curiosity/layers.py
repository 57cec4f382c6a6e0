"""Dense layers in float32, trained in batches by AdamW, in loops that vectorise."""

import math
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.experts import average_share
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import fused, inline, subroutine

WEIGHTS, GRADIENT, MOMENTUM, POWER, AVERAGE = range(5)
ONE, HALF = np.float32(1), np.float32(0.5)


class Layer(NamedTuple):
    """A weight matrix with a row for each input, and space for a batch.

    Attributes:
        state: The weights, their gradient, Adam's two moments, and the weights' running average.
        transposed: The first rows of the weights, transposed, for the backward pass.
        inputs: A row for each sample. The last column is 1, for the bias.
        outputs: A row for each sample. The backward pass replaces them by their gradients.
        input_gradients: The gradient of the first few inputs.
    """

    state: Array
    transposed: Array
    inputs: Array
    outputs: Array
    input_gradients: Array


def new_layer(
    generator: np.random.Generator, inputs: int, outputs: int, blamed: int, samples: int
) -> Layer:
    """Returns a layer with random weights, which passes gradients to its first `blamed` inputs."""
    state = np.zeros((5, inputs + 1, outputs), np.float32)
    state[[WEIGHTS, AVERAGE], :inputs] = generator.uniform(-1, 1, (inputs, outputs)) / inputs**0.5
    shapes = (samples, inputs + 1), (samples, outputs), (samples, blamed)
    batch = [np.zeros(shape, np.float32) for shape in shapes]
    batch[0][:, -1] = 1
    return Layer(state, state[WEIGHTS, :blamed].T.copy(), *batch)


@inline
def squash(x: np.float32) -> np.float32:
    """A rational tanh. Unlike the library's, it vectorises."""
    x = min(max(x, np.float32(-3)), np.float32(3))
    return x * (np.float32(27) + x * x) / (np.float32(27) + np.float32(9) * x * x)


@fused
def multiply(out: Array, left: Array, right: Array) -> None:
    """Sets `out` to `left @ right`, two rows by four terms at a time to spare loads and stores."""
    rows, terms = left.shape
    for i in range(0, rows, 2):
        upper = out[i]
        lower = out[min(i + 1, rows - 1)]
        i2 = min(i + 1, rows - 1)
        for j in range(len(upper)):
            upper[j] = lower[j] = 0
        for k in range(0, terms - 3, 4):
            a0, a1, a2, a3 = left[i, k], left[i, k + 1], left[i, k + 2], left[i, k + 3]
            b0, b1, b2, b3 = left[i2, k], left[i2, k + 1], left[i2, k + 2], left[i2, k + 3]
            for j in range(len(upper)):
                r0, r1, r2, r3 = right[k, j], right[k + 1, j], right[k + 2, j], right[k + 3, j]
                u, v = upper[j], lower[j]
                upper[j] = u + a0 * r0 + a1 * r1 + a2 * r2 + a3 * r3
                lower[j] = v + b0 * r0 + b1 * r1 + b2 * r2 + b3 * r3
        for k in range(terms - terms % 4, terms):
            a0, b0 = left[i, k], left[i2, k]
            for j in range(len(upper)):
                u, v = upper[j], lower[j]
                upper[j], lower[j] = u + a0 * right[k, j], v + b0 * right[k, j]


@subroutine
def descend(layer: Layer, n_updates: int, rate: float, decay: float) -> None:
    """Takes one step of AdamW (Loshchilov and Hutter) on the batch that the layer holds."""
    multiply(layer.state[GRADIENT], layer.inputs.T, layer.outputs)
    state = layer.state.reshape(5, -1)
    step = np.float32(rate * math.sqrt(1 - 0.99**n_updates) / (1 - 0.9**n_updates))
    keep, share = np.float32(1 - rate * decay), np.float32(average_share(n_updates, 50))
    for i in range(state.shape[1]):
        # The offset keeps the moments of an unused weight out of the slow subnormal range.
        gradient = state[GRADIENT, i] + np.float32(1e-12)
        state[MOMENTUM, i] += np.float32(0.1) * (gradient - state[MOMENTUM, i])
        state[POWER, i] += np.float32(0.01) * (gradient * gradient - state[POWER, i])
        change = step * state[MOMENTUM, i] / (np.sqrt(state[POWER, i]) + np.float32(1e-5))
        state[WEIGHTS, i] = keep * state[WEIGHTS, i] - change
        state[AVERAGE, i] += share * (state[WEIGHTS, i] - state[AVERAGE, i])
    for output in range(layer.transposed.shape[0]):
        for i in range(layer.transposed.shape[1]):
            layer.transposed[output, i] = layer.state[WEIGHTS, i, output]

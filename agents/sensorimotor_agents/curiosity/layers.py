"""Dense layers in float32, and the two optimisers that train them, in loops that vectorise."""

import math
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.experts import average_share
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, regrouped, subroutine
from sensorimotor_gym.compiling.matmul import multiply

WEIGHTS, GRADIENT, MOMENTUM, POWER, AVERAGE, EARLIER = range(6)
ONE, HALF = np.float32(1), np.float32(0.5)
_NEWTON_SCHULZ, _ITERATIONS = tuple(map(np.float32, [3.4445, -4.775, 2.0315])), 3
_LONGEST_AVERAGE, _LONGEST_LAG = 600, 2000


class Layer(NamedTuple):
    """A weight matrix with a row for each input, and space for a batch.

    Attributes:
        state: The weights, their gradient, its two moments, and two running averages of the
            weights. The first makes the forecasts, and the second is the network's earlier self.
            Muon has no second moment, and uses its place as scratch.
        transposed: The first rows of the weights, transposed, for the backward pass.
        inputs: A row for each sample. The last column is 1, for the bias.
        outputs: A row for each sample. The backward pass replaces them by their gradients.
        input_gradients: The gradient of the first few inputs.
        squares: Scratch: two square matrices as wide as the outputs, if it is a hidden layer.
    """

    state: Array
    transposed: Array
    inputs: Array
    outputs: Array
    input_gradients: Array
    squares: Array


def new_layer(
    generator: np.random.Generator, shape: tuple[int, int], blamed: int, samples: int, hidden: bool
) -> Layer:
    """Returns a layer with random weights, which passes gradients to its first `blamed` inputs."""
    inputs, outputs = shape
    state = np.zeros((6, inputs + 1, outputs), np.float32)
    state[[WEIGHTS, AVERAGE, EARLIER], :inputs] = generator.uniform(-1, 1, shape) / inputs**0.5
    shapes = (samples, inputs + 1), (samples, outputs), (samples, blamed)
    batch = [np.zeros(shape, np.float32) for shape in (*shapes, (2 * hidden, outputs, outputs))]
    batch[0][:, -1] = 1
    return Layer(state, state[WEIGHTS, :blamed].T.copy(), *batch)


@inline
def squash(x: np.float32) -> np.float32:
    """A rational tanh. Unlike the library's, it vectorises."""
    x = min(max(x, np.float32(-3)), np.float32(3))
    return x * (np.float32(27) + x * x) / (np.float32(27) + np.float32(9) * x * x)


@subroutine
def gather(layer: Layer) -> None:
    """Finds the gradient of the batch that the layer holds, and adds it to the momentum."""
    multiply(layer.state[GRADIENT], layer.inputs.T, layer.outputs)
    state = layer.state.reshape(6, -1)
    for i in range(state.shape[1]):
        # The offset keeps the moments of an unused weight out of the slow subnormal range.
        state[GRADIENT, i] += np.float32(1e-12)
        state[MOMENTUM, i] += np.float32(0.1) * (state[GRADIENT, i] - state[MOMENTUM, i])


@subroutine
def adam_step(layer: Layer, n_updates: int, rate: float) -> None:
    """Takes one step of Adam (Kingma and Ba)."""
    state = layer.state.reshape(6, -1)
    step = np.float32(rate * math.sqrt(1 - 0.99**n_updates) / (1 - 0.9**n_updates))
    for i in range(state.shape[1]):
        state[POWER, i] += np.float32(0.01) * (state[GRADIENT, i] ** 2 - state[POWER, i])
        size = np.sqrt(state[POWER, i]) + np.float32(1e-5)
        state[WEIGHTS, i] -= step * state[MOMENTUM, i] / size


@subroutine
def muon_step(layer: Layer, rate: float) -> None:
    """Steps along the momentum, with its singular values brought near to 1 (Jordan and others).

    Fine detail is then learned about as fast as the broad shape.
    """
    state, gram, factor = layer.state, layer.squares[0], layer.squares[1]
    step, spare = state[GRADIENT], state[POWER]
    flat = state.reshape(6, -1)
    scale = np.float32(1 / math.sqrt(_square(flat[MOMENTUM]) + 1e-20))
    for i in range(flat.shape[1]):
        flat[GRADIENT, i] = scale * flat[MOMENTUM, i]
    for _ in range(_ITERATIONS):
        multiply(gram, step.T, step)
        multiply(factor, gram, gram)
        for row in range(len(gram)):
            for i in range(len(gram)):
                factor[row, i] = (
                    _NEWTON_SCHULZ[1] * gram[row, i] + _NEWTON_SCHULZ[2] * factor[row, i]
                )
        multiply(spare, step, factor)
        for i in range(flat.shape[1]):
            flat[GRADIENT, i] = _NEWTON_SCHULZ[0] * flat[GRADIENT, i] + flat[POWER, i]
    for i in range(flat.shape[1]):
        flat[WEIGHTS, i] -= np.float32(rate) * flat[GRADIENT, i]


@subroutine
def shrink(layer: Layer, decay: float, lasso: float) -> None:
    """Shrinks the weights by a share, and each input's by a length, so that useless inputs go."""
    weights = layer.state[WEIGHTS]
    for row in range(len(weights)):
        size = math.sqrt(_square(weights[row]) / weights.shape[1] + 1e-12)
        kept = np.float32(max(1 - decay - lasso * (row < len(weights) - 1) / size, 0))
        for i in range(weights.shape[1]):
            weights[row, i] *= kept
    for output in range(layer.transposed.shape[0]):
        for i in range(layer.transposed.shape[1]):
            layer.transposed[output, i] = weights[i, output]


@subroutine
def follow(layer: Layer, n_updates: int) -> None:
    """Moves the two averages towards the weights. They span a tenth and a third of the updates."""
    share, lag = (
        average_share(n_updates, _LONGEST_AVERAGE),
        max(3 / (n_updates + 2), 1 / _LONGEST_LAG),
    )
    state = layer.state.reshape(6, -1)
    for i in range(state.shape[1]):
        # The offset is for a weight that has been shrunk to 0, as above.
        weight = state[WEIGHTS, i] + np.float32(1e-12)
        state[AVERAGE, i] += np.float32(share) * (weight - state[AVERAGE, i])
        state[EARLIER, i] += np.float32(lag) * (weight - state[EARLIER, i])


@regrouped
def _square(values: Array) -> np.float32:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i] * values[i]
    return total

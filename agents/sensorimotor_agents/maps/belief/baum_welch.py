"""Baum-Welch for a hidden value that each step of a given path has, such as which clone it is."""

import math

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.transitions import Counts
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import kernel
from sensorimotor_gym.rng import new_keys, uniform


def learn_clones(
    counts: Counts, actions: Array, chances: Array, iterations: int, generator: np.random.Generator
) -> tuple[float, Array, Array, Array]:
    """Returns the log-likelihood, a draw of the values, and the forward and backward messages.

    `chances[link, i, j]` is a first guess at taking a link and getting value j, given value i.
    """
    links, size = counts.of_steps, chances.shape[1]
    pairs = np.unique(counts.pairs, return_inverse=True)[1]

    def normalised(weights: Array) -> Array:
        totals = [np.bincount(pairs, weights[:, value].sum(axis=1)) for value in range(size)]
        shares: Array = weights / np.transpose(totals)[pairs, :, None]
        return shares

    chances = normalised(chances * counts.uses[:, None, None])
    before, after = np.empty((2, len(links), size))
    starts = actions == START
    for step in range(iterations + 1):
        expected = np.zeros_like(chances)
        settings = chances, links, starts, before, after, expected
        log_likelihood = forward_backward(*settings, (0,) * size)
        if step < iterations:
            # Equation 10, taken about twice as far, since EM is slow to leave the symmetric start.
            estimate = normalised(expected * chances + priors.RARE)
            chances = normalised(estimate * np.clip(estimate / chances, 0.5, 2))
    values = np.zeros(len(links), np.int64)
    _draw(chances, links, starts, after, values, new_keys(generator, 1))
    return log_likelihood, values, before, after


@kernel
def forward_backward(
    chances: Array,
    links: Array,
    starts: Array,
    before: Array,
    after: Array,
    expected: Array,
    values: tuple[int, ...],
) -> float:
    """The E-step. Returns the log-likelihood of the path. An episode comes from value 0.

    `before * after` becomes each value's posterior, and `expected * chances` the counts. Only the
    length of `values` matters: the compiler knows it, and so unrolls the loops.
    """
    size, scale, total = len(values), 1.0, 0.0
    for t in range(len(links)):
        link, norm = links[t], 0.0
        for j in range(size):
            weight = chances[link, 0, j] if starts[t] else 0.0
            if not starts[t]:
                for i in range(size):
                    weight += before[t - 1, i] * chances[link, i, j]
            before[t, j], norm = weight, norm + weight
        for j in range(size):
            before[t, j] *= 1 / norm
        scale *= norm
        if scale < 1e-200:
            scale, total = 1.0, total + math.log(scale)
    for j in range(size):
        after[-1, j] = 1.0
    for t in range(len(links) - 1, -1, -1):
        link, norm = links[t], 0.0
        if starts[t]:
            for j in range(size):
                norm += chances[link, 0, j] * after[t, j]
            for j in range(size):
                expected[link, 0, j] += after[t, j] / norm
                after[max(t - 1, 0), j] = 1.0 if t else after[0, j]
            continue
        for i in range(size):
            weight = 0.0
            for j in range(size):
                weight += chances[link, i, j] * after[t, j]
            after[t - 1, i], norm = weight, norm + before[t - 1, i] * weight
        for i in range(size):
            after[t - 1, i] *= 1 / norm
            for j in range(size):
                expected[link, i, j] += before[t - 1, i] * (1 / norm) * after[t, j]
    return total + math.log(scale)


@kernel
def _draw(
    chances: Array, links: Array, starts: Array, after: Array, values: Array, key: Array
) -> None:
    for t in range(len(links)):
        row, total = chances[links[t], 0 if starts[t] else values[t - 1]], 0.0
        for j in range(len(row)):
            total += row[j] * after[t, j]
        left, value = uniform(key[0], t) * total, len(row) - 1
        while value and (left := left - row[value] * after[t, value]) >= 0:
            value -= 1
        values[t] = value

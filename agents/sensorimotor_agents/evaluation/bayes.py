"""How well the true state can be told, by a filter that knows the world."""

import math
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.special import log_ndtr

from sensorimotor_agents.evaluation.particles import ParticleFilter
from sensorimotor_agents.evaluation.readings import check_fits_in_memory, flat_readings
from sensorimotor_agents.evaluation.walks import Walk
from sensorimotor_gym.arrays import Array, owned
from sensorimotor_gym.compiling import inline, kernel, regrouped
from sensorimotor_gym.world import Chances, World, check_world


def bayes_accuracy(world: Any, walk: Walk) -> float:
    """Returns how often a Bayes filter that knows the world names the true state of a walk.

    Where episodes differ in their maze or goal, the filter knows each one's. For a rover it is a
    particle filter, so the figure is an estimate from below.
    """
    right = 0
    for own_world, part in walk.parts(world):
        if isinstance(own_world, World):
            goes_on = ~np.asarray(part.episode_starts[1:], bool)
            obeys_ends = not own_world.terminal[part.states[:-1][goes_on]].any()
            tracker: Any = BayesFilter(own_world, obeys_ends)
        else:
            tracker = ParticleFilter(own_world)
        previous_actions, starts = np.roll(part.actions, 1, axis=0), np.array(part.episode_starts)
        starts[0] = True
        right += (tracker.follow(part.observations, previous_actions, starts) == part.states).sum()
    return float(right / len(walk.states))


class _Model(NamedTuple):
    """A world as the filter's kernel takes it.

    Attributes:
        goes_on: For each state, whether an episode can go on from it.
        clean: The flat reading in each state.
        chances: Those of the world, with the variance in the readings' own units.
        clipping: For a pixel that reads 0, and one that reads 255, what to add to its squared
            distance from each clean level, since all the noise beyond ends up there.
    """

    next_states: Array
    start_states: Array
    goes_on: Array
    clean: Array
    chances: Chances
    clipping: Array


class BayesFilter:
    """The forward algorithm of a world's hidden Markov model.

    Args:
        world: The tables.
        obeys_ends: Whether a further step shows that the last state was not terminal.

    Attributes:
        belief: The probability of each state, after the last reading.
    """

    def __init__(self, world: World, obeys_ends: bool = True) -> None:
        self._shape, dtype = check_world(world).observations.shape, world.observations.dtype
        check_fits_in_memory(math.prod(self._shape) * dtype.itemsize)
        chances, clipping = Chances(*map(float, world.chances)), np.zeros((2, 0))
        if dtype == np.uint8 and chances.noise_variance:
            chances = chances._replace(noise_variance=chances.noise_variance * 255**2)
            clipping = _clipping(chances.noise_variance)
        clean = np.reshape(world.observations, (world.n_states, -1))
        tables = world.next_states, world.start_states, ~(world.terminal & obeys_ends), clean
        self._model = owned(_Model(*tables, chances, clipping))
        self._work, self._clipped = np.zeros((3, world.n_states)), np.zeros(world.n_sensors, int)
        self.belief = self._work[0]

    def follow(self, observations: Any, previous_actions: Any, starts: Any) -> Array:
        """Takes some steps of a stream, and returns the likeliest state after each."""
        model = self._model
        readings = flat_readings(observations, self._shape[1:], model.clean.dtype)
        actions = np.asarray(previous_actions, np.int64).clip(0, model.next_states.shape[1] - 1)
        likeliest, starts = np.empty(len(readings), np.int64), np.array(starts, bool)
        _filter(model, readings, actions, starts, self._work, self._clipped, likeliest)
        return likeliest


def _clipping(variance: float) -> Array:
    gaps = np.array([np.arange(256.0), 255 - np.arange(256.0)])
    corrections: Array = -2 * variance * log_ndtr((0.5 - gaps) / variance**0.5) - gaps**2
    return corrections


@kernel
def _filter(
    model: _Model,
    readings: Array,
    actions: Array,
    starts: Array,
    work: Array,
    clipped: Array,
    likeliest: Array,
) -> None:
    belief, prior, likelihood = work[0], work[1], work[2]
    misread = model.chances.misread_probability
    for t in range(len(likeliest)):
        prior[:] = 0
        if starts[t]:
            for state in model.start_states:
                prior[state] += 1
        else:
            _predict(model, belief, actions[t], prior)
        mean = _weigh(model, readings[t], prior, clipped, likelihood)
        total, likeliest[t] = 0.0, 0
        for state in range(len(prior)):
            belief[state] = prior[state]
            if prior[state]:
                belief[state] *= (1 - misread) * likelihood[state] + misread * mean
                total += belief[state]
                if belief[state] > belief[likeliest[t]]:
                    likeliest[t] = state
        for state in range(len(belief)):
            belief[state] /= total


@inline
def _predict(model: _Model, belief: Array, taken: int, prior: Array) -> None:
    """Adds to `prior` where an action, or the one that it slips into, takes the belief."""
    slip, count = model.chances.slip_probability, model.next_states.shape[1]
    for state in range(len(belief)):
        for action in range(count if belief[state] and model.goes_on[state] else 0):
            chance = (1 - slip) * (action == taken) + slip / count
            prior[model.next_states[state, action]] += belief[state] * chance


@inline
def _weigh(model: _Model, reading: Array, prior: Array, clipped: Array, out: Array) -> float:
    """Writes how likely each state's own reading is to turn into this one, and returns the mean.

    They are scaled so that the best is 1. With no misreads, states that are ruled out are skipped.
    """
    noise_probability, variance, _, misread = model.chances
    closest, n_clipped = math.inf, 0
    for state in range(len(prior)):
        out[state] = math.inf
        if prior[state] or misread:
            out[state] = _squared_distance(reading, model.clean[state])
            closest = min(closest, out[state])
    # Noise never lands exactly on a clean reading, so such a reading rules all others out.
    exact = not variance or (closest == 0 and noise_probability < 1)
    if model.clipping.size and not exact:
        for pixel in range(len(reading)):
            clipped[n_clipped] = pixel
            n_clipped += (reading[pixel] == 0) | (reading[pixel] == 255)
        closest = math.inf
        for state in range(len(prior)):
            for pixel in clipped[: n_clipped if out[state] < math.inf else 0]:
                out[state] += model.clipping[
                    int(reading[pixel] > 0), int(model.clean[state, pixel])
                ]
            closest = min(closest, out[state])
    total = 0.0
    for state in range(len(prior)):
        excess = out[state] - closest
        is_sharp = exact or excess == math.inf
        out[state] = (excess == 0) if is_sharp else math.exp(-excess / (2 * variance))
        total += out[state]
    return total / len(prior)


@regrouped
def _squared_distance(one: Array, other: Array) -> float:
    total: Any = 0.0
    for axis in range(len(one)):
        total += (np.float32(one[axis]) - np.float32(other[axis])) ** 2
    return float(total)

"""The lowest error and the highest return of any learner, computed from a world's tables."""

import dataclasses

import numpy as np
lazy from pandas import factorize
lazy from scipy import sparse
lazy from scipy.sparse.linalg import gmres

from sensorimotor_agents.evaluation.readings import check_fits_in_memory, looks_of
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.world import World, check_world

_MAX_PATHS = 8_000_000
_PATHS_AT_ONCE = 200_000


def prediction_floor(world: World, window: int) -> float:
    """Returns the lowest mean squared error of any forecast from the last `window` steps.

    The error is summed over sensors, and actions are uniformly random. The figure is exact up to
    eight million combinations of a state and a sequence of actions. Beyond that, it is the mean
    over an even, seeded sample of the sequences.
    """
    check_world(world)
    check_integer("window", window, 1, 32)
    noisy = world.noise_probability * world.noise_variance
    if noisy or world.slip_probability or world.misread_probability or world.terminal.any():
        raise ValueError(
            "prediction_floor needs a world with no noise, slip, misread or terminal state"
        )
    world = dataclasses.replace(world, observations=_as_vectors(world))
    chances = _stationary(world)
    states = np.flatnonzero(chances)
    sequences = _action_sequences(world.n_actions, window, max(1, _MAX_PATHS // len(states)))
    looks = looks_of(world)
    batches = np.array_split(sequences, -(-len(sequences) // max(1, _PATHS_AT_ONCE // len(states))))
    errors = [_unexplained(world, looks, states, chances[states], batch) for batch in batches]
    return max(0.0, sum(errors) / len(sequences))


def _as_vectors(world: World) -> Array:
    """Returns the readings as learners see them: flat, with symbols one-hot."""
    if len(world.observations.shape) == 1:
        symbols: Array = world.observations[:, None] == np.unique(world.observations)
        return symbols
    check_fits_in_memory(4 * world.n_states * world.n_sensors)
    return np.reshape(world.observations, (world.n_states, -1))


def _action_sequences(actions: int, window: int, limit: int) -> Array:
    if actions**window <= limit:
        return np.indices((actions,) * window).reshape(window, -1).T
    even = np.arange(max(limit - limit % actions, actions)) % actions
    return np.random.default_rng(0).permuted(np.tile(even[:, None], window), axis=0)


def _unexplained(
    world: World, looks: Array, states: Array, chances: Array, sequences: Array
) -> float:
    """Sums, over sequences, the variance of the last reading among paths that look alike so far."""
    at = np.tile(states, (len(sequences), 1))
    groups = np.arange(len(sequences)).repeat(len(states))
    for actions in sequences.T:
        groups = factorize(groups * world.n_states + looks[at.ravel()])[0]
        at = world.next_states[at, actions[:, None]]
    weights = np.tile(chances, len(sequences))
    totals = np.bincount(groups, weights)
    error = 0.0
    for sensor in world.observations.T.astype(float):
        values = sensor[at.ravel()]
        weighted = weights * values
        error += (weighted * values).sum() - (np.bincount(groups, weighted) ** 2 / totals).sum()
    return float(error)


def _stationary(world: World) -> Array:
    """Returns the long-run share of time in each state, under uniformly random actions."""
    size, actions = world.next_states.shape
    sources = np.arange(size).repeat(actions)
    moves = sparse.csr_array(
        (np.full(size * actions, 1 / actions), (world.next_states.ravel(), sources)), (size, size)
    )
    start = np.bincount(world.start_states, minlength=size) / len(world.start_states)
    # The start is the answer plus a part that dies away, which lies in the range of this matrix.
    drift = sparse.eye_array(size, format="csr") - moves
    fading, _ = gmres(drift, drift @ start, rtol=1e-12, atol=1e-15, restart=min(size, 200))
    chances: Array = start - fading
    return np.where(chances > 1e-11, chances, 0)


def optimal_return(world: World, steps: int) -> float:
    """Returns the highest expected return in an episode of `steps`, with the state known.

    Where each episode draws its maze or goal, `world` is one episode's, and so is this figure.
    """
    return float(action_values(world, steps).max(axis=1)[world.start_states].mean())


def action_values(world: World, steps: int) -> Array:
    """Returns the best expected return after each action in each state, by value iteration."""
    values, slip = np.zeros(check_world(world).n_states), world.slip_probability
    for _ in range(check_integer("steps", steps, 1)):
        outcomes = world.rewards + np.where(world.terminal, 0, values)[world.next_states]
        chosen: Array = (1 - slip) * outcomes + slip * outcomes.mean(axis=1, keepdims=True)
        values, before = chosen.max(axis=1), values
        if np.array_equal(values, before):
            break
    return chosen

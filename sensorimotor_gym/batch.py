"""The kernels that step many copies of a world's tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel
from sensorimotor_gym.draws import new_keys, normal, uniform
from sensorimotor_gym.motors import bin_of
from sensorimotor_gym.world import World

PATH, NOISY, NOISE = range(3)
"""The rows of `Copies.keys`: each copy has its own random numbers for these."""


class Tables(NamedTuple):
    """A `World` for the kernels.

    Reset options make variants, so the rewards and the terminal states have a first axis for those.
    Where the state reached settles the reward, that table has one column, and stays in the cache.
    """

    next_states: Array
    observations: Array
    rewards: Array
    pays_by_arrival: bool
    terminal: Array
    start_states: Array
    slip_probability: float
    noise_probability: float
    noise_deviation: float
    step_limit: int


class Copies(NamedTuple):
    """Where each copy stands.

    Attributes:
        states: Its true state.
        steps: The steps that it has taken in this episode.
        ticks: Its steps and resets since it was seeded, which address its random numbers.
        ended: Whether its episode is over.
        variants: The variant of the tables that its episode uses.
        keys: The keys of its random numbers, shape (3, copies).
        noisy: Scratch: the copies whose readings get noise.
    """

    states: Array
    steps: Array
    ticks: Array
    ended: Array
    variants: Array
    keys: Array
    noisy: Array


def new_tables(worlds: Sequence[World], step_limit: int) -> Tables:
    """Returns the tables of a world, which is the first, and of its variants."""
    world = worlds[0]
    rewards = np.stack([variant.rewards for variant in worlds])
    by_arrival = np.zeros((len(worlds), world.n_states, 1))
    by_arrival[:, world.next_states, 0] = rewards
    pays_by_arrival = np.array_equal(by_arrival[:, world.next_states, 0], rewards)
    return Tables(
        next_states=world.next_states.view(np.uint32),
        observations=world.observations,
        rewards=by_arrival if pays_by_arrival else rewards,
        pays_by_arrival=pays_by_arrival,
        terminal=np.stack([variant.terminal for variant in worlds]),
        start_states=world.start_states,
        slip_probability=float(world.slip_probability),
        noise_probability=float(world.noise_probability),
        noise_deviation=world.noise_variance**0.5,
        step_limit=step_limit,
    )


def new_copies(count: int) -> Copies:
    """Returns unseeded copies. What serves as an index is unsigned, which spares Numba a test."""
    return Copies(
        states=np.zeros(count, np.uint32),
        steps=np.zeros(count, np.int64),
        ticks=np.zeros(count, np.int64),
        ended=np.zeros(count, bool),
        variants=np.zeros(count, np.uint32),
        keys=new_keys(np.random.default_rng(), 3 * count).reshape(3, -1),
        noisy=np.zeros(count, np.uint32),
    )


@kernel
def step_copies(
    tables: Tables,
    copies: Copies,
    actions: Array,
    readings: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
) -> bool:
    """Steps each copy, or resets one that has ended. With a bad action it changes nothing."""
    count, known = tables.next_states.shape[1], True
    for n in range(len(actions)):
        known &= (actions[n] >= 0) & (actions[n] < count)
    if not known:
        return False
    for n in range(len(actions)):
        if copies.ended[n]:
            _begin(tables, copies, n)
            copies.variants[n] = rewards[n] = 0
            terminated[n] = truncated[n] = False
            continue
        copies.ticks[n] += 1
        copies.steps[n] += 1
        state = copies.states[n]
        variant = copies.variants[n]
        action = np.uint32(actions[n])
        if tables.slip_probability:
            slipped = uniform(copies.keys[PATH, n], copies.ticks[n]) / tables.slip_probability
            if slipped * count < count:
                action = np.uint32(slipped * count)
        after = copies.states[n] = tables.next_states[state, action]
        if tables.pays_by_arrival:
            rewards[n] = tables.rewards[variant, after, 0]
        else:
            rewards[n] = tables.rewards[variant, state, action]
        terminated[n] = tables.terminal[variant, after]
        truncated[n] = copies.steps[n] >= tables.step_limit
    for n in range(len(actions)):
        copies.ended[n] = terminated[n] | truncated[n]
    _observe(tables, copies, readings)
    return True


@kernel
def reset_copies(tables: Tables, copies: Copies, mask: Array, readings: Array) -> None:
    """Starts an episode in some copies, and writes the present readings of all."""
    for n in range(len(mask)):
        if mask[n]:
            _begin(tables, copies, n)
    _observe(tables, copies, readings)


@kernel
def number_actions(values: Array, bins: Array, actions: Array) -> None:
    """Writes the discrete action of each row of motor values, or -1 if one is out of range."""
    for n in range(len(actions)):
        number, known = 0, True
        for motor in range(len(bins)):
            known &= abs(values[n, motor]) <= 1
            share = (values[n, motor] + 1) / 2 if known else 0
            number = number * bins[motor] + bin_of(share, bins[motor])
        actions[n] = number if known else -1


@inline
def _begin(tables: Tables, copies: Copies, n: int) -> None:
    copies.ticks[n] += 1
    chance = uniform(copies.keys[PATH, n], copies.ticks[n])
    copies.states[n] = tables.start_states[int(chance * len(tables.start_states))]
    copies.steps[n] = 0
    copies.ended[n] = False


@inline
def _observe(tables: Tables, copies: Copies, readings: Array) -> None:
    count, sensors = readings.shape
    for axis in range(sensors):
        for n in range(count):
            readings[n, axis] = tables.observations[copies.states[n], axis]
    if not tables.noise_deviation:
        return
    # Listing the noisy copies first spares the processor a branch that it cannot foresee.
    found = 0
    for n in range(count):
        copies.noisy[found] = n
        found += uniform(copies.keys[NOISY, n], copies.ticks[n]) < tables.noise_probability
    for n in copies.noisy[:found]:
        for axis in range(sensors):
            noise = normal(copies.keys[NOISE, n], copies.ticks[n] * sensors + axis)
            readings[n, axis] += np.float32(noise * tables.noise_deviation)

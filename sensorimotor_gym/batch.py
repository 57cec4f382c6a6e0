"""The kernels that step many copies of a world's tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel
from sensorimotor_gym.motors import number_of
from sensorimotor_gym.rng import normal, uniform
from sensorimotor_gym.world import World, check_world

PATH, NOISY, NOISE = range(3)
"""The rows of `Copies.keys`: each copy has its own random numbers for these."""

VARIANT = np.dtype(
    [
        ("first_row", "i8"),
        ("first_start", "i8"),
        ("n_starts", "i8"),
        ("slip_probability", "f8"),
        ("noise_probability", "f8"),
        ("noise_deviation", "f8"),
    ]
)


class Tables(NamedTuple):
    """The variants of a `World`, one below the other, with a row for each state of each.

    Where the state reached settles the reward, that table has one column, and stays in the cache.
    """

    variants: Array
    next_rows: Array
    observations: Array
    rewards: Array
    terminal: Array
    start_rows: Array
    pays_by_arrival: bool
    is_slippery: bool
    is_noisy: bool
    step_limit: int


class Copies(NamedTuple):
    """Where each copy stands, and what its last step gave.

    Attributes:
        rows: Its true state, as a row of the tables.
        steps: The steps that it has taken in this episode.
        ticks: Its steps and resets since it was seeded, which address its random numbers.
        ended: Whether its episode is over.
        variants: The variant of the tables that its episode uses.
        keys: The keys of its random numbers, shape (3, copies).
        noisy: Scratch: the copies whose readings get noise.
        actions: The action to take.
    """

    rows: Array
    steps: Array
    ticks: Array
    ended: Array
    variants: Array
    keys: Array
    noisy: Array
    actions: Array
    readings: Array
    rewards: Array
    terminated: Array
    truncated: Array


def new_tables(worlds: Sequence[World], step_limit: int) -> Tables:
    """Returns checked tables that share no memory with the worlds."""
    variants = np.zeros(len(worlds), VARIANT)
    next_rows, start_rows, row, start = [], [], 0, 0
    for number, world in enumerate(map(check_world, worlds)):
        noise = world.noise_probability * bool(world.noise_variance), world.noise_variance**0.5
        variants[number] = row, start, len(world.start_states), world.slip_probability, *noise
        next_rows.append(world.next_states + row)
        start_rows.append(world.start_states + row)
        row, start = row + world.n_states, start + len(world.start_states)
    targets = np.concatenate(next_rows).astype(np.uint32)
    rewards = np.concatenate([world.rewards for world in worlds])
    by_arrival = np.zeros((row, 1))
    by_arrival[targets, 0] = rewards
    pays_by_arrival = np.array_equal(by_arrival[targets, 0], rewards)
    return Tables(
        variants=variants,
        next_rows=targets,
        observations=np.concatenate([world.observations for world in worlds]),
        rewards=by_arrival if pays_by_arrival else rewards,
        terminal=np.concatenate([world.terminal for world in worlds]),
        start_rows=np.concatenate(start_rows),
        pays_by_arrival=pays_by_arrival,
        is_slippery=bool(variants["slip_probability"].any()),
        is_noisy=bool(variants["noise_probability"].any()),
        step_limit=step_limit,
    )


def new_copies(count: int, sensors: int) -> Copies:
    """Returns unseeded copies. What serves as an index is unsigned, which spares Numba a test."""
    return Copies(
        rows=np.zeros(count, np.uint32),
        steps=np.zeros(count, np.int64),
        ticks=np.zeros(count, np.int64),
        ended=np.zeros(count, bool),
        variants=np.zeros(count, np.uint32),
        keys=np.zeros((3, count), np.uint64),
        noisy=np.zeros(count, np.uint32),
        actions=np.zeros(count, np.int64),
        readings=np.zeros((count, sensors), np.float32),
        rewards=np.zeros(count),
        terminated=np.zeros(count, bool),
        truncated=np.zeros(count, bool),
    )


@kernel
def step_copies(tables: Tables, copies: Copies) -> bool:
    """Steps each copy, or resets one that has ended. With a bad action it changes nothing."""
    actions, count, known = copies.actions, tables.next_rows.shape[1], True
    for n in range(len(actions)):
        known &= (actions[n] >= 0) & (actions[n] < count)
    if not known:
        return False
    for n in range(len(actions)):
        if copies.ended[n]:
            _begin(tables, copies, n)
            copies.rewards[n] = 0
            copies.terminated[n] = False
            continue
        row = copies.rows[n]
        action = np.uint32(actions[n])
        if tables.is_slippery:
            slip = tables.variants[copies.variants[n]]["slip_probability"]
            slipped = uniform(copies.keys[PATH, n], copies.ticks[n] + 1) / slip
            if slipped * count < count:
                action = np.uint32(slipped * count)
        after = copies.rows[n] = tables.next_rows[row, action]
        if tables.pays_by_arrival:
            copies.rewards[n] = tables.rewards[after, 0]
        else:
            copies.rewards[n] = tables.rewards[row, action]
        copies.terminated[n] = tables.terminal[after]
    # These loops do the same for every copy, and so run in vector instructions.
    for n in range(len(actions)):
        copies.ticks[n] += 1
    for n in range(len(actions)):
        copies.steps[n] = 0 if copies.ended[n] else copies.steps[n] + 1
        copies.truncated[n] = copies.steps[n] >= tables.step_limit
    for n in range(len(actions)):
        copies.ended[n] = copies.terminated[n] | copies.truncated[n]
    _observe(tables, copies)
    return True


@kernel
def reset_copies(tables: Tables, copies: Copies) -> None:
    """Starts an episode in the copies marked as ended, and writes the present readings of all."""
    for n in range(len(copies.ended)):
        if copies.ended[n]:
            _begin(tables, copies, n)
            copies.ticks[n] += 1
            copies.steps[n], copies.ended[n] = 0, False
    _observe(tables, copies)


@kernel
def number_actions(values: Array, ranges: Any, actions: Array) -> None:
    """Writes the discrete action of each row of motor values, or -1 if one is out of range."""
    for n in range(len(actions)):
        known = True
        for motor in range(len(ranges)):
            known &= abs(values[n, motor]) <= 1
        actions[n] = number_of(values[n], ranges) if known else -1


@inline
def _begin(tables: Tables, copies: Copies, n: int) -> None:
    variant = tables.variants[copies.variants[n]]
    chance = uniform(copies.keys[PATH, n], copies.ticks[n] + 1)
    copies.rows[n] = tables.start_rows[variant["first_start"] + int(chance * variant["n_starts"])]


@inline
def _observe(tables: Tables, copies: Copies) -> None:
    readings = copies.readings
    count, sensors = readings.shape
    for axis in range(sensors):
        for n in range(count):
            readings[n, axis] = tables.observations[copies.rows[n], axis]
    if not tables.is_noisy:
        return
    # Listing the noisy copies first spares the processor a branch that it cannot foresee.
    found = 0
    for n in range(count):
        copies.noisy[found] = n
        chance = tables.variants[copies.variants[n]]["noise_probability"]
        found += uniform(copies.keys[NOISY, n], copies.ticks[n]) < chance
    for n in copies.noisy[:found]:
        deviation = tables.variants[copies.variants[n]]["noise_deviation"]
        for axis in range(sensors):
            noise = normal(copies.keys[NOISE, n], copies.ticks[n] * sensors + axis)
            readings[n, axis] += np.float32(noise * deviation)

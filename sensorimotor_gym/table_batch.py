"""Steps many copies of a world's tables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.batch import (
    PATH,
    Batch,
    Copies,
    add_noise,
    after_slip,
    are_known,
    count_step,
    is_noisy,
    misread,
)
from sensorimotor_gym.compiling import Direct, inline, kernel
from sensorimotor_gym.motors import MotorBox, number_of
from sensorimotor_gym.rng import uniform
from sensorimotor_gym.world import World, check_world

VARIANT = np.dtype(
    [(name, "i8") for name in ("first_row", "n_rows", "first_start", "n_starts")]
    + [(name, "f8") for name in ("noise", "deviation", "slip", "misread")]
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
    misreads: bool
    step_limit: int


class TableBatch(Batch):
    """Copies of a `WorldEnv`. Each may be in another variant of its tables, from `world_for`."""

    def __init__(self, env: Any, count: int, step_limit: int) -> None:
        super().__init__(count, env.observation_space)
        self._env = env
        self._adopt([env.world.frozen()], step_limit)
        self._step, self._reset = Direct(step_copies), Direct(reset_copies)
        space = env.action_space
        self._number = Direct(number_actions) if isinstance(space, MotorBox) else None
        self._motor_ranges = getattr(space, "ranges", ())
        self._motor_values = np.zeros((count, len(self._motor_ranges)))
        self._asks_each_time: bool = env.overrides_world_for

    def step(self, actions: Array) -> bool:
        """Steps each copy, or resets one that has ended. With a bad action it moves none."""
        if self._number is None:
            self.copies.actions[...] = actions
        else:
            self._motor_values[...] = actions
            self._number.call(self._motor_values, self._motor_ranges, self.copies.actions)
        if self._asks_each_time or len(self._worlds) > 1:
            self.plan(self.copies.ended, None)
        known: bool = self._step.call(self._tables, self.copies)
        return known

    def plan(self, mask: Array, options: Mapping[str, Any] | None) -> None:
        """Gives some copies the tables of their next episode, and drops those left unused."""
        if not (options or self._asks_each_time or self.copies.variants[mask].any()):
            return
        worlds = {world: number for number, world in enumerate(self._worlds)}
        variants = self.copies.variants.copy()
        for chosen in [mask] if options or not self._asks_each_time else np.flatnonzero(mask):
            world = self._env.checked_world_for(options or None).frozen()
            variants[chosen] = worlds.setdefault(world, len(worlds))
        if np.array_equal(variants, self.copies.variants):
            return
        used, states = np.union1d([0], variants), self._states()
        self._adopt(np.array(list(worlds), object)[used].tolist(), self._tables.step_limit)
        variants[:] = np.searchsorted(used, variants)
        rows = np.where(mask, 0, states) + self._tables.variants["first_row"][variants]
        self.copies = self.copies._replace(rows=rows.astype(np.uint32), variants=variants)

    def infos(self) -> dict[str, Array]:
        """Returns a new column for each key of the copies' infos."""
        if self._success is None:
            return {"state": self._states()}
        has_won = self._success[self.copies.rows] & (self.copies.steps > 0)
        return {"is_success": has_won, "state": self._states()}

    def scene(self, n: int) -> World:
        """Returns the tables of a copy's episode."""
        world: World = self._worlds[self.copies.variants[n]]
        return world.frozen()

    def attribute(self, name: str) -> tuple[Any, ...] | None:
        """Returns an attribute of each copy, or None if they all have the single env's."""
        return tuple(map(self.scene, range(len(self.copies.rows)))) if name == "world" else None

    def _adopt(self, worlds: list[World], step_limit: int) -> None:
        self._tables, self._worlds = new_tables(worlds, step_limit), worlds
        wins = [w.terminal & (False if w.success is None else w.success) for w in worlds]
        self._success = None if worlds[0].success is None else np.concatenate(wins)

    def _reset_ended(self, plan: None) -> None:
        self._reset.call(self._tables, self.copies)

    def _states(self) -> Array:
        states = self.copies.rows.astype(np.int64)
        if len(self._worlds) > 1:
            states -= self._tables.variants["first_row"][self.copies.variants]
        return states


def new_tables(worlds: Sequence[World], step_limit: int) -> Tables:
    """Returns checked tables that share no memory with the worlds."""
    variants = np.zeros(len(worlds), VARIANT)
    next_rows, start_rows, row, start = [], [], 0, 0
    for number, world in enumerate(map(check_world, worlds)):
        noise, variance, *mishaps = world.chances
        sizes = row, world.n_states, start, len(world.start_states)
        variants[number] = *sizes, noise * bool(variance), variance**0.5, *mishaps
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
        observations=np.concatenate([world.observations for world in worlds]).reshape(row, -1),
        rewards=by_arrival if pays_by_arrival else rewards,
        terminal=np.concatenate([world.terminal for world in worlds]),
        start_rows=np.concatenate(start_rows),
        pays_by_arrival=pays_by_arrival,
        is_slippery=bool(variants["slip"].any()),
        is_noisy=bool(variants["noise"].any()),
        misreads=bool(variants["misread"].any()),
        step_limit=step_limit,
    )


@kernel
def step_copies(tables: Tables, copies: Copies) -> bool:
    """Steps each copy, or resets one that has ended. With a bad action it changes nothing."""
    count = tables.next_rows.shape[1]
    if not are_known(copies.actions, count):
        return False
    for n in range(len(copies.actions)):
        if copies.ended[n]:
            _begin(tables, copies, n)
            copies.rewards[n] = 0
            copies.terminated[n] = False
            continue
        row = copies.rows[n]
        action = np.uint32(copies.actions[n])
        if tables.is_slippery:
            action = after_slip(copies, n, tables.variants[copies.variants[n]]["slip"], count)
        after = copies.rows[n] = tables.next_rows[row, action]
        if tables.pays_by_arrival:
            copies.rewards[n] = tables.rewards[after, 0]
        else:
            copies.rewards[n] = tables.rewards[row, action]
        copies.terminated[n] = tables.terminal[after]
    count_step(copies, tables.step_limit)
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
    for n in range(count if tables.misreads else 0):
        variant = tables.variants[copies.variants[n]]
        share = misread(copies, n, variant["misread"])
        if share < 1:
            seen = variant["first_row"] + int(share * variant["n_rows"])
            for axis in range(sensors):
                readings[n, axis] = tables.observations[seen, axis]
    if not tables.is_noisy:
        return
    # Listing the noisy copies first spares the processor a branch that it cannot foresee.
    found = 0
    for n in range(count):
        copies.noisy[found] = n
        found += is_noisy(copies, n, tables.variants[copies.variants[n]]["noise"])
    for n in copies.noisy[:found]:
        add_noise(copies, n, tables.variants[copies.variants[n]]["deviation"])

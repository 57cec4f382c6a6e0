"""A world as tables."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.checks import check_number
from sensorimotor_gym.settings import guard_settings, store

_TABLES = {
    "next_states": np.int32,
    "observations": np.float32,
    "rewards": np.float64,
    "terminal": np.bool_,
    "start_states": np.int32,
    "success": np.bool_,
}


class Chances(NamedTuple):
    """What can go wrong in a step. `World` says what each one means."""

    noise_probability: float = 0.0
    noise_variance: float = 0.0
    slip_probability: float = 0.0
    misread_probability: float = 0.0


class LazyReadings(ArrayOwner):
    """A read-only table of readings that is too large to keep, and so draws the rows asked for.

    `numpy.asarray` draws them all.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def draw(self, state: int) -> Array:
        """Returns the reading in a state, which must be one of the world's, as a new array."""
        raise NotImplementedError

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, states: Any) -> Array:
        states, *within = states if isinstance(states, tuple) else (states,)
        is_one = isinstance(states, int | np.integer)
        chosen = np.asarray(range(len(self))[states] if is_one else np.arange(len(self))[states])
        rows: Array = np.empty(chosen.shape + self.shape[1:], self.dtype)
        for place, state in np.ndenumerate(chosen):
            rows[place] = self.draw(int(state))
        return np.asarray(rows[(slice(None),) * chosen.ndim + tuple(within)])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)


@guard_settings("use dataclasses.replace(world, {name}=...), or give gym.make the setting")
@dataclass(frozen=True, eq=False)
class World(ArrayOwner):
    """Everything that there is to know about a world with finitely many states.

    The envs step these tables and the metrics read them. Learners never see them.

    Attributes:
        next_states: The state that an action leads to, shape (states, actions).
        observations: The clean reading in each state: floats of shape (states, sensors), or
            integer symbols of shape (states,). A maze's pictures are `LazyReadings`.
        rewards: The reward of an action, shape (states, actions).
        terminal: Whether reaching a state ends the episode, shape (states,).
        start_states: The states that an episode starts in, each as likely as the others.
        noise_probability: The share of readings that get Gaussian noise.
        noise_variance: The variance of that noise on each sensor.
        slip_probability: The chance that an action is replaced by one drawn evenly from all.
        misread_probability: The share of readings replaced by that of a state drawn evenly.
        success: In a goal task, whether ending in a state is reported as `info["is_success"]`.
    """

    next_states: Array
    observations: Any
    rewards: Array
    terminal: Array
    start_states: Array
    noise_probability: float = 0.0
    noise_variance: float = 0.0
    slip_probability: float = 0.0
    misread_probability: float = 0.0
    success: Array | None = None

    def __post_init__(self) -> None:
        for name in ("next_states", "start_states"):
            given = np.asarray(getattr(self, name))
            if given.dtype == bool:
                raise ValueError(f"{name} must hold the numbers of states, not a mask")
            if given.dtype != np.int32 and len(odd := given[given.astype(np.int32) != given]):
                raise ValueError(f"{name} must hold the numbers of states, got {odd[0]}")
        for name, dtype in _TABLES.items():
            if (table := getattr(self, name)) is None or isinstance(table, LazyReadings):
                continue
            table = np.asarray(table)
            is_symbols = name == "observations" and table.ndim == 1 and table.dtype.kind in "iu"
            store(self, name, np.array(table, int if is_symbols else dtype, order="C", ndmin=1))
        self._check()

    def frozen(self) -> Self:
        """Makes the tables read-only, for a holder that would not notice an edit."""
        for name in _TABLES:
            if isinstance(table := getattr(self, name), np.ndarray):
                table.flags.writeable = False
        return self

    @property
    def n_states(self) -> int:
        """The number of states."""
        return int(self.next_states.shape[0])

    @property
    def n_actions(self) -> int:
        """The number of actions."""
        return int(self.next_states.shape[1])

    @property
    def n_sensors(self) -> int:
        """The number of values in a reading."""
        return math.prod(self.observations.shape[1:])

    @property
    def chances(self) -> Chances:
        """The settings of noise, slip and misreads."""
        return Chances(*map(self.__getattribute__, Chances._fields))

    def _check(self) -> None:
        """Refuses tables that do not fit together, since kernels look them up unchecked."""
        if self.next_states.ndim != 2 or not self.next_states.size:
            raise ValueError(f"next_states must be (states, actions), got {self.next_states.shape}")
        states, readings = self.n_states, self.observations
        is_lazy, is_symbols = isinstance(readings, LazyReadings), readings.dtype.kind == "i"
        sensors = readings.shape[1:] if is_lazy or is_symbols else readings.shape[-1:]
        for name, shape in [
            ("observations", (states, *sensors)),
            ("rewards", self.next_states.shape),
            ("terminal", (states,)),
            ("start_states", (max(self.start_states.size, 1),)),
            *([] if self.success is None else [("success", (states,))]),
        ]:
            if (found := getattr(self, name).shape) != shape:
                raise ValueError(f"{name} must have shape {shape}, got {found}")
        for name in ("next_states", "start_states"):
            table = getattr(self, name)
            if table.min() < 0 or table.max() >= states:
                odd = table[(table < 0) | (table >= states)]
                raise ValueError(f"{name} must hold states from 0 to {states - 1}, got {odd[0]}")
        if not ((is_lazy or np.isfinite(readings).all()) and np.isfinite(self.rewards).all()):
            raise ValueError("observations and rewards must be finite")
        check_chances(self.chances, is_symbols)


class StateCells:
    """What a continuous world has in place of tables: its true state, cut into numbered cells."""

    n_states: int

    @property
    def links(self) -> frozenset[tuple[int, int]]:
        """The pairs of different cells that one step can pass between."""
        raise NotImplementedError


def check_chances(chances: Chances, reads_symbols: bool) -> Chances:
    """Returns the chances as floats, if each is possible."""
    noise, variance, slip, misread = (
        check_number(name, value, 0, math.inf if name == "noise_variance" else 1)
        for name, value in chances._asdict().items()
    )
    if reads_symbols and noise * variance:
        raise ValueError(
            f"symbols cannot have Gaussian noise, but noise_variance is {variance:g}; "
            "set it to 0, and use misread_probability"
        )
    return Chances(noise, variance, slip, misread)


def check_world(world: object) -> World:
    """Returns `world` if it is a world's tables, and no edit has made them unfit."""
    if isinstance(world, StateCells):
        raise ValueError("this figure is computed from tables, and a rover's world has none")
    if not isinstance(world, World):
        raise TypeError(f"world must be the tables, env.unwrapped.world, got {world!r:.80}")
    world._check()
    return world

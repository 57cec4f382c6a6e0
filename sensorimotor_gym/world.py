"""A world as tables."""

from dataclasses import dataclass
from typing import Self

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
}


@guard_settings("use dataclasses.replace(world, {name}=...), or give gym.make the setting")
@dataclass(frozen=True, eq=False)
class World(ArrayOwner):
    """Everything that there is to know about a world with finitely many states.

    The envs step these tables and the metrics read them. Learners never see them.

    Attributes:
        next_states: The state that an action leads to, shape (states, actions).
        observations: The clean reading in each state, shape (states, sensors).
        rewards: The reward of an action, shape (states, actions).
        terminal: Whether reaching a state ends the episode, shape (states,).
        start_states: The states that an episode starts in, each as likely as the others.
        noise_probability: The share of readings that get Gaussian noise.
        noise_variance: The variance of that noise on each sensor.
        slip_probability: The chance that an action is replaced by one drawn evenly from all.
    """

    next_states: Array
    observations: Array
    rewards: Array
    terminal: Array
    start_states: Array
    noise_probability: float = 0.0
    noise_variance: float = 0.0
    slip_probability: float = 0.0

    def __post_init__(self) -> None:
        for name in ("next_states", "start_states"):
            given = np.asarray(getattr(self, name))
            if given.dtype == bool:
                raise ValueError(f"{name} must hold the numbers of states, not a mask")
            if given.dtype != np.int32 and len(odd := given[given.astype(np.int32) != given]):
                raise ValueError(f"{name} must hold the numbers of states, got {odd[0]}")
        for name, dtype in _TABLES.items():
            store(self, name, np.array(getattr(self, name), dtype, order="C", ndmin=1))
        self._check()

    def frozen(self) -> Self:
        """Makes the tables read-only, for a holder that would not notice an edit."""
        for name in _TABLES:
            getattr(self, name).flags.writeable = False
        return self

    @property
    def n_states(self) -> int:
        """The number of states."""
        return int(self.next_states.shape[0])

    @property
    def n_actions(self) -> int:
        """The number of actions."""
        return int(self.next_states.shape[1])

    def _check(self) -> None:
        """Refuses tables that do not fit together, since kernels look them up unchecked."""
        if self.next_states.ndim != 2 or not self.next_states.size:
            raise ValueError(f"next_states must be (states, actions), got {self.next_states.shape}")
        states = self.n_states
        for name, shape in [
            ("observations", (states, self.observations.shape[-1])),
            ("rewards", self.next_states.shape),
            ("terminal", (states,)),
            ("start_states", (max(self.start_states.size, 1),)),
        ]:
            if (found := getattr(self, name).shape) != shape:
                raise ValueError(f"{name} must have shape {shape}, got {found}")
        for name in ("next_states", "start_states"):
            table = getattr(self, name)
            if table.min() < 0 or table.max() >= states:
                odd = table[(table < 0) | (table >= states)]
                raise ValueError(f"{name} must hold states from 0 to {states - 1}, got {odd[0]}")
        if not (np.isfinite(self.observations).all() and np.isfinite(self.rewards).all()):
            raise ValueError("observations and rewards must be finite")
        check_number("noise_probability", self.noise_probability, 0, 1)
        check_number("noise_variance", self.noise_variance)
        check_number("slip_probability", self.slip_probability, 0, 1)


def check_world(world: object) -> World:
    """Returns `world` if it is a world's tables, and no edit has made them unfit."""
    if not isinstance(world, World):
        raise TypeError(f"world must be the tables, env.unwrapped.world, got {world!r:.80}")
    world._check()
    return world

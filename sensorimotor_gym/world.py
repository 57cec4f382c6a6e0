"""A world as tables."""

from dataclasses import dataclass

import numpy as np

from sensorimotor_gym.arrays import Array


@dataclass(frozen=True, eq=False)
class World:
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
        for name, dtype in [
            ("next_states", np.int32),
            ("observations", np.float32),
            ("rewards", np.float64),
            ("terminal", np.bool_),
            ("start_states", np.int32),
        ]:
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), dtype))

    @property
    def n_states(self) -> int:
        """The number of states."""
        return int(self.next_states.shape[0])

    @property
    def n_actions(self) -> int:
        """The number of actions."""
        return int(self.next_states.shape[1])

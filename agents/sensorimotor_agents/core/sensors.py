"""Turns Gymnasium's observations into the vectors that learners work on."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from sensorimotor_agents.core.streams import MAX_SENSORS, check_observations
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.settings import guard_settings

_PLAIN = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


@guard_settings(
    None, **dict.fromkeys(["space", "flat_space", "size", "is_flat"], "wrap the env instead")
)
class Sensors:
    """Reads an observation as a flat vector, with discrete values one-hot.

    Attributes:
        flat_space: The Box that those vectors lie in.
        size: Their length.
        is_flat: Whether an observation is such a vector already.
        read: Returns one observation as a vector.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        _check_readable(space, "the observation")
        self.space = space
        self.size = int(spaces.flatdim(space))
        if self.size > MAX_SENSORS:
            raise ValueError(
                f"an observation of {space} has {self.size} values, and the limit is "
                f"{MAX_SENSORS}; reduce it with a wrapper such as ResizeObservation"
            )
        flat_space = spaces.flatten_space(space)
        assert isinstance(flat_space, spaces.Box)
        self.flat_space = flat_space
        self._shape = space.shape
        self.is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1
        self.read: Callable[[Any], Any] = (
            np.asarray if self.is_flat else partial(spaces.flatten, space)
        )

    def read_all(self, observations: Any) -> Array:
        """Returns a sequence of observations as a checked table."""
        if not isinstance(self.space, spaces.Box):
            for step, observation in enumerate(observations):
                if observation not in self.space:
                    raise ValueError(
                        f"observations[{step}] is {observation!r}, which is not in {self.space}"
                    )
        if not self.is_flat:
            observations = [self.read(observation) for observation in observations]
        return check_observations(observations, self.size)

    def unbatch(self, observation: Any) -> list[Any] | None:
        """Returns the observations in a vector env's batch, or None if this is a single one."""
        if type(observation) is np.ndarray and observation.shape == self._shape:
            return None
        with_info = type(observation) is tuple and observation and type(observation[-1]) is dict
        if with_info and not isinstance(self.space, spaces.Tuple):
            raise ValueError("pass the observation alone, not the env's (observation, ..., info)")
        return _unbatch(self.space, observation)


def _check_readable(space: spaces.Space[Any], name: str) -> None:
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            _check_readable(part, f"the observation's {key!r}")
    elif isinstance(space, spaces.Tuple):
        for number, part in enumerate(space):
            _check_readable(part, f"part {number} of the observation")
    elif not isinstance(space, _PLAIN):
        raise ValueError(
            f"{name} is a {type(space).__name__}, which has no fixed numeric form; use Box, "
            "Discrete, MultiDiscrete or MultiBinary, or drop it with FilterObservation"
        )


def _unbatch(space: spaces.Space[Any], batch: Any) -> list[Any] | None:
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return list(batch) if np.ndim(batch) == len(space.shape or ()) + 1 else None
    keys: Any = space.keys() if isinstance(space, spaces.Dict) else range(len(space))
    parts: list[Any] = [_unbatch(space[key], batch[key]) for key in keys]
    if parts[0] is None:
        return None
    rows = list(zip(*parts, strict=True))
    if isinstance(space, spaces.Dict):
        return [dict(zip(keys, row, strict=True)) for row in rows]
    return rows

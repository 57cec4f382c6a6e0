"""Turns Gymnasium's observations and actions into the numbers that learners work on."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from sensorimotor_agents.maps.stream import MAX_ACTIONS, MAX_SENSORS, check_observations
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer

_INTEGERS = (int, np.integer)
_PLAIN = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class Sensors:
    """Reads an observation as a flat vector, with discrete values one-hot.

    Attributes:
        flat_space: The Box that those vectors lie in.
        size: Their length.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        _check_readable(space, "the observation")
        self.space, self.size = space, int(spaces.flatdim(space))
        if self.size > MAX_SENSORS:
            raise ValueError(
                f"an observation of {space} has {self.size} values, and the limit is "
                f"{MAX_SENSORS}; reduce it with a wrapper such as ResizeObservation"
            )
        flat_space = spaces.flatten_space(space)
        assert isinstance(flat_space, spaces.Box)
        self.flat_space = flat_space
        self.is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1

    def read(self, observation: Any) -> Any:
        """Returns one observation as a vector."""
        return observation if self.is_flat else spaces.flatten(self.space, observation)

    def read_all(self, observations: Any) -> Array:
        """Returns a sequence of observations as a checked table."""
        if not self.is_flat:
            if not isinstance(self.space, spaces.Box):
                for step, observation in enumerate(observations):
                    if observation not in self.space:
                        raise ValueError(
                            f"observations[{step}] is {observation!r}, which is not in {self.space}"
                        )
            observations = [self.read(observation) for observation in observations]
        return check_observations(observations, self.size)

    def unbatch(self, observation: Any) -> list[Any] | None:
        """Returns the observations in a vector env's batch, or None if this is a single one."""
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
    return (
        [dict(zip(keys, row, strict=True)) for row in rows]
        if isinstance(space, spaces.Dict)
        else rows
    )


class Motors:
    """Reads an action as a command: for each motor a level, or a share of its range.

    Args:
        space: A Discrete, MultiDiscrete or bounded Box space.
        bins: For a Box, the number of levels of each motor or of all. By default those that the
            space declares, as `MotorBox` does, or else `default_bins`.
        default_bins: At 0, a motor with no declared bins is continuous.

    Attributes:
        levels: The number of levels of each motor, or 0 for a continuous one.
        count: The number of different commands, or 0 if a motor is continuous.
    """

    def __init__(
        self,
        space: spaces.Space[Any],
        bins: int | Sequence[int] | None = None,
        default_bins: int = 0,
    ) -> None:
        self.space = space
        if isinstance(space, spaces.Box):
            if not space.is_bounded():
                raise ValueError(f"a Box of actions needs finite bounds, got {space}")
            self._low = space.low.ravel().astype(float)
            self._span = space.high.ravel() - self._low
            self.levels = self._box_levels(getattr(space, "bins", None), bins, default_bins)
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            if bins is not None:
                raise ValueError(f"motor_bins is for a Box of actions, but the actions are {space}")
            sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
            self._low, self.levels = np.ravel(space.start), np.ravel(sizes).astype(np.int64)
        else:
            raise ValueError(f"actions must be Discrete, MultiDiscrete or Box, got {space}")
        self.count = math.prod(self.levels.tolist())
        self.is_plain = isinstance(space, spaces.Discrete) and space.start == 0

    def commands(self, actions: Any) -> Array:
        """Returns a sequence of actions as a checked table with a column for each motor."""
        values, motors = np.asarray(actions), len(self.levels)
        if (
            values.dtype.kind not in "iufb"
            or not values.ndim
            or values.size != len(values) * motors
        ):
            raise ValueError(
                f"actions must each be in {self.space}, got an array of shape {values.shape} "
                f"and type {values.dtype}"
            )
        offsets = values.reshape(len(values), motors).astype(float) - self._low
        if isinstance(self.space, spaces.Box):
            shares = offsets / np.where(self._span, self._span, 1)
            known = np.abs(shares - 0.5) <= 0.5 + 1e-6
            levels = np.floor(shares * self.levels).clip(0, self.levels - 1)
            offsets = np.where(self.levels, levels, shares)
        else:
            known = (offsets >= 0) & (offsets < self.levels) & (offsets == offsets.round())
        if not known.all():
            raise ValueError(
                f"unknown action {values[known.all(axis=1).argmin()]}; "
                f"actions must be in {self.space}"
            )
        return np.ascontiguousarray(offsets)

    def actions(self, commands: Array) -> Array:
        """Returns the action of each command. A level of a Box is the middle of its bin."""
        if isinstance(self.space, spaces.Box):
            shares = np.where(self.levels, (commands + 0.5) / np.maximum(self.levels, 1), commands)
            commands = shares * self._span
        values: Array = (commands + self._low).astype(self.space.dtype)
        return values.reshape(len(commands), *(self.space.shape or ()))

    def number(self, action: Any) -> int:
        """Returns the place of an action among the `count` commands."""
        if self.is_plain and isinstance(action, _INTEGERS) and 0 <= action < self.count:
            return int(action)
        command = self.commands([action])[0].astype(int)
        return int(np.ravel_multi_index(tuple(command), tuple(self.levels)))

    def all_actions(self) -> list[Any]:
        """Returns the action of every command, in the order of `number`."""
        self.check_count()
        actions = self.actions(np.indices(tuple(self.levels)).reshape(len(self.levels), -1).T)
        actions.flags.writeable = False
        return actions.tolist() if isinstance(self.space, spaces.Discrete) else list(actions)

    def check_count(self, limit: int | None = None) -> None:
        """Refuses motors with more commands than a learner can tell apart."""
        if not 0 < self.count <= (limit or MAX_ACTIONS):
            raise ValueError(
                f"{self.space} makes {self.count} different actions, and the learner takes "
                f"{limit or MAX_ACTIONS} at most; use fewer motors or motor_bins"
            )

    def _box_levels(self, declared: Any, bins: Any, default: int) -> Array:
        bins = declared if bins is None else bins
        if bins is None:
            return np.full(len(self._low), default, np.int64)
        counts = [bins] * len(self._low) if np.ndim(bins) == 0 else list(bins)
        if len(counts) != len(self._low):
            raise ValueError(f"motor_bins needs one number or {len(self._low)}, got {bins!r}")
        return np.array([check_integer("motor_bins", n, 1, MAX_ACTIONS) for n in counts], np.int64)

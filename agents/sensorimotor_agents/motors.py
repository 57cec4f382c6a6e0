"""Turns Gymnasium's actions into the numbers that learners work on."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from sensorimotor_agents.streams import MAX_ACTIONS
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.compiling import Direct, kernel
from sensorimotor_gym.motors import bin_of

DEFAULT_MOTOR_BINS = 3
"""The levels of a Box motor that declares none, for a learner that needs discrete actions."""

_INTEGERS = (int, np.integer)


@kernel
def _encode(values: Array, ranges: Array, levels: Array, is_box: bool) -> int:
    """Turns each row of values into its command, up to a bad one. Returns the rows done."""
    for row in range(len(values)):
        for motor in range(len(levels)):
            offset = values[row, motor] - ranges[0, motor]
            if is_box:
                share = offset / (ranges[1, motor] or 1)
                if not abs(share - 0.5) <= 0.5 + 1e-6:
                    return row
                offset = bin_of(max(share, 0), levels[motor]) if levels[motor] else share
            elif not 0 <= offset < levels[motor] or offset % 1:
                return row
            values[row, motor] = offset
    return len(values)


_ENCODE = Direct(_encode)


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
        is_plain: Whether an action is its own command: an integer from 0.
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
            low = space.low.ravel().astype(float)
            self._ranges = np.array([low, space.high.ravel() - low])
            self.levels = self._box_levels(getattr(space, "bins", None), bins, default_bins)
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            if bins is not None:
                raise ValueError(f"motor_bins is for a Box of actions, but the actions are {space}")
            sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
            self.levels = np.ravel(sizes).astype(np.int64)
            self._ranges = np.array([np.ravel(space.start), self.levels], float)
        else:
            raise ValueError(f"actions must be Discrete, MultiDiscrete or Box, got {space}")
        self.count = math.prod(self.levels.tolist())
        self._is_box = isinstance(space, spaces.Box)
        self.is_plain = isinstance(space, spaces.Discrete) and bool(space.start == 0)

    def commands(self, actions: Any) -> Array:
        """Returns a sequence of actions as a checked table with a column for each motor."""
        values = np.asarray(actions)
        motors = len(self.levels)
        if (
            values.dtype.kind not in "iufb"
            or not values.ndim
            or values.size != len(values) * motors
        ):
            raise ValueError(
                f"actions must each be in {self.space}, got an array of shape {values.shape} "
                f"and type {values.dtype}"
            )
        table = np.array(values, np.float64, order="C").reshape(len(values), motors)
        done = _ENCODE.call(table, self._ranges, self.levels, self._is_box)
        if done < len(table):
            raise ValueError(f"unknown action {values[done]}; actions must be in {self.space}")
        return table

    def actions(self, commands: Array) -> Array:
        """Returns the action of each command. A level of a Box is the middle of its bin."""
        low, span = self._ranges
        if self._is_box:
            shares = np.where(self.levels, (commands + 0.5) / np.maximum(self.levels, 1), commands)
            commands = shares * span
        values: Array = (commands + low).astype(self.space.dtype)
        return values.reshape(len(commands), *(self.space.shape or ()))

    def number(self, action: Any) -> int:
        """Returns the place of an action among the `count` commands."""
        if self.is_plain and isinstance(action, _INTEGERS) and 0 <= action < self.count:
            return int(action)
        number = 0
        (command,) = self.commands([action]).tolist()
        for level, levels in zip(command, self.levels.tolist(), strict=True):
            number = number * levels + int(level)
        return number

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
        motors = self._ranges.shape[1]
        if bins is None:
            return np.full(motors, default, np.int64)
        counts = [bins] * motors if np.ndim(bins) == 0 else list(bins)
        if len(counts) != motors:
            raise ValueError(f"motor_bins needs one number or {motors}, got {bins!r}")
        return np.array([check_integer("motor_bins", n, 1, MAX_ACTIONS) for n in counts], np.int64)

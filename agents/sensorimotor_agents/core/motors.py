"""Turns Gymnasium's actions into the numbers that learners work on."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import ClipAction

from sensorimotor_agents.core.streams import MAX_ACTIONS
from sensorimotor_gym.arrays import Array, read_only
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.compiling import inline, kernel
from sensorimotor_gym.motors import bin_of, number_of
from sensorimotor_gym.settings import guard_settings

DEFAULT_MOTOR_BINS = 3
"""The levels of a Box motor that declares none, for a learner that needs discrete actions."""

MOST_WHOLE_ACTIONS = 256
"""A Box of integers with up to this many actions gets a level for each value."""

_INTEGERS = (int, np.integer)


@inline
def _is_known(value: float, limits: Any, is_box: bool) -> bool:
    """A Box takes any number, since envs commonly clip what is out of range."""
    return value == value if is_box else bool(0 < value - limits[0] < limits[1] and not value % 1)


@inline
def _command_of(value: float, limits: Any) -> float:
    if limits[2]:
        return float(bin_of(value, limits[0], limits[1], int(limits[2])))
    return float(min(max((value - limits[0]) / limits[1], 0.0), 1.0))


@kernel
def _encode(values: Array, ranges: Array, is_box: bool) -> int:
    """Turns each row of values into its command, up to a bad one. Returns the rows done."""
    for row in range(len(values)):
        for motor in range(len(ranges)):
            if not _is_known(values[row, motor], ranges[motor], is_box):
                return row
            values[row, motor] = _command_of(values[row, motor], ranges[motor])
    return len(values)


def action_space_of(env: Any, clips: bool = False) -> Any:
    """Returns an env's action space or, if that has no bounds, the one that `ClipAction` clips to.

    `clips` says that a `ClipAction` is known to lie outside `env.env`.
    """
    space = found = env.action_space
    while isinstance(found, spaces.Box) and not found.is_bounded() and hasattr(env, "env"):
        clips |= isinstance(env, ClipAction)
        env = env.env
        found = env.action_space
    return found if clips and found.shape == space.shape else space


@guard_settings(
    None, **dict.fromkeys(["space", "count", "is_plain"], "pass motor_bins=... instead")
)
class Motors:
    """Reads an action as a command: for each motor a level, or a share of its range.

    Args:
        space: A Discrete, MultiDiscrete, MultiBinary or bounded Box space.
        bins: For a Box, the number of levels of each motor or of all. By default those that the
            space declares, as `MotorBox` does; or its values, if those are a few integers; or else
            `default_bins`.
        default_bins: At 0, motors may be continuous, which is written as 0 bins.

    Attributes:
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
        low, high = _bounds(space)
        self._is_box = isinstance(space, spaces.Box)
        self._is_whole = np.dtype(space.dtype).kind != "f"
        if self._is_whole:  # Each integer has the range that rounds to it.
            low, high = low - 0.5, high + 0.5
        self._spans = high - low
        if self._is_box:
            levels = self._box_levels(
                getattr(space, "bins", None) if bins is None else bins, default_bins
            )
        elif bins is None:
            levels = self._spans.astype(np.int64).tolist()
        else:
            raise ValueError(f"motor_bins is for a Box of actions, but the actions are {space}")
        self._ranges = np.column_stack([low, np.where(self._spans, self._spans, 1), levels])
        self._limits = [
            (*limits, count)
            for limits, count in zip(self._ranges[:, :2].tolist(), levels, strict=True)
        ]
        self.count = math.prod(levels)
        self.is_plain = isinstance(space, spaces.Discrete) and bool(space.start == 0)
        self._plain_count = self.count * self.is_plain

    @property
    def levels(self) -> Array:
        """The number of levels of each motor, or 0 for a continuous one."""
        return read_only(self._ranges[:, 2].astype(np.int64))

    @property
    def bins(self) -> tuple[int, ...] | None:
        """The value of `motor_bins` that gives these levels."""
        return tuple(self.levels.tolist()) if self._is_box else None

    def commands(self, actions: Any) -> Array:
        """Returns a sequence of actions as a checked table with a column for each motor."""
        values, motors = np.asarray(actions), len(self._limits)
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
        done = _encode(table, self._ranges, self._is_box)
        if done < len(table):
            raise self._unknown(values[done])
        return table

    def contains(self, values: Array) -> bool:
        """Says whether each row of a table of motor values is an action of the space."""
        low, high = _bounds(self.space)
        inside = (values >= low) & (values <= high)
        return bool(inside.all() and not (self._is_whole and (values % 1).any()))

    def write_command(self, action: Any, command: Array) -> None:
        """Writes the command of one action."""
        if self._plain_count:
            command[0] = self.number(action)
        else:
            command[:] = list(map(_command_of, self._values(action), self._limits, strict=True))

    def number(self, action: Any) -> int:
        """Returns the place of an action among the `count` commands."""
        if isinstance(action, _INTEGERS) and 0 <= action < self._plain_count:
            return int(action)
        return number_of(self._values(action), self._limits)

    def actions(self, commands: Array) -> Array:
        """Returns the action of each command. A level of a Box is the middle of its bin."""
        low, _, levels = self._ranges.T
        if self._plain_count:
            return commands[:, 0].astype(self.space.dtype)
        shares = np.where(levels, (commands + 0.5) / np.maximum(levels, 1), commands)
        values = shares * self._spans + low
        if self._is_whole:
            values = values.round().clip(low + 0.5, low + self._spans - 0.5)
        actions: Array = values.astype(self.space.dtype)
        return actions.reshape(len(commands), *(self.space.shape or ()))

    def all_actions(self) -> Any:
        """Returns a list of the action of every command, in the order of `number`."""
        self.check_count()
        numbers, digits = np.arange(self.count), []
        for levels in self.levels[::-1]:
            numbers, digit = np.divmod(numbers, levels)
            digits.append(digit)
        actions = self.actions(np.column_stack(digits[::-1]))
        return (
            self.as_list(actions) if isinstance(self.space, spaces.Discrete) else _Copies(actions)
        )

    def as_list(self, actions: Array) -> list[Any]:
        """Returns a table of actions as an env takes them. Python's int stands for int64."""
        actions = actions.astype(self.space.dtype)
        if isinstance(self.space, spaces.Discrete):
            return actions.tolist() if actions.dtype == np.int64 else list(actions)
        return [actions[row, ...] for row in range(len(actions))]

    def check_count(self, limit: int | None = None) -> None:
        """Refuses motors with more commands than a learner can tell apart."""
        if not 0 < self.count <= (limit or MAX_ACTIONS):
            raise ValueError(
                f"{self.space} makes {self.count} different actions, and the learner takes "
                f"{limit or MAX_ACTIONS} at most; use fewer motors or motor_bins"
            )

    def _values(self, action: Any) -> list[float]:
        array = np.asarray(action)
        if array.size != len(self._limits) or array.dtype.kind not in "iufb":
            raise self._unknown(action)
        values: list[float] = array.ravel().tolist()
        for value, limits in zip(values, self._limits, strict=True):
            if not _is_known(value, limits, self._is_box):
                raise self._unknown(action)
        return values

    def _unknown(self, action: Any) -> ValueError:
        return ValueError(f"unknown action {action}; actions must be in {self.space}")

    def _box_levels(self, bins: Any, default: int) -> list[int]:
        motors = len(self._spans)
        if bins is None and self._is_whole:
            values = [int(span) for span in self._spans]
            is_few = math.prod(values) <= MOST_WHOLE_ACTIONS
            return values if is_few else [min(count, default) for count in values]
        counts = [default if bins is None else bins] * motors if np.ndim(bins) == 0 else list(bins)
        if len(counts) != motors:
            raise ValueError(f"motor_bins needs one number or {motors}, got {bins!r}")
        return [check_integer("motor_bins", n, min(default, 1), MAX_ACTIONS) for n in counts]


class _Copies:
    """A list of actions that gives a new array each time, since an env may clip one in place."""

    def __init__(self, actions: Array) -> None:
        self._actions = actions

    def __len__(self) -> int:
        return len(self._actions)

    def __getitem__(self, number: int) -> Array:
        return self._actions[number, ...].copy()


def _bounds(space: spaces.Space[Any]) -> tuple[Array, Array]:
    """Returns the lowest and the highest value of each motor."""
    if isinstance(space, spaces.Box):
        low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        if not (space.is_bounded() and (high / 2 - low / 2 < 1e307).all()):
            raise ValueError(
                f"a Box of actions needs finite bounds, got {space}; give it some with a wrapper "
                "such as TransformAction"
            )
        return low, high
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape).ravel(), np.ones(space.shape).ravel()
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        raise ValueError(
            f"actions must be Discrete, MultiDiscrete, MultiBinary or Box, got {space}"
        )
    low = np.ravel(space.start).astype(float)
    return low, low + np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1

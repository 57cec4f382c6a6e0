"""Checks a stream of observations and actions, and puts it in the form that kernels take."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

START = -1
"""The previous action of an observation that begins an episode."""

MAX_SENSORS = 65_536
MAX_ACTIONS = 65_536
MAX_MAGNITUDE = 1e100
_VALUES_A_PART = 2**21


class Stream(NamedTuple):
    """Observations, each with the action that led to it.

    Attributes:
        observations: Numbers, shape (steps, sensors). Pictures keep their own type.
        previous_actions: The action taken before each observation, or START.
        pending: The action taken after the last observation, or START if the episode ended there.
        shape: The shape that one observation came in.
    """

    observations: Array
    previous_actions: Array
    pending: int
    shape: tuple[int, ...] = ()

    def parts(self) -> Iterator[tuple[Array, Array]]:
        """Yields the observations as float64, with their actions, a few megabytes at a time."""
        stride = _VALUES_A_PART // (self.observations.shape[1] + 30)
        for first in range(0, len(self.previous_actions), stride):
            part = slice(first, first + stride)
            yield _as_table(self.observations[part]), self.previous_actions[part]


def _as_table(observations: Any) -> Array:
    return np.require(observations, np.float64, ["C", "W", "A", "E"])


@inline
def in_range(values: Array) -> bool:
    """Says whether a table holds no NaN and nothing huge."""
    fine = True
    for value in values.flat:
        fine &= abs(value) <= MAX_MAGNITUDE
    return fine


def check_observations(observations: Any, sensors: int | None) -> Array:
    """Returns the observations as a contiguous float64 table. A flat array is one sensor."""
    return _as_table(_check_rows(observations, sensors)[0])


def _check_rows(observations: Any, sensors: int | None) -> tuple[Array, tuple[int, ...]]:
    """Returns a row for each observation, with no copy of an array, and the shape of one."""
    try:
        is_numeric = isinstance(observations, np.ndarray) and observations.dtype.kind in "fiub"
        table = np.asarray(observations, None if is_numeric else np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"observations must be a table of numbers: {error}") from None
    shape = table.shape[1:]
    if not table.ndim or math.prod(shape) != (sensors or math.prod(shape)):
        raise ValueError(
            f"observations must have shape (steps, {sensors or 'sensors'}), got {table.shape}"
        )
    table = table.reshape(len(table), math.prod(shape))
    if not 0 < table.shape[1] <= MAX_SENSORS:
        raise ValueError(f"observations must have 1 to {MAX_SENSORS} sensors, got {table.shape[1]}")
    if (
        table.size
        and not -MAX_MAGNITUDE <= float(table.min()) <= float(table.max()) <= MAX_MAGNITUDE
    ):
        step, sensor = np.argwhere(~(np.abs(table) <= np.float64(MAX_MAGNITUDE)))[0]
        raise ValueError(
            f"observations must be finite and within {MAX_MAGNITUDE:g} of zero, "
            f"but observations[{step}, {sensor}] is {table[step, sensor]}"
        )
    return table, shape


def check_actions(actions: Any, n_actions: int) -> Array:
    """Returns the actions as int64, if they are whole numbers from 0 up to `n_actions`."""
    values = np.asarray(actions)
    if values.ndim != 1 or values.dtype.kind not in "iufb":
        raise ValueError(
            f"actions must be a flat array of integers, got shape {values.shape} "
            f"and type {values.dtype}; MapWrapper cuts other kinds of action into bins"
        )
    known = (values >= 0) & (values < n_actions)
    if values.dtype.kind == "f":
        known &= values == values.round()
    if not known.all():
        step = known.argmin()
        raise ValueError(
            f"unknown action {values[step]} at step {step}; "
            f"actions must be integers from 0 to {n_actions - 1}"
        )
    return values.astype(np.int64, copy=False)


def check_breaks(steps: int, n_taken: int, episode_starts: Any) -> Array:
    """Returns `episode_starts` as booleans, having checked that the lengths fit together."""
    if n_taken not in (steps, steps - 1):
        raise ValueError(
            f"{steps} observations need {steps} actions, or one fewer to end the episode, "
            f"got {n_taken}"
        )
    if episode_starts is None:
        return np.zeros(steps, bool)
    starts = np.asarray(episode_starts)
    if starts.shape != (steps,) or not (starts.dtype == bool or np.isin(starts, (0, 1)).all()):
        raise ValueError(
            f"episode_starts must be {steps} booleans, one for each observation, "
            f"got shape {starts.shape} and type {starts.dtype}"
        )
    return starts.astype(bool, copy=False)


def check_stream(
    observations: Any,
    actions: Any,
    episode_starts: Any,
    sensors: int | None,
    n_actions: int,
    pending: int,
) -> Stream:
    """Pairs observations with the actions before them, the first with `pending`."""
    observations, shape = _check_rows(observations, sensors)
    actions = check_actions(
        np.zeros(len(observations), int) if actions is None else actions, n_actions
    )
    steps = len(observations)
    starts = check_breaks(steps, len(actions), episode_starts)
    shifted = np.concatenate([[pending], actions, [START]])
    previous_actions = shifted[:steps].copy()
    previous_actions[starts] = START
    return Stream(observations, previous_actions, int(shifted[steps]), shape)

"""Reads a log: which of a table's columns are actions, sensors, episodes and true states."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.logs.table import Column, Table
from sensorimotor_gym.arrays import Array

MAX_LOG_ACTIONS = 256
_CLOCK_NAME = re.compile(
    r"(|t|ts|id|idx|row|no|#|seq|tick|unnamed: \d+|(time|date)(.?(stamp|time|step))?|index|step"
    r"|frame|secs?|seconds|elapsed)([ _(\[]+(s|ms|us|ns|secs?|seconds|id|no|utc)[)\]]?)?"
)
_CLOCK_VALUE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}.*|\d\d?:\d\d.*")


class Log(NamedTuple):
    """A log as arrays.

    Attributes:
        observations: A row for each row of the log, and a column for each sensor.
        actions: The number of each row's action in `action_names`.
        episode_starts: Whether each row begins an episode.
        states: Each row's true state as a number, if the log has one.
        sensor_names: The columns taken as sensors.
        action_names: The actions: each word as it was first written, or each number.
        left_out: The columns that were taken for a time or an index.
        lines: The line of the file that each row is on.
    """

    observations: Array
    actions: Array
    episode_starts: Array
    states: Array | None
    sensor_names: list[str]
    action_names: list[str]
    left_out: list[str]
    lines: Array


def read_log(
    path: str | os.PathLike[str],
    action: Column,
    *,
    sensors: Sequence[Column] | None = None,
    episode: Column | None = None,
    state: Column | None = None,
) -> Log:
    """Reads a log. The action in a row was taken after that row's readings.

    Args:
        path: A text table, with or without a header.
        action: The column of actions, which may be words or numbers.
        sensors: The columns of readings. By default all others, but for a time or an index.
        episode: A column whose value changes when a new episode begins.
        state: A column with the true state, for purity.
    """
    table = Table(Path(path))
    action_names, actions = table[table.find(action)].labels()
    if len(action_names) > min(MAX_LOG_ACTIONS, len(actions) / 2):
        raise ValueError(
            f"column {action!r} has {len(action_names)} different values, too many for actions; "
            "choose another column (the first is 1), or round it"
        )
    episodes = actions * 0 if episode is None else table[table.find(episode)].labels()[1]
    starts = np.diff(episodes, prepend=-1) != 0
    roles = [table.find(column) for column in (action, episode, state) if column is not None]
    others = [n for n in range(len(table.names)) if n not in roles]
    if sensors:
        readings = {n: table[n].numbers() for n in map(table.find, sensors) if n in others}
    else:
        readings = {n: table[n].numbers() for n in others if not _looks_like_clock(table, n)}
        readings = {n: v for n, v in readings.items() if not _only_rises(v, starts, table)}
    if not readings or any(table.find(column) in roles for column in sensors or ()):
        raise ValueError("name the sensors: at least one column, and none that has another role")
    clocks = [] if sensors else [n for n in others if n not in readings]
    return Log(
        observations=np.column_stack(list(readings.values())),
        actions=actions,
        episode_starts=starts,
        states=None if state is None else table[table.find(state)].labels()[1],
        sensor_names=[table.names[n] for n in readings],
        action_names=action_names,
        left_out=[table.names[n] or f"column {n + 1}" for n in clocks],
        lines=table.lines,
    )


def _looks_like_clock(table: Table, column: int) -> bool:
    name = table.names[column]
    is_named = _CLOCK_NAME.fullmatch(name.lower()) and name != "T"  # That is a temperature.
    return bool(is_named or _CLOCK_VALUE.fullmatch(table[column].first()))


def _only_rises(values: Array, starts: Array, table: Table) -> bool:
    """A column with a name of its own must rise at nearly every step to pass for a clock."""
    rises = np.diff(values)[~starts[1:]]
    needed = 0.9 if table.has_header else 0.05
    return bool(len(rises) and (rises >= 0).all() and (rises > 0).mean() > needed)

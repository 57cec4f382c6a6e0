"""Reads a log: which of a table's columns are actions, sensors, clocks and labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.logs.clocks import Clock, find_clocks, ticks
from sensorimotor_agents.logs.commands import Commands, read_commands
from sensorimotor_agents.logs.steps import find_steps, mend
from sensorimotor_agents.logs.table import FEWEST_ROWS, Column, Source, Table
from sensorimotor_agents.logs.timeline import breaks_in, main_clock, order_of
from sensorimotor_agents.maps.summary import in_words
from sensorimotor_gym.arrays import Array

_EPISODE_NAMES = "episode", "trial", "run"


class Log(NamedTuple):
    """A log as arrays, with a row for each step, from the oldest.

    Attributes:
        observations: A row for each step, and a column for each sensor.
        actions: The number of each step's action in `action_names`.
        episode_starts: Whether each step comes after a break, across which nothing is linked.
        states: Each step's true state as a number, if the log has one.
        sensor_names: The columns taken as sensors.
        action_names: The actions: each word as it was first written, or each number or group.
        left_out: The columns that were taken for a time or an index.
        lines: The line of the file that each step is on.
        has_action: Whether each step's command is known. If not, it is 0 and a break follows.
        notes: Sentences on what each column was taken for, and on what was left out and why.
    """

    observations: Array
    actions: Array
    episode_starts: Array
    states: Array | None
    sensor_names: list[str]
    action_names: list[str]
    left_out: list[str]
    lines: Array
    has_action: Array
    notes: list[str]


def read_log(
    path: Source,
    action: Column | Sequence[Column] | None = None,
    *,
    sensors: Sequence[Column] | None = None,
    episode: Column | None = None,
    state: Column | None = None,
    time: Column | None = None,
) -> Log:
    """Reads a log. The action in a row was taken after that row's readings.

    Args:
        path: A text table, with or without a header, or a DataFrame.
        action: The column or columns of commands, if any. They may be words or any numbers.
        sensors: The columns of readings. By default all others, but for times and text.
        episode: A column whose value changes when a new episode begins. By default it is one
            that is called episode, trial or run.
        state: A column with the true state, for purity.
        time: The column of times, where that cannot be seen.
    """
    table = Table(path)
    motors = [] if action is None else table.find_all(action)
    run, truth, told = (
        None if each is None else table.find(each) for each in (episode, state, time)
    )
    named = table.find_all(sensors) if sensors else []
    if run is None:
        is_run = (n for n, name in enumerate(table.names) if name.lower() in _EPISODE_NAMES)
        run = next((n for n in is_run if n not in (*motors, *named, truth, told)), None)
    roles = {*motors, run, truth}
    if roles.union([told]).intersection(named):
        raise ValueError("name the sensors: at least one column, and none that has another role")
    others = [n for n in range(len(table.names)) if n not in roles and n not in named]
    clocks = find_clocks(table, others, told, is_lenient=bool(named))
    timers = [n for clock in clocks for n in clock.columns]
    notes = [f"{_the(table, timers)} the time or a count, and no sensor."] * bool(timers)
    columns = named or _sensors_among(table, [n for n in others if n not in timers], notes)
    if not (named or clocks or columns[0]) and _runs_down_to_zero(table[0].numbers()):
        raise ValueError(
            f"{table[0].title} falls at every row. If it is the time, and the newest row is first, "
            "pass time=1; if it is a reading, name the sensors"
        )

    main = main_clock([each for each in clocks if told in each.columns] or clocks)
    order, note = order_of(main, len(table.lines))
    notes += [note] * bool(note)
    readings = np.array([table[n].numbers()[order] for n in columns])
    present = [table[n].values.notna().to_numpy()[order] for n in motors]
    rows, readings = find_steps(readings, present, main.times[order] if main else None)
    if len(rows) < len(table.lines):
        notes.append(f"Readings come on {len(rows):,} of the rows, so those are the steps.")
    columns, readings = _mended(table, columns, readings, notes)
    commands = read_commands(table, motors, order, rows)
    notes += _describe(table, columns, motors, commands)

    starts = _breaks([c._replace(times=c.times[order][rows]) for c in clocks], len(rows), notes)
    if run is not None:
        starts[1:] |= np.diff(_labels(table, run, order)[rows]) != 0
        notes.append(f"A change in {table.call(run)} begins a new episode.")
    kept = _whole_steps(readings, commands.actions >= 0, starts, notes)
    if truth is not None:
        notes.append(f"{_the(table, [truth])} the true state, which the map does not see.")
    return Log(
        observations=readings[:, kept].T,
        actions=np.maximum(commands.actions[kept], 0),
        episode_starts=starts[kept],
        states=None if truth is None else _labels(table, truth, order)[rows][kept],
        sensor_names=[table.names[n] for n in columns],
        action_names=commands.names,
        left_out=[] if named else [table.names[n] or f"column {n + 1}" for n in timers],
        lines=table.lines[order][rows][kept],
        has_action=commands.actions[kept] >= 0,
        notes=notes,
    )


def _is_empty(values: Array) -> bool:
    return not (np.isfinite(values[0]) or np.isfinite(values).any())


def _runs_down_to_zero(values: Array) -> bool:
    return ticks(-values) and 20 * abs(np.nanmin(values)) < np.nanmax(values)


def _sensors_among(table: Table, columns: list[int], notes: list[str]) -> list[int]:
    text = [n for n in columns if table[n].are_words]
    empty = [n for n in columns if n not in text and _is_empty(table[n].numbers())]
    for left, what in ((text, "text"), (empty, "no readings")):
        notes += [f"{_the(table, left)} {what}, so that is left out."] * bool(left)
    sensors = sorted(set(columns) - {*text, *empty})
    if not sensors:
        raise ValueError(" ".join(["no column is left for the sensors.", *notes]))
    return sensors


def _mended(
    table: Table, columns: list[int], readings: Array, notes: list[str]
) -> tuple[list[int], Array]:
    is_capped, is_kept = mend(readings)
    if is_capped.any():
        capped = _the(table, np.compress(is_capped, columns).tolist())
        notes.append(f"{capped} infinity so often that it is taken for the greatest reading.")
    if is_kept.all():
        return columns, readings
    patchy = _the(table, np.compress(~is_kept, columns).tolist())
    notes.append(f"{patchy} too few readings, so those are left out.")
    return np.compress(is_kept, columns).tolist(), readings[is_kept]


def _describe(table: Table, sensors: list[int], motors: list[int], commands: Commands) -> list[str]:
    count, names = len(commands.names), "; ".join(commands.names)
    grouping = "are grouped into" if commands.are_grouped else "are"
    about = f"{_the(table, motors)} the commands, which {grouping} these {count}: {names}."
    none = "No column was named as the commands, so the links say only what follows what."
    return [f"{_the(table, sensors)} the readings.", about if motors else none]


def _breaks(clocks: list[Clock], steps: int, notes: list[str]) -> Array:
    starts: Array = np.any([np.zeros(steps, bool), *map(breaks_in, clocks)], axis=0)
    if count := int(np.count_nonzero(starts)):
        some = in_words(count, "step")
        notes.append(f"Time has a gap or a restart before {some}, so no link leads there.")
    starts[0] = True
    return starts


def _whole_steps(
    readings: Array, has_action: Array, starts: Array, notes: list[str]
) -> Array | slice:
    """Returns the steps that have every reading, and marks a break after any that lacks a cell."""
    is_whole = np.isfinite(readings).all(axis=0)
    starts[1:] |= ~(is_whole & has_action)[:-1]
    if is_whole.sum() < FEWEST_ROWS - 1:
        raise ValueError(
            f"only {in_words(int(is_whole.sum()), 'step')} of the log had every reading"
        )
    if np.count_nonzero(starts & is_whole) > 0.9 * np.count_nonzero(is_whole):
        raise ValueError(
            "hardly any step follows on from another, so there is nothing to link; put each "
            "episode's rows together, in the order of time"
        )
    if count := int(np.count_nonzero(~is_whole)):
        some = in_words(count, "step")
        notes.append(f"A reading is missing at {some}, which the map leaves out.")
    if count := int(np.count_nonzero((is_whole & ~has_action)[:-1])):
        some = in_words(count, "step")
        notes.append(f"The command is missing at {some}, so no link leads on from there.")
    return slice(None) if is_whole.all() else is_whole


def _labels(table: Table, column: int, order: Array | slice) -> Array:
    """An empty cell has the label before it."""
    codes = table[column].labels()[1][order]
    first = (codes >= 0).argmax()
    return np.asarray(
        codes[np.maximum.accumulate(np.where(codes < 0, first, np.arange(len(codes))))]
    )


def _the(table: Table, columns: list[int]) -> str:
    words = table.call(*columns)
    is_one = len(columns) == 1
    subject = (
        "C" + words[1:] if words.startswith("c") else f"The column{'s' * (not is_one)} {words}"
    )
    return f"{subject} hold{'s' * is_one}"

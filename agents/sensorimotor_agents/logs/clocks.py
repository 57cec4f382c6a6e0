"""Recognises the columns of a log that tell the time or count its rows."""

import re
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.logs.dates import TIME_OF_DAY, are_dates, seconds_of
from sensorimotor_agents.logs.table import Table
from sensorimotor_gym.arrays import Array

_NAME = re.compile(
    r"(|t|ts|id|idx|row|no|#|seq|tick|unnamed: \d+|(time|date)(.?(stamp|time|step))?|index|step"
    r"|frame|secs?|seconds|elapsed)([ _(\[]+(s|ms|us|ns|secs?|seconds|id|no|utc)[)\]]?)?"
)
_PART_OF_NAME = re.compile(
    r"^(?!.*(left|remain|until)).*(time|stamp|clock|epoch|millis|micros|(?<![a-z])(secs?|seq)\b)"
)
_FRACTION = re.compile(r"(?<![a-z])(n|u|m|nano|micro|milli)sec(ond)?s?\b")
_MOSTLY, _MOST_RESTARTS, _FEWEST_TICKS, _SINCE_1970 = 0.9, 0.05, 5, 1e9
_SAMPLE = 4096
RISE, COUNT, TIME = range(3)
_COUNTER = re.compile(r"^$|^(id|idx|row|no|#|index|step|frame|unnamed: \d+)(?![a-z])|seq")
_CALENDAR = {"year": 0, "month": 0, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}


class Clock(NamedTuple):
    """A column of times or of counts, with any that holds their fractions.

    Attributes:
        columns: Their places.
        times: Each row's time, or NaN.
        kind: TIME or COUNT if its name or its form says so, or else RISE.
    """

    columns: list[int]
    times: Array
    kind: int


def find_clocks(
    table: Table, columns: list[int], told: int | None, is_lenient: bool
) -> list[Clock]:
    """Returns the clocks among some columns. `told` is one that the user has named.

    If it is lenient, the other columns will not be sensors, and so may hold anything.
    """
    clocks = _from_calendar(table, columns)
    for column in [n for n in columns if not (clocks and n in clocks[0].columns)]:
        cells, name = table[column], table.names[column] if table.has_header else "?"
        if cells.values.dtype.kind in "mM" or are_dates(cells):
            clock = Clock([column], seconds_of(cells), TIME)
            if clocks and TIME_OF_DAY.fullmatch(cells.sample[0]) and _are_days(clocks[-1]):
                days = clocks.pop()
                clock = Clock([*days.columns, column], days.times + clock.times, TIME)
            clocks.append(clock)
        elif column == told or (cells.are_numbers if is_lenient else not cells.are_words):
            values, before = cells.numbers(), clocks[-1] if clocks else None
            if before and before.columns == [column - 1] and _are_fractions(before, values, name):
                unit = 1000 ** np.ceil(np.log(np.nanmax(values, initial=1) + 0.5) / np.log(1000))
                clocks[-1] = Clock([column - 1, column], before.times + values / unit, TIME)
            elif column == told or _is_named(name, values):
                clocks.append(
                    Clock([column], values, COUNT if _COUNTER.search(name.lower()) else TIME)
                )
            elif ticks(values, table.has_header):
                clocks.append(Clock([column], values, RISE))
    # Beside a true clock, what rises is a position or a heading, unless it counts the rows.
    has_true_clock = any(clock.kind > RISE for clock in clocks)
    return [c for c in clocks if c.kind > RISE or not has_true_clock or _counts_rows(c.times)]


def _from_calendar(table: Table, columns: list[int]) -> list[Clock]:
    """Returns a clock whose hour, minute and so on each have a column, if there is one."""
    names = {table.names[n].lower().removesuffix("s"): n for n in columns}
    if not {"hour", "minute"} <= set(names):
        return []
    parts = {name: table[names[name]].numbers() for name in _CALENDAR if name in names}
    seconds: Any = sum(_CALENDAR[name] * values for name, values in parts.items())
    months = 12 * parts.get("year", 0) + parts.get("month", 0)
    return [Clock([names[name] for name in parts], seconds + months * 31 * 86_400, TIME)]


def _are_days(clock: Clock) -> bool:
    return clock.kind == TIME and not np.nansum(clock.times[:_SAMPLE] % 86_400)


def _counts_rows(values: Array) -> bool:
    return bool((sampled_steps(values) == 1).mean() > _MOSTLY and (values < 0).sum() == 0)


def ticks(values: Array, has_name: bool = True) -> bool:
    """Says whether a column rises at nearly every row, or by even steps, but for a few restarts."""
    steps = sampled_steps(values)
    rises = steps[steps > 0]
    if len(rises) < _FEWEST_TICKS or (steps < 0).mean() > _MOST_RESTARTS:
        return False
    if len(rises) > _MOSTLY * len(steps):
        return bool((steps >= 0).all() or _are_even(rises))
    return bool((steps >= 0).all() and (not has_name or _are_even(np.diff(steps.nonzero()[0]), 1)))


def sampled_steps(values: Array) -> Array:
    """Returns the changes in stretches from all along a column, past its missing cells."""
    if len(values) > 8 * _SAMPLE:
        stretches = values[: len(values) // 8 * 8].reshape(8, -1)[:, :_SAMPLE]
        return np.concatenate([sampled_steps(each) for each in stretches])
    return np.diff(values[np.isfinite(values)])


def _are_even(values: Array, slack: float = 0) -> bool:
    usual = np.median(values)
    return bool((np.abs(values - usual) <= max(usual / 4, slack)).mean() > _MOSTLY)


def _is_named(name: str, values: Array) -> bool:
    if (_NAME.fullmatch(name.lower()) and name != "T") or _FRACTION.search(name.lower()):
        return True  # A capital T is a temperature.
    if not (_PART_OF_NAME.search(name.lower()) or np.abs(values[:8]).max() > _SINCE_1970):
        return False
    signs = np.sign(steps := sampled_steps(values))[steps != 0]
    return len(signs) > 0 and abs(signs.mean()) > 2 * _MOSTLY - 1


def _are_fractions(seconds: Clock, values: Array, name: str) -> bool:
    """The fractions of a second run one way while the seconds stand still."""
    if _FRACTION.search(name.lower()):
        return True
    is_known = np.isfinite(values[:_SAMPLE] + seconds.times[:_SAMPLE])
    is_still = np.diff(seconds.times[:_SAMPLE][is_known]) == 0
    signs = np.sign(np.diff(values[:_SAMPLE][is_known]))
    within, across = signs[is_still], signs[~is_still]
    return bool(len(within) > len(across) > 1 and within.mean() * across.mean() < -_MOSTLY)

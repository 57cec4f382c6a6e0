"""Makes whole steps of a log's rows, where cells are missing or each topic has its own rows."""

import numpy as np

from sensorimotor_gym.arrays import Array

_FEWEST_WHOLE = 0.25
"""If fewer of the steps than this have every reading, the most patchy sensors are given up."""


def find_steps(readings: Array, others: list[Array], times: Array | None) -> tuple[Array, Array]:
    """Returns the rows that are steps, and each sensor's reading at those, or NaN.

    The sensor with the middle rate sets the pace. One on other rows gives its nearest reading.

    Args:
        readings: A row for each sensor.
        others: For each further column, whether each row has a value in it.
        times: Each row's time, if that is known.
    """
    has = ~np.isnan(readings)
    if has.all():
        return np.arange(has.shape[1]), readings
    counts = np.array(list(map(np.count_nonzero, has)))
    peers = np.flatnonzero(np.isclose(counts, np.sort(counts)[len(counts) // 2], 0.1))
    pace = has[peers[has[peers].argmax(axis=1).argmin()]]
    columns, paces = np.array([*has, *others]), np.flatnonzero(pace)
    sizes = np.array([(np.count_nonzero(each & pace), np.count_nonzero(each)) for each in columns])
    is_with = 2 * sizes[:, 0] > np.minimum(len(paces), sizes[:, 1])
    is_step = has[is_with[: len(has)]].any(axis=0)
    if 2 * np.count_nonzero(pace[1:] & pace[:-1]) >= len(paces):
        is_step |= ~columns[~is_with].any(axis=0)  # It is a step whose readings were all lost.
    rows = np.flatnonzero(is_step)
    is_usable = times is not None and (np.diff(times) >= 0).all() and np.diff(times[rows]).all()
    when = times if times is not None and is_usable else np.arange(float(len(pace)))
    found = readings.compress(is_step, axis=1)
    for sensor in np.flatnonzero(~is_with[: len(has)] | (counts < 0.8 * len(rows))):
        own = np.flatnonzero(has[sensor])
        is_slow = len(own) > 1 and np.median(np.diff(own)) > 1.5 * _period(rows)
        if is_slow or not is_with[sensor]:
            reach = 1.5 * _period(when[own]) if is_slow else 0.5 * _period(when[rows])
            found[sensor] = _nearest(when[own], readings[sensor, own], when[rows], reach)
    return rows, found


def mend(readings: Array) -> tuple[Array, Array]:
    """Where few steps are whole, takes infinity for out of range and gives up patchy sensors.

    Returns:
        Whether each sensor was capped so, in place, and whether it is kept.
    """
    is_capped, is_kept = np.zeros(len(readings), bool), np.ones(len(readings), bool)
    if np.isfinite(readings).all(axis=0).mean() >= _FEWEST_WHOLE:
        return is_capped, is_kept
    for sensor, values in enumerate(readings):
        is_capped[sensor] = (values == np.inf).any()
        values[values == np.inf] = values[np.isfinite(values)].max(initial=0)
    has = np.isfinite(readings)
    order = np.argsort(-has.sum(axis=1), kind="stable")
    shares = np.logical_and.accumulate(has[order]).mean(axis=1)
    is_kept[order[1:]] = shares[1:] >= _FEWEST_WHOLE
    return is_capped & is_kept, is_kept


def commands_at(given: Array, rows: Array) -> Array:
    """Returns the last command before the step after each, or NaN if that is unknown.

    A command holds until the next, if they come seldom or only when they change.

    Args:
        given: A number for each row's command, or NaN.
        rows: The rows that are steps.
    """
    has = ~np.isnan(given)
    if len(rows) == len(has) and has.all():
        return given
    latest = np.maximum.accumulate(np.where(has, np.arange(len(has)), -1))
    found = latest[np.append(rows[1:], len(has)) - 1]
    is_fresh = found >= rows
    is_held = is_fresh.mean() <= 0.5 or np.diff(given[has]).all()
    return np.where((is_fresh | is_held) & (found >= 0), given[found], np.nan)


def _period(times: Array) -> float:
    return float(np.median(np.diff(times))) if len(times) > 1 else np.inf


def _nearest(times: Array, values: Array, wanted: Array, reach: float) -> Array:
    nearest = np.searchsorted((times[1:] + times[:-1]) / 2, wanted, "right")
    return np.where(np.abs(times[nearest] - wanted) <= reach, values[nearest], np.nan)

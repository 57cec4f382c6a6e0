"""Turns a log's commands, in one column or several, into a few numbered actions."""

from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.cluster import vq

from sensorimotor_agents.logs.clocks import ticks
from sensorimotor_agents.logs.steps import commands_at
from sensorimotor_agents.logs.table import Table
from sensorimotor_gym.arrays import Array

MAX_LOG_ACTIONS = 256
_FEW, _ROWS_AN_ACTION = 16, 20
"""Numbers are grouped, unless they are few, or are whole and each has so many rows."""
_MOST_GROUPS, _USUAL_GROUPS, _SAMPLE = 12, 8, 2000
_ELBOW, _LEFT_OVER = 1.8, 0.1


class Commands(NamedTuple):
    """The action of each step, or -1; each action's name; and whether values were grouped."""

    actions: Array
    names: list[str]
    are_grouped: bool


def read_commands(table: Table, columns: list[int], order: Array | slice, rows: Array) -> Commands:
    """Returns the commands after the steps at `rows`, of the table's rows in that `order`."""
    parts, continuous = [], {}
    for column in columns:
        cells = table[column]
        values = cells.numbers()[order] if cells.are_numbers else None
        if values is not None and _is_continuous(values) and not ticks(values):
            values = np.where(np.isfinite(values), values, np.nan)
            continuous[column] = commands_at(values, rows)
            continue
        names, codes = cells.labels()
        _check_count(len(names), len(codes), cells.title)
        codes = codes[order]
        taken = codes
        if len(rows) < len(codes) or codes.min() < 0:
            taken = commands_at(np.where(codes < 0, np.nan, codes), rows)
            taken = np.where(np.isnan(taken), -1, taken).astype(np.int64)
        label = f"{table.names[column]}=" * (len(columns) > 1)
        parts.append(([label + name for name in names], taken))
    if continuous:
        centers, codes = _grouped(np.stack(list(continuous.values()), axis=1))
        words = [
            [f"{table.names[n]}={x:g}" for n, x in zip(continuous, each, strict=True)]
            for each in centers
        ]
        parts.append(([" ".join(each) for each in words], codes))
    names, actions = parts[0] if parts else (["none"], np.zeros(len(rows), np.int64))
    for more, codes in parts[1:]:
        pairs = np.where((actions < 0) | (codes < 0), np.nan, actions * len(more) + codes)
        actions, found = pd.factorize(pairs, sort=True)
        names = [f"{names[n // len(more)]} {more[n % len(more)]}" for n in found.astype(int)]
        _check_count(len(names), len(table.lines), table.call(*columns))
    if (actions < 0).all():
        raise ValueError(f"no step has a command in {table.call(*columns)}")
    return Commands(actions, names, bool(continuous))


def _is_continuous(values: Array) -> bool:
    few = values[:: len(values) // (10 * _SAMPLE) + 1 | 1]
    found = np.unique(few[np.isfinite(few)])
    most = min(MAX_LOG_ACTIONS, len(values) / _ROWS_AN_ACTION) if (found % 1 == 0).all() else 0
    return len(found) > max(most, min(_FEW, len(values) / 2))


def _check_count(count: int, rows: int, title: str) -> None:
    if count > min(MAX_LOG_ACTIONS, rows / 2):
        raise ValueError(
            f"{title} has {count:,} different values, too many for actions; "
            "choose another column (the first is 1)"
        )


def _grouped(values: Array) -> tuple[Array, Array]:
    """Groups commands by k-means, and returns the groups' means and each row's group, or -1.

    It takes the most groups whose last one much lowered the scatter, as happens where a few
    commands are logged with noise. Otherwise it takes enough to leave a tenth of the variance.
    """
    has = ~np.isnan(np.einsum("ij->i", values))
    known = values if has.all() else values[has]
    if not len(known):
        return values[:0], np.full(len(values), -1)
    sample = known[np.random.default_rng(0).integers(len(known), size=_SAMPLE)]
    sample = sample.clip(*np.quantile(sample, [0.002, 0.998], axis=0))
    scale = sample.std(axis=0)
    scale[scale == 0] = 1
    points = sample / scale
    books = [vq.kmeans(points, k, 3, 1e-2, rng=k)[0] for k in range(1, _MOST_GROUPS + 1)]
    scatter = np.array([np.square(vq.vq(points, book)[1]).mean() for book in books]) + 1e-9
    elbows = np.flatnonzero(scatter[:-1] > _ELBOW * scatter[1:]) + 1
    enough = min(int((scatter > _LEFT_OVER * scatter[0]).sum()), _USUAL_GROUPS - 1)
    book = books[max(int(elbows.max(initial=0)), enough)]
    book = book[np.lexsort(book.T[::-1])]
    codes = np.where(has, vq.vq(values / scale, book, check_finite=False)[0], -1)
    digits = (2 - np.floor(np.log10(scale))).astype(int)
    centers = [np.round(each, n) + 0.0 for each, n in zip((book * scale).T, digits, strict=True)]
    return np.column_stack(centers), codes

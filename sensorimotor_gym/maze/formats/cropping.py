"""Finds the part of a picture that holds a maze, without its margin, frame or caption."""

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.formats.lattice import wall_thickness

type Box = tuple[slice, slice]

_TINY, _LONGEST_TICK = 32, 8


def box_of(pixels: Array, share: float = 0) -> Box | None:
    """Returns the box of the rows and columns that are more than a share as full as the fullest."""
    sums = [pixels.sum(axis=axis) for axis in (1, 0)]
    rows, columns = (np.flatnonzero(each > share * each.max(initial=0)) for each in sums)
    return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else None


def walled_box(walls: Array) -> Box | None:
    """Returns the box of an outer wall, or None if there is none."""
    box = box_of(walls, 0.45)
    if box is None:
        return None
    inner = walls[box]
    depth = 1 + (max(inner.shape) > _TINY)
    sides = [each[:depth].any(axis=0) for each in _from_each_side(inner)]
    is_walled = np.concatenate(sides).mean() > 0.8 and inner.sum() > 0.6 * walls.sum()
    if not is_walled or min(inner.shape) < 5 or inner.all() or _goes_on(walls, box):
        return None
    return _inside_frame(walls, box) or box


def _from_each_side(pixels: Array) -> tuple[Array, ...]:
    return pixels, pixels[::-1], pixels.T, pixels.T[::-1]


def _goes_on(walls: Array, box: Box) -> bool:
    """Says whether a wall leads out of a box."""
    (rows, columns), n = box, _LONGEST_TICK
    strips = (
        walls[: rows.start][-n:],
        walls[rows.stop :][:n],
        walls.T[: columns.start][-n:],
        walls.T[columns.stop :][:n],
    )
    return any(len(strip) == n and strip.all(axis=0).any() for strip in strips)


def _inside_frame(walls: Array, box: Box) -> Box | None:
    """A frame stands clear of the maze, and is not as thick as its walls."""
    hollow = box_of(~walls[box])
    if hollow is None or min(walls[box][hollow].shape) < _TINY:
        return None
    room, thickness = _within(box, hollow), hollow[0].start
    if any(side[1, 2:-2].any() for side in _from_each_side(walls[room])):
        return None
    room = _within(room, (slice(1, len(walls[room]) - 1), slice(1, walls[room].shape[1] - 1)))
    maze = walled_box(walls[room])
    if maze is None or 0.7 < thickness / wall_thickness(walls[room][maze]) < 1.4:
        return None
    return _within(room, maze)


def _within(outer: Box, inner: Box) -> Box:
    rows, columns = (
        slice(one.start + other.start, one.start + other.stop)
        for one, other in zip(outer, inner, strict=True)
    )
    return rows, columns

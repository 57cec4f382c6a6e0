"""Finds the cells in a picture's ink, at any scale, with walls that are thin or whole cells."""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy import ndimage

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.formats.grids import gaps_in
from sensorimotor_gym.maze.formats.hints import FLOOR, WALL
from sensorimotor_gym.maze.formats.lattice import (
    Lattice,
    Ruling,
    block_lattice,
    means,
    thin_lattice,
    wall_thickness,
)
from sensorimotor_gym.maze.layout import check_size

_FAINT = 0.3
"""A thin line that falls between two pixels is no darker than a half."""
_THICKEST_THIN, _THICKEST_BLOCK = 0.44, 0.56
"""Walls whose share of the pitch is between these are as wide as the corridors."""
_SMALL = 64


class Reading(NamedTuple):
    """A picture as a grid of walls and floor.

    Attributes:
        grid: Its meanings.
        is_spread: Whether the walls stand between the cells.
        lattice: Where its cells lie, in the part of the picture that holds the maze.
        corner: The top and the left of that part.
    """

    grid: Array
    is_spread: bool
    lattice: Lattice
    corner: tuple[int, int] = (0, 0)


def scan(ink: Array, unknown: Array, cell_size: float | None) -> Reading | None:
    """Tries the maze without its margin, and the whole picture."""
    solid = np.maximum(ink, unknown)
    whole = np.s_[0 : len(ink)], np.s_[0 : ink.shape[1]]
    box = _box_of(~unknown, 0) if unknown.any() else _walled_box(ink > _FAINT)
    is_bare = box and (ink[box] > 0.5).sum() >= 0.999 * (ink > 0.5).sum()
    found = []
    for part in filter(None, [] if cell_size == 1 else [box] if is_bare else [whole, box]):
        if reading := _as_lattice(solid[part], part == box and not unknown.any(), cell_size):
            found.append(reading._replace(corner=(part[0].start, part[1].start)))
    if found:
        return max(found, key=lambda each: round(each.lattice[0].pitch))
    part = box if box and (is_bare or cell_size) and cell_size != 1 else whole
    if not (cell_size or _is_pixel_art(solid[part], ink[part])):
        return None
    plan = _as_plan(ink[part], unknown[part], cell_size or 1)
    return plan._replace(corner=(part[0].start, part[1].start))


def _box_of(pixels: Array, share: float) -> tuple[slice, slice] | None:
    """Returns the box of the rows and columns that are more than a share as full as the fullest."""
    sums = [pixels.sum(axis=axis) for axis in (1, 0)]
    rows, columns = (np.flatnonzero(each > share * each.max()) for each in sums)
    return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else None


def _walled_box(walls: Array) -> tuple[slice, slice] | None:
    """Returns the box of an outer wall, without any margin or caption round it."""
    box = _box_of(walls, 0.45)
    if box is None:
        return None
    inner = walls[box]
    depth = 1 + (max(inner.shape) > _SMALL / 2)
    sides = [each[:depth].any(axis=0) for each in (inner, inner[::-1], inner.T, inner.T[::-1])]
    is_walled = np.concatenate(sides).mean() > 0.8 and inner.sum() > 0.6 * walls.sum()
    return box if is_walled and min(inner.shape) > 4 and not inner.all() else None


def _as_lattice(ink: Array, is_walled: bool, cell_size: float | None) -> Reading | None:
    thin = _as_thin(ink, cell_size) if is_walled else None
    share = wall_thickness(ink > 0.5) / thin.lattice[0].pitch if thin else 0.0
    if thin and (cell_size or not _THICKEST_THIN < share < _THICKEST_BLOCK):
        return thin
    if lattice := block_lattice(ink > 0.5, cell_size):
        shares = means(ink, *(ruling.middles(0.25) for ruling in lattice))
        # Lines that are thinner than the slack of the fit lie on a lattice, too.
        areas = (shares > 0.5).mean(), ink.mean()
        is_pure = (np.abs(shares - 0.5) > 0.2).all() and abs(areas[0] - areas[1]) <= 0.2 * areas[1]
        # In a small picture a lattice that is only nearly right is chance.
        is_exact = max(ink.shape) > _SMALL / 2 or (
            all(ruling.pitch.is_integer() for ruling in lattice) and np.isclose(*areas, atol=0.002)
        )
        if is_pure and (cell_size or (is_exact and shares.size > 8 and areas[0])):
            return Reading(np.where(shares > 0.5, WALL, FLOOR), False, lattice)
    if thin is None:
        return None
    down, across = (Ruling(r.origin, r.pitch / 2, 2 * r.cells + 1, 0) for r in thin.lattice)
    return Reading(thin.grid, False, (down, across))


def _as_thin(ink: Array, cell_size: float | None) -> Reading | None:
    lattice = thin_lattice(ink > _FAINT, cell_size)
    if lattice is None:
        return None
    down, across = lattice
    is_fine = min(down.pitch, across.pitch) < 3.5
    is_few = down.cells * across.cells < (2 if max(ink.shape) > _SMALL else 9)
    if down.thickness > 0.8 * down.pitch or ((is_fine or is_few) and not cell_size):
        return None
    middles = down.middles(0.3), across.middles(0.3)
    if means(ink, *middles).max() > (0.9 if cell_size else 0.5):
        return None
    level = _widths(ink, down, middles[1])
    upright = _widths(ink.T, across, middles[0]).T
    inner = np.concatenate([level[1:-1].ravel(), upright[:, 1:-1].ravel()])
    if not (cell_size or inner.any()):
        return None
    usual = min(level.max(), upright.max(), inner.max(initial=0) or np.inf)
    grid = np.full((2 * down.cells + 1, 2 * across.cells + 1), WALL)
    grid[1::2, 1::2] = FLOOR
    grid[::2, 1::2] = np.where(level > _FAINT * usual, WALL, FLOOR)
    grid[1::2, ::2] = np.where(upright > _FAINT * usual, WALL, FLOOR)
    # Soft edges may fit only a lattice that is finer than the walls'.
    used = (np.flatnonzero((each[::2, 1::2] == WALL).any(axis=1)) for each in (grid, grid.T))
    step = 1 if cell_size else math.gcd(*np.concatenate([*used]).tolist())
    return _as_thin(ink, step * down.pitch) if step > 1 else Reading(grid, True, lattice)


def _widths(ink: Array, down: Ruling, columns: Array) -> Array:
    """Returns the pixels of ink across each level side of a cell."""
    slack = min(1, (down.pitch - down.thickness) / 4)
    bands = (down.lines[:, None] + [-slack, down.thickness + slack]).clip(0, len(ink))
    return np.asarray(means((ink > _FAINT) * ink, bands, columns) * np.diff(bands))


def _is_pixel_art(solid: Array, ink: Array) -> bool:
    """Says whether a pixel is a cell: the picture is small, or its corridors are that narrow."""
    softness = 0.5 - np.abs(ink - 0.5)
    if max(ink.shape) <= _SMALL:
        return bool((softness > 0.25).mean() < 0.01)
    return bool((softness > 0.02).mean() < 0.01) and wall_thickness(solid <= 0.5) <= 2.5


def _as_plan(ink: Array, unknown: Array, cell_size: float) -> Reading:
    """Cuts a floor plan into cells. Each is wall if a line crosses it, or half of it is unknown."""
    counts = [max(round(side / cell_size), 1) for side in ink.shape]
    check_size(*counts)
    down, across = (Ruling(0, side / n, n, 0) for side, n in zip(ink.shape, counts, strict=True))
    spans = down.middles(0), across.middles(0)
    is_wall = (means(ink > 0.5, *spans) >= 0.25 / cell_size) | (means(unknown, *spans) >= 0.5)
    return Reading(np.where(is_wall, WALL, FLOOR), False, (down, across))


def is_sound(reading: Reading | None) -> bool:
    """Says whether it has one floor with walls on it, in an outer wall with at most two gaps."""
    if reading is None or (gaps := gaps_in(reading.grid)) is None or len(gaps) > 2:
        return False
    if min(reading.grid.shape) < 5:
        return False
    down, inner = reading.lattice[0], reading.grid[1:-1, 1:-1]
    is_bulky = down.thickness > _THICKEST_BLOCK * down.pitch or down.origin > 1.5 * down.thickness
    if is_bulky or gaps_in(inner) is not None or not 0.4 < (inner == FLOOR).mean() < 0.95:
        return False
    areas = np.bincount(ndimage.label(inner == FLOOR)[0].ravel())[1:]
    return bool(areas.max() > 0.95 * areas.sum())

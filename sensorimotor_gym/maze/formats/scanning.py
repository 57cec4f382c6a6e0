"""Finds the cells in a picture's ink, at any scale, with walls that are thin or whole cells."""

import math
from typing import NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.formats.cropping import box_of, walled_box
from sensorimotor_gym.maze.formats.grids import is_maze
from sensorimotor_gym.maze.formats.hints import FLOOR, WALL
from sensorimotor_gym.maze.formats.lattice import (
    Lattice,
    Ruling,
    block_lattice,
    exact_lattice,
    means,
    run_lengths,
    thin_lattice,
    wall_thickness,
)
from sensorimotor_gym.maze.layout import check_size

_FAINT = 0.3
"""A thin line that falls between two pixels is no darker than a half."""
_THICKEST_THIN, _THICKEST_BLOCK = 0.44, 0.56
"""Walls whose share of the pitch is between these are as wide as the corridors."""
_SMALL, _FEWEST_THIN_WALLS = 64, 8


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
    if min(ink.shape) > _SMALL and _is_cut_off(ink) and cell_size != 1:
        ink, unknown = np.pad(ink, (0, 1), constant_values=1), np.pad(unknown, (0, 1))
    solid = np.maximum(ink, unknown)
    whole = np.s_[0 : len(ink)], np.s_[0 : ink.shape[1]]
    box = box_of(~unknown) if unknown.any() else walled_box(ink > _FAINT)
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


def _is_cut_off(ink: Array) -> bool:
    """Says whether the last lines fell just beyond the picture, as they easily do in drawing."""
    near, far = ([ink[n].mean(), ink[:, n].mean()] for n in (0, -1))
    return bool(min(near) > 0.7 and 0 < max(far) < 0.15)


def _as_lattice(ink: Array, is_walled: bool, cell_size: float | None) -> Reading | None:
    thin = _as_thin(ink, cell_size) if is_walled else None
    if thin and not cell_size and (exact := _exact(ink)):
        sizes = np.array([[each.pitch, each.thickness] for each in thin.lattice])
        thin = None if (sizes % [[exact[0].pitch], [exact[1].pitch]]).any() else thin
    if thin is None or cell_size:
        return thin or _as_blocks(ink, cell_size)
    # A few walls in a room lie on some coarse lattice by chance.
    is_wall, pitch = thin.grid[1:-1, 1:-1] == WALL, thin.lattice[0].pitch
    count = is_wall[1::2, ::2].sum() + is_wall[::2, 1::2].sum()
    is_sure = count >= _FEWEST_THIN_WALLS / (1 + (min(is_wall.shape) > 3))
    if not is_sure and (blocks := _as_blocks(ink, None)):
        return blocks
    if _THICKEST_THIN < wall_thickness(ink > 0.5) / pitch < _THICKEST_BLOCK:
        down, across = (Ruling(r.origin, r.pitch / 2, 2 * r.cells + 1, 0) for r in thin.lattice)
        return _as_blocks(ink, pitch / 2) or Reading(thin.grid, False, (down, across))
    return thin


def _as_blocks(ink: Array, cell_size: float | None) -> Reading | None:
    lattice = (None if cell_size else _exact(ink)) or block_lattice(ink > 0.5, cell_size)
    if lattice is None:
        return None
    shares = means(ink, *(ruling.middles(0.25) for ruling in lattice))
    # Lines that are thinner than the slack of the fit lie on a lattice, too.
    areas = (shares > 0.5).mean(), ink.mean()
    is_pure = (np.abs(shares - 0.5) > 0.2).all() and abs(areas[0] - areas[1]) <= 0.2 * areas[1]
    # Any picture nearly fits a lattice that is far finer than all that it shows.
    is_shown = (
        shares.size > 8 and areas[0] and min(map(_narrowest, (shares > 0.5, shares < 0.5))) < 3
    )
    if is_pure and (cell_size or is_shown):
        return Reading(np.where(shares > 0.5, WALL, FLOOR), False, lattice)
    return None


def _exact(ink: Array) -> Lattice | None:
    """Returns the lattice of a crisp picture that is tiny, or is enlarged by a whole number."""
    if ((ink > 0.02) & (ink < 0.98)).any():
        return None
    lattice = exact_lattice(ink > 0.5)
    return lattice if lattice[0].pitch > 1 or max(ink.shape) <= _SMALL / 2 else None


def _narrowest(cells: Array) -> int:
    return min(int(run_lengths(each)[0].min(initial=len(each))) for each in (cells, cells.T))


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
    # Soft edges, or letters in the cells, may fit only a lattice that is finer than the walls'.
    counts = [(each[::2, 1::2] == WALL).mean(axis=1) for each in (grid, grid.T)]
    used = (np.flatnonzero(each > each[1:-1].max(initial=0) / 4) for each in counts)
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
    """Says whether it looks like a maze, whose walls are no wider than its corridors."""
    if reading is None:
        return False
    down = reading.lattice[0]
    is_bulky = down.thickness > _THICKEST_BLOCK * down.pitch or down.origin > 1.5 * down.thickness
    return not is_bulky and is_maze(reading.grid)


def scan_floor(ink: Array, cell_size: float | None) -> Reading | None:
    """Reads blocks whose outer wall runs into a margin of its own colour."""
    box = box_of(ink < 0.5)
    found = _as_blocks(ink[box], cell_size) if box else None
    if box is None or found is None:
        return None
    sides = found.grid[0], found.grid[-1], found.grid[:, 0], found.grid[:, -1]
    added = np.reshape([int((side == FLOOR).mean() > 0.5) for side in sides], (2, 2))
    down, across = (
        Ruling(-more[0] * each.pitch, each.pitch, each.cells + more.sum(), 0)
        for each, more in zip(found.lattice, added, strict=True)
    )
    grid = np.pad(found.grid, added, constant_values=WALL)
    return Reading(grid, False, (down, across), (box[0].start, box[1].start))

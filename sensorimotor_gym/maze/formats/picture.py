"""Reads a maze from a picture: which colour is wall, and where its ends are."""

from pathlib import Path

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.formats.colors import USUAL_MARKS, Colors, read_colors
from sensorimotor_gym.maze.formats.cropping import box_of
from sensorimotor_gym.maze.formats.grids import from_blocks, from_spread, gaps_in, with_ends_in_gaps
from sensorimotor_gym.maze.formats.hints import FLOOR, GOAL, MEANINGS, START, WALL, Hints
from sensorimotor_gym.maze.formats.scanning import Reading, is_sound, scan, scan_floor
from sensorimotor_gym.maze.layout import Layout

_MOST_MARKED = 9


def from_picture(path: Path, hints: Hints) -> Layout:
    """Dark is wall, green a start and red a goal. With no such marks, gaps are the ends."""
    colors, legend = read_colors(path, hints.legend), hints.legend
    is_inverted = legend.get("white") == WALL or legend.get("black") == FLOOR
    is_plain = ~np.any([colors.unknown, *colors.marks.values()], axis=0)
    ink = (1 - colors.ink) * is_plain if is_inverted else colors.ink
    for name, pixels in colors.marks.items():
        if legend.get(name) == WALL:  # If it goes round all else, it is the only wall.
            is_outer = box_of(pixels) == box_of(pixels | (ink > 0.5))
            ink = np.maximum(ink * (not is_outer), pixels)
    reading = scan(ink, colors.unknown, hints.cell_size)
    if is_inverted and not is_sound(reading):
        reading = scan_floor(ink, hints.cell_size) or reading
    is_told = "white" in legend or "black" in legend or colors.unknown.any()
    if not (is_told or is_sound(reading)):
        light = (1 - ink) * is_plain
        is_light = is_sound(scan(light, colors.unknown, hints.cell_size))
        gaps = gaps_in(reading.grid) if reading else None
        is_open = reading is None or (any(reading.corner) and (gaps is None or len(gaps) > 2))
        if is_light or (is_open and is_sound(scan_floor(light, None))):
            raise ValueError(
                f"the walls of {path} seem to be light, though they are mostly drawn dark; say "
                'which, with legend={"white": "wall"} or legend={"black": "wall"}'
            )
    if reading is None:
        raise ValueError(
            f"the size of a cell cannot be seen in {path}; pass cell_size=, in pixels from the "
            "middle of one cell to the next"
        )
    grid = _with_marks(reading, colors, hints)
    if not colors.unknown.any():
        grid = _with_ends(grid)
    return from_spread(grid) if reading.is_spread else from_blocks(grid)


def _with_marks(reading: Reading, colors: Colors, hints: Hints) -> Array:
    """Gives each mark to the cells that hold most of it. One in the margin goes to the nearest."""
    grid = reading.grid.copy()
    cells = grid[1::2, 1::2] if reading.is_spread else grid
    for name, pixels in sorted(colors.marks.items(), key=lambda mark: mark[0] not in USUAL_MARKS):
        meaning = hints.legend.get(name, USUAL_MARKS.get(name))
        places = [
            np.searchsorted(ruling.lines[1:-1] + ruling.thickness / 2, at + 0.5 - corner)
            for ruling, at, corner in zip(
                reading.lattice, pixels.nonzero(), reading.corner, strict=True
            )
        ]
        counts = np.bincount(places[0] * cells.shape[1] + places[1], minlength=cells.size)
        counts = counts.reshape(cells.shape) * (cells == FLOOR)
        area = reading.lattice[0].pitch * reading.lattice[1].pitch
        is_marked = counts > max(counts.max() / 2, (0.01 if meaning else 0.1) * area)
        if meaning in (WALL, FLOOR) or not is_marked.any():
            continue
        if name not in hints.legend and (meaning is None or is_marked.sum() > _MOST_MARKED):
            raise ValueError(
                f"{name} marks {is_marked.sum()} of the picture's cells; say what it means, as in "
                f'legend={{"{name}": "floor"}}, or one of {", ".join(map(repr, MEANINGS))}'
            )
        cells[is_marked] = meaning
    return grid


def _with_ends(grid: Array) -> Array:
    """Where two gaps do not settle it, those at the top are starts and those below are goals."""
    grid = with_ends_in_gaps(grid)
    has_start, has_goal = ((grid == end).any() for end in (START, GOAL))
    for row, end, is_marked in ((grid[0], START, has_start), (grid[-1], GOAL, has_goal)):
        if WALL in row and not is_marked:
            row[row == FLOOR] = end
    return grid

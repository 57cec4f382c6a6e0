"""Finds the lattice that a picture's walls lie on, from where their edges are."""

import math
from typing import NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.layout import MAX_SIDE

_MOST_STRAYS, _MOST_STRAYS_IF_TOLD = 0.02, 0.2
"""The share of the edges that may lie off a lattice."""
_MOST_STRETCH, _FEWEST_IF_STRETCHED = 1.15, 5


class Ruling(NamedTuple):
    """Evenly spaced lines along one axis, with a cell between each two.

    Attributes:
        origin: Where the first line begins, in pixels.
        pitch: The distance from one line to the next.
        cells: The number of cells.
        thickness: That of a line. It is 0 where walls are whole cells.
    """

    origin: float
    pitch: float
    cells: int
    thickness: float

    @property
    def lines(self) -> Array:
        """Where each line begins."""
        return self.origin + self.pitch * np.arange(self.cells + 1)

    def middles(self, margin: float) -> Array:
        """Returns the start and the end of each cell, less a share of it on either side."""
        inside = self.pitch - self.thickness
        shares = np.array([margin, 1 - margin])
        return np.asarray(self.lines[:-1, None] + self.thickness + inside * shares)


type Lattice = tuple[Ruling, Ruling]
"""The rulings down and across."""


def exact_lattice(walls: Array) -> Lattice:
    """Returns the coarsest lattice of whole pixels that every edge lies on."""
    sizes = [
        math.gcd(len(each), *(np.flatnonzero((each[1:] != each[:-1]).any(axis=1)) + 1).tolist())
        for each in (walls, walls.T)
    ]
    sizes = [min(sizes)] * 2 if max(sizes) % min(sizes) == 0 else sizes
    down, across = (Ruling(0, n, side // n, 0) for n, side in zip(sizes, walls.shape, strict=True))
    return down, across


def block_lattice(walls: Array, cell_size: float | None) -> Lattice | None:
    """Returns the coarsest lattice whose cells are each all wall or all floor."""
    return _fitted(walls, [(0.0, float(side)) for side in walls.shape], 0.0, cell_size)


def thin_lattice(walls: Array, cell_size: float | None) -> Lattice | None:
    """Returns the coarsest lattice whose lines hold all the walls, in a picture cut to those.

    It goes by the inner edges of the outer wall, which is often thicker or cut in half.
    """
    thickness = wall_thickness(walls)
    spans = [
        (_depth(each) - thickness, each.shape[1] - _depth(each[:, ::-1]))
        for each in (walls.T, walls)
    ]
    return _fitted(walls, spans, thickness, cell_size) if thickness else None


def wall_thickness(walls: Array) -> float:
    """Returns the usual thickness of the inner walls or, with none, of the outer one."""
    lengths, outer = [], []
    for each in (walls, walls.T):
        found, is_inner = run_lengths(each)
        lengths.append(found[is_inner])
        outer.append(found)
    runs = np.concatenate(lengths if any(map(len, lengths)) else outer)
    return float(runs[runs <= 1.5 * np.quantile(runs, 0.3) + 0.5].mean()) if len(runs) else 0.0


def run_lengths(flags: Array) -> tuple[Array, Array]:
    """Returns the length of each run in some of the rows, and whether it is off the edge."""
    rows = flags[:: len(flags) // 512 + 1]
    begins, ends = np.nonzero(np.diff(rows, prepend=False, append=False))[1].reshape(-1, 2).T
    return ends - begins, (begins > 0) & (ends < flags.shape[1])


def means(values: Array, rows: Array, columns: Array) -> Array:
    """Returns the mean of each patch, given the starts and the ends of their rows and columns."""
    for spans in (rows, columns):
        starts = np.floor(spans[:, 0] + 0.5).astype(int).clip(0, len(values) - 1)
        ends = np.maximum(np.floor(spans[:, 1] + 0.5).astype(int), starts + 1)
        values = np.stack(
            [values[a:b].mean(axis=0, dtype=np.float32) for a, b in zip(starts, ends, strict=True)],
            axis=1,
        )
    return values


def _depth(walls: Array) -> float:
    """Returns the thickness of the wall on the left."""
    depths = walls.argmin(axis=1)
    return float(np.quantile(depths[depths > 0], 0.2)) if depths.any() else 0.0


def _fitted(
    walls: Array, spans: list[tuple[float, float]], thickness: float, cell_size: float | None
) -> Lattice | None:
    down, across = (
        _rulings(each, *span, thickness, cell_size)
        for each, span in zip((walls.T, walls), spans, strict=True)
    )
    pitches = np.array([each.pitch for each in across])
    for rows in down if across else []:
        stretches = np.abs(np.log(pitches / rows.pitch))
        if stretches.min() < np.log(_MOST_STRETCH):
            columns = across[stretches.argmin()]
            # A picture that is stretched fits a finer, square lattice as well.
            if min(down[0].cells, across[0].cells) < _FEWEST_IF_STRETCHED:
                return rows, columns
            break
    is_sure = down and across and min(down[0].cells, across[0].cells) >= _FEWEST_IF_STRETCHED
    if not is_sure:
        return None
    finer = min(down[0].pitch, across[0].pitch)
    if max(down[0].pitch, across[0].pitch) < 1.9 * finer:
        return down[0], across[0]
    rows, columns = (min(each, key=lambda r: abs(r.pitch - finer)) for each in (down, across))
    return rows, columns


def _rulings(
    walls: Array, start: float, end: float, thickness: float, cell_size: float | None
) -> list[Ruling]:
    """Returns the rulings across that the upright edges lie on, from the coarsest."""
    counts = (walls[:, 1:] != walls[:, :-1]).sum(axis=0)
    edges = np.flatnonzero(counts) + 1
    weights, span = counts[edges - 1], end - start
    finest = min(int(span / max(2, thickness + 1)), MAX_SIDE)
    numbers = [round(span / cell_size)] if cell_size else range(1, finest + 1)
    allowed = (_MOST_STRAYS_IF_TOLD if cell_size else _MOST_STRAYS) * weights.sum()
    found: list[tuple[Ruling, float]] = []
    for cells in filter(lambda n: n > 0, numbers):
        pitch = span / cells
        slack = min(1.1 + (pitch - thickness) / 12, (pitch - thickness) / 3.5)
        beyond = (edges - start + slack) % pitch - 2 * slack - thickness
        if weights[beyond > 0].sum() <= allowed:
            misses = np.abs((edges - start - thickness / 2 + pitch / 2) % pitch - pitch / 2)
            miss = weights @ np.maximum(misses - thickness / 2, 0) / max(weights.sum(), 1)
            # With few edges a ruling may nearly fit by chance, and one a little finer fit well.
            if found and cells < 2 * found[-1][0].cells and 2 * miss + 0.3 < found[-1][1]:
                found.pop()
            found.append((Ruling(start, pitch, cells, thickness), miss))
    return [ruling for ruling, _ in found]

"""Lays nodes out on a plane, by their prototypes or by their links, for pictures."""

import numpy as np
lazy from scipy.sparse import csgraph, csr_array

from sensorimotor_gym.arrays import Array

_PIVOTS = 32


def flatten_to_plane(points: Array) -> Array:
    """Returns points of one or two sensors as they are, and others on their two principal axes."""
    if points.shape[1] > 2:
        spread = points.std(axis=0)
        points = _principal_plane(points / np.where(spread, spread, 1))
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])


def _principal_plane(points: Array) -> Array:
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    # An axis may come out either way round, which would flip the picture from frame to frame.
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return np.pad(centred @ axes.T, [(0, 0), (0, 2 - len(axes))])


def lay_out_by_links(count: int, links: Array) -> Array:
    """Returns a point for each of some nodes, such that those with few links between are near.

    This is pivot MDS (Brandes and Pich), on rows of `links` that each hold two nodes' numbers.
    """
    ends = links.T.astype(np.int32, "C")
    joined = csr_array((np.ones(len(links)), (ends[0], ends[1])), (count, count))
    pivots = np.unique(np.linspace(0, count - 1, _PIVOTS).astype(int))
    steps = csgraph.dijkstra(joined, directed=False, indices=pivots, unweighted=True).T
    squares = np.square(np.minimum(steps, steps[np.isfinite(steps)].max() + 2))
    return _principal_plane(squares - squares.mean(axis=1, keepdims=True))

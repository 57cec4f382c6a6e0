"""Lays prototypes of any number of sensors out on a plane, for pictures."""

import numpy as np

from sensorimotor_gym.arrays import Array


def flatten_to_plane(points: Array) -> Array:
    """Returns points of one or two sensors as they are, and others on their two principal axes."""
    if points.shape[1] > 2:
        spread = points.std(axis=0)
        scaled = (points - points.mean(axis=0)) / np.where(spread, spread, 1)
        axes = np.linalg.svd(scaled, full_matrices=False)[2][:2]
        # An axis may come out either way round, which would flip the picture from frame to frame.
        axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
        points = scaled @ axes.T
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])

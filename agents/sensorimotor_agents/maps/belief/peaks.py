"""Finds places in a cloud of positions."""

import numpy as np

from sensorimotor_gym.arrays import Array


def find_places(points: Array) -> Array:
    """Returns the peaks of a cloud of dead-reckoned positions, in map units, densest first."""
    from scipy.spatial import KDTree

    tree = KDTree(points)
    peaks = []
    free = np.ones(len(points), bool)
    density = np.asarray(tree.query_ball_point(points, 0.25, return_length=True))
    for number in np.argsort(-density, kind="stable")[: np.count_nonzero(density >= 4)]:
        if free[number]:
            peak = points[number]
            for _ in range(2):
                peak = points[tree.query_ball_point(peak, 0.45)].mean(axis=0)
            free[tree.query_ball_point(peak, 0.8)] = False
            peaks.append(peak)
    return np.reshape(peaks, (-1, points.shape[1]))

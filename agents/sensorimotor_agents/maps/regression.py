"""Small pieces of array arithmetic. They use einsum, since BLAS rounds by its number of threads."""

import numpy as np

from sensorimotor_gym.arrays import Array


def least_squares(terms: Array, values: Array, weights: Array | None = None) -> Array:
    """Returns the coefficients of a weighted regression, with a slight ridge."""
    weighted = terms if weights is None else terms * weights[:, None]
    gram = np.einsum("ti,tj->ij", weighted, terms)
    gram += (1e-4 + 1e-9 * np.trace(gram)) * np.eye(len(gram))
    return np.linalg.solve(gram, np.einsum("ti,tj->ij", weighted, values))


def squared_lengths(vectors: Array, gains: Array) -> Array:
    """Returns the squared length of each vector along the last axis, in the units of `gains`."""
    scaled = vectors * gains
    return np.asarray(np.einsum("...i,...i->...", scaled, scaled))


def distinct(keys: Array) -> tuple[Array, Array]:
    """`np.unique` with its inverse, for whole numbers from 0. Dense ones need no sorting."""
    if keys.max(initial=0) > 16 * len(keys):
        return np.unique(keys, return_inverse=True)
    ranks = np.bincount(keys)
    found = np.flatnonzero(ranks > 0)
    ranks[found] = np.arange(len(found))
    return found, ranks[keys]

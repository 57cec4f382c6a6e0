"""The motion model: what an action does to the reading where it has not been tried.

It shifts the reading as it does elsewhere (OWN), leaves it (STAY), shifts it as another action
would (OTHER), or leads anywhere (JUMP). A shift may be affine in the reading, as a step forward is
in the heading. Where changes follow no such rule, there are no shifts.
"""

import math
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.regression import least_squares, squared_lengths
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

OWN, STAY, OTHER, JUMP = range(4)


class Motion(NamedTuple):
    """How actions change readings, in the readings' own units."""

    shifts: Array  # for each action, a constant row and any row for each sensor; NaN for no rule
    outcomes: Array  # the chances of OWN, STAY, OTHER and JUMP
    variance: Array  # one number: that of a shift, in map units


def no_motion(sensors: int) -> Motion:
    """Returns the model in which an untried action stays or jumps."""
    outcomes = np.array([priors.RARE, 1 - priors.MOVE, priors.RARE, priors.MOVE])
    return Motion(np.zeros((0, 1, sensors)), outcomes, np.full(1, priors.RARE))


@inline
def move(shift: Array, origin: Array, point: Array) -> None:
    """Equation 3: sets `point` to where a shift takes `origin`."""
    for axis in range(len(point)):
        point[axis] = origin[axis] + shift[0, axis]
        for row in range(1, len(shift)):
            point[axis] += origin[row - 1] * shift[row, axis]


def changes_of(shifts: Array, origins: Array) -> Array:
    """Returns what each shift adds to each origin."""
    slopes = np.einsum("ti,aij->atj", origins[:, : shifts.shape[1] - 1], shifts[:, 1:])
    return np.asarray(shifts[:, :1] + slopes)


def fitting_shifts(
    shifts: Array, origins: Array, ends: Array, actions: Array, gains: Array, square: float
) -> tuple[Array, Array]:
    """Says of each move whether its own shift fits it within a square, and whether any does."""
    fits = squared_lengths(ends - origins - changes_of(shifts, origins), gains) < square
    own = fits & (np.arange(len(shifts))[:, None] == actions)
    return own.sum(axis=0) > 0, fits.sum(axis=0) > 0


def fit_motion(origins: Array, ends: Array, actions: Array, gains: Array, doubt: float) -> Motion:
    """Fits the model to moves between prototypes, each of which has the variance `doubt`."""
    changes = ends - origins
    shifts, miss = fit_shifts(origins, changes, actions, gains)
    own, other = fitting_shifts(shifts, origins, ends, actions, gains, priors.REACH**2)
    stays = squared_lengths(changes, gains) < priors.REACH**2
    counts = np.bincount(np.select([stays, own, other], [STAY, OWN, OTHER], JUMP), None, 4)
    if counts[OWN] <= counts[OTHER] + 2 * counts[JUMP] + np.isfinite(shifts[..., 0]).sum():
        return no_motion(len(gains))
    outcomes = counts / counts.sum() + priors.CHANGE
    variance = max(miss / np.count_nonzero(gains) - 2 * doubt, priors.RARE)
    return Motion(shifts, outcomes / outcomes.sum(), np.full(1, variance))


def fit_shifts(
    origins: Array, changes: Array, actions: Array, gains: Array, before: Array | None = None
) -> tuple[Array, float]:
    """Returns each action's shift, affine if that is clearly better, and the mean squared miss.

    For raw readings, `before` has the action that led to each origin.
    """
    count = min(actions.max(initial=-1) + 1, priors.MOST_SHIFTS)
    groups, ones = [np.flatnonzero(actions == a) for a in range(count)], np.ones((len(actions), 1))
    shifts, moves = np.full((count, 1, len(gains)), np.nan), squared_lengths(changes, gains) > 0
    for shift, own in zip(shifts, groups, strict=True):
        if moves[own].any():
            shift[0] = np.median(changes[own[moves[own]]], axis=0)
    miss = _refine(shifts, ones, changes, groups, gains)
    if not priors.RARE < miss < math.inf or len(gains) > priors.FEW_SENSORS:
        return shifts, miss
    centre = origins.mean(axis=0)
    terms = np.c_[ones, (origins - centre) * gains]
    earlier = np.roll(terms, 1, axis=0)
    # A raw reading's noise is in the next change too, and its forecast from the last is free of it.
    for own in () if before is None else (before == a for a in range(-1, count)):
        terms[own] = earlier[own] @ least_squares(earlier[own], terms[own])
    affine = np.array([least_squares(terms[own], changes[own]) for own in groups]) + 0 * shifts
    affine_miss = _refine(affine, terms, changes, groups, gains)
    if affine_miss * (1 + priors.LIKELY + 4 * affine[..., 0].size / len(terms)) >= miss:
        return shifts, miss
    affine[:, 1:] *= gains[:, None]
    affine[:, 0] -= centre @ affine[:, 1:]
    return affine, affine_miss


def _refine(
    shifts: Array, terms: Array, changes: Array, groups: list[Array], gains: Array
) -> float:
    """EM, in place, for a trimmed regression in which a step may also stay. Returns the miss."""
    still, sensors = squared_lengths(changes, gains), np.count_nonzero(gains)
    known = [pair for pair in zip(shifts, groups, strict=True) if np.isfinite(pair[0]).all()]
    misses, miss, share = still.copy(), math.inf, priors.MOVE
    for step in range(priors.EM_STEPS if known else 0):
        for shift, own in known:
            misses[own] = squared_lengths(changes[own] - terms[own] @ shift, gains)
        last = miss = miss if step else float(np.median(np.minimum(misses, still)))
        if miss < priors.RARE:
            break
        odds = np.exp(np.clip((misses - still) * sensors / (2 * miss), -30, 30))
        moved = share / (share + (1 - share) * odds)
        expected = moved * misses + (1 - moved) * still
        sound = expected < miss * (1 + priors.TAIL * math.sqrt(2 / sensors))
        miss, share = float(expected[sound].mean()), float(moved[sound].mean())
        for shift, own in known:
            shift[:] = least_squares(terms[own], changes[own], (moved * sound)[own])
        if step and abs(miss - last) < priors.CHANGE * miss:
            break
    return miss

"""A first model of a world, from how readings change under each action."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief.model import MIN_VARIANCE, Model, new_model
from sensorimotor_agents.maps.belief.shifts import Mixture, first_shifts, fit_shifts
from sensorimotor_agents.maps.scale import estimate_units, squared_distances
from sensorimotor_gym.arrays import Array

_BLURRED = 0.2
"""With more noise than this share of a shift, a single reading does not tell its place."""

_REVISIT = 0.25
"""How near a revisit must land, as a share of a step, for places to count as distinct."""

_WIDEST = 1e12
"""Under a larger variance, or NaN, the filter's arithmetic would fail."""


class Calibration(NamedTuple):
    """A model, and the length of a map unit on each sensor."""

    model: Model
    units: Array


def calibrate(observations: Array, arrivals: Array) -> Calibration | None:
    """Returns a model of these steps, or None if nothing moved or the fit broke down."""
    units = estimate_units(observations[-1024:], arrivals[-1024:])
    if units is None:
        return None
    actions = max(int(arrivals.max()) + 1, 1)
    model = new_model(actions, observations.shape[1])
    within = arrivals[1:] != START
    changes = np.diff(observations, axis=0)[within] / units
    taken = arrivals[1:][within]
    shifts = first_shifts(changes, taken, actions) if len(taken) else None
    if shifts is None:
        _assume_no_shifts(model, observations / units)
    else:
        counts = np.bincount(taken, minlength=actions)
        length = _assume_shifts(model, fit_shifts(changes, taken, shifts), counts)
        model.shifts[:] *= units
        units = units * length
    model.numbers["actions"] = actions
    spread = max(float((observations / units).var(axis=0).mean()), 1 / len(units))
    model.numbers["log_background"] = -len(units) / 2 * (np.log(spread) + 1)
    return Calibration(model, units) if model.numbers["wide"][0] < _WIDEST else None


def _assume_shifts(model: Model, mixture: Mixture, counts: Array) -> float:
    """Sets the model up from a fit. Returns the usual length of a shift, the map's new unit."""
    shifts, variances, shares, moves = mixture
    lengths = np.sqrt(np.square(shifts).sum(axis=1))
    known = lengths > 0.2 * lengths.max()
    length = float(np.median(lengths[known])) if known.any() else 1.0
    if variances[0] < 0.01 * length**2:
        length = min(length, 1.0)  # Clean readings that are closer than a shift are still apart.
    tight, wide = variances / length**2
    # A change holds the noise of two readings, and is tight only if both are.
    if tight < 0.1 * wide and shares[0] > 0.05:
        share = min(np.sqrt(shares[0]), 0.95)
        noise = tight / 2, wide * (1 + share) / 2, share
    else:
        single = shares @ [tight, wide] / 2
        noise = single, max(2 * single, 0.25), 0.95
    model.numbers[["tight", "wide", "tight_share"]] = np.maximum(noise[0], MIN_VARIANCE), *noise[1:]
    model.numbers["blurred"] = blurred = noise[0] > _BLURRED**2
    model.numbers["drift"] = max(noise[0] / 16, MIN_VARIANCE)
    rare = 0.002 if blurred else 0.01
    model.outcomes[:] = (1 - 2 * rare) * moves, (1 - 2 * rare) * (1 - moves), rare, rare
    model.shifts[:] = shifts * known[:, None]
    model.sightings[:] = np.minimum(counts, 200) * known
    return length


def _assume_no_shifts(model: Model, points: Array) -> None:
    """Sets up for readings that either repeat, at no regular spacing, or drift smoothly."""
    sensors, sample = points.shape[1], points[-512:]
    gaps = squared_distances(sample - sample[0])
    np.fill_diagonal(gaps, np.inf)
    revisit = np.median(gaps.min(axis=1))
    tight = np.clip(revisit, MIN_VARIANCE * sensors, 0.15) / sensors
    model.numbers[["tight", "wide"]] = tight, max(0.5 / sensors, 2 * tight)
    # On a smooth path the nearest reading is much of a step away. Else it is a revisit.
    stride = np.quantile(np.diagonal(gaps, 1), 0.6)
    model.numbers["scattered"] = revisit < _REVISIT**2 * stride

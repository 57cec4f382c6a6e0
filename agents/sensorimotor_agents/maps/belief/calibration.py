"""A first model of a world, from how readings change under each action."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.belief.model import MIN_VARIANCE, Model, new_model
from sensorimotor_agents.maps.scale import estimate_units, squared_distances
from sensorimotor_agents.streams import START
from sensorimotor_gym.arrays import Array

_MOST_STEPS = 16_384
_REVISIT = 0.25
"""How near a revisit must land, as a share of a step, for places to count as distinct."""

_MOST_ROUNDS, _SETTLED = 20, 0.002


class Calibration(NamedTuple):
    """A model, and the length of a map unit on each sensor."""

    model: Model
    units: Array


class Mixture(NamedTuple):
    """How readings change from step to step.

    Attributes:
        shifts: The usual change under each action.
        variances: Those of tight and of wide noise on a change.
        shares: How often each of the two occurs.
        moves: How often an action shifts the reading at all.
    """

    shifts: Array
    variances: Array
    shares: Array
    moves: float


def calibrate(observations: Array, arrivals: Array, actions: int) -> Calibration | None:
    """Returns a model of the latest steps, or None if nothing moved."""
    observations = observations[-_MOST_STEPS:]
    arrivals = arrivals[-_MOST_STEPS:]
    units = estimate_units(observations[-1024:], arrivals[-1024:])
    if units is None:
        return None
    model = new_model(actions, observations.shape[1])
    within = arrivals[1:] != START
    changes = np.diff(observations, axis=0)[within] / units
    taken = arrivals[1:][within]
    shifts = _first_shifts(changes, taken, actions) if len(taken) else None
    if shifts is None:
        _assume_no_shifts(model, observations / units)
    else:
        counts = np.bincount(taken, minlength=actions)
        length = _assume_shifts(model, _fit_shifts(changes, taken, shifts), counts)
        model.shifts[:] *= units
        units = units * length
    model.numbers["actions"] = actions
    spread = max(float((observations / units).var(axis=0).mean()), 1 / len(units))
    model.numbers["log_background"] = -len(units) / 2 * (np.log(spread) + 1)
    return Calibration(model, units)


def _first_shifts(changes: Array, taken: Array, actions: int) -> Array | None:
    """Returns a rough shift for each action, if readings move by regular shifts at all."""
    samples = {action: changes[taken == action] for action in np.unique(taken)}
    # Where every reading is a little noisy, changes agree loosely, but then most of them must.
    for tolerance, needed in [(0.15, 0.2), (0.4, 0.6)]:
        modes, agreement = _modes(samples, (actions, changes.shape[1]), tolerance)
        if agreement > needed:
            return modes
    means = np.zeros_like(modes)
    for action, own in samples.items():
        means[action] = own.mean(axis=0)
    # Noise on readings undoes itself at the next step; the drift of a smooth world does not.
    rest = changes - means[taken]
    variance = np.square(rest).sum()
    undone = (rest[1:] * rest[:-1]).sum() < -0.15 * variance
    regular = np.square(means[taken]).sum() > (0.08 + 2 * actions / len(taken)) * variance
    return means / 0.8 if undone and regular else None


def _modes(
    samples: dict[int, Array], shape: tuple[int, int], tolerance: float
) -> tuple[Array, float]:
    """Returns each action's commonest change, and the share of the other moves that match it."""
    modes = np.zeros(shape)
    agreeing = moving = 0
    for action, changes in samples.items():
        latest = changes[-128:]
        lengths = np.square(latest).sum(axis=1)
        near = squared_distances(latest) < tolerance**2 * lengths[:, None]
        best = near.sum(axis=1).argmax()
        if near[best].any():
            modes[action] = latest[near[best]].mean(axis=0)
            agreeing += near[best].sum() - 1
            moving += (lengths > 0.1 * lengths[best]).sum() - 1
    return modes, agreeing / max(moving, 1)


def _fit_shifts(changes: Array, taken: Array, shifts: Array) -> Mixture:
    """Fits "shifted or not, with tight or wide noise" to the changes by EM."""
    order = np.argsort(taken, kind="stable")
    changes, taken = changes[order], taken[order]
    used, firsts = np.unique(taken, return_index=True)
    sensors = changes.shape[1]
    scale = np.square(shifts[taken]).sum(axis=1).mean()
    still = np.square(changes).sum(axis=1)
    variances = np.array([0.02, 0.5]) * scale / sensors
    shares = np.full(2, 0.5)
    moves = 0.7
    for _ in range(_MOST_ROUNDS):
        # The axes are the noise (tight, wide), the outcome (shifted, still) and the step.
        misses = np.array([np.square(changes - shifts[taken]).sum(axis=1), still])
        logs = np.log(shares) - sensors / 2 * np.log(variances)
        logs = logs[:, None, None] - misses / (2 * variances[:, None, None])
        weights = np.exp(logs - logs.max(axis=(0, 1))) * [[moves], [1 - moves]]
        weights /= weights.sum(axis=(0, 1))
        pulls = (weights[:, 0] / variances[:, None]).sum(axis=0)[:, None]
        totals = np.add.reduceat(pulls * changes, firsts)
        shifts[used] = totals / (np.add.reduceat(pulls, firsts) + 1e-300)
        mass = weights.sum(axis=(1, 2)) + 1e-9
        before = variances
        variances = (weights * misses).sum(axis=(1, 2)) / mass / sensors + MIN_VARIANCE * scale
        shares = mass / mass.sum()
        moves = min(max(weights[:, 0].sum() / len(taken), 0.05), 0.95)
        if np.abs(variances / before - 1).max() < _SETTLED:
            break
    return Mixture(shifts, variances, shares, moves)


def _assume_shifts(model: Model, mixture: Mixture, counts: Array) -> float:
    """Sets the model up from a fit. Returns the usual length of a shift, the map's new unit."""
    shifts, variances, shares, moves = mixture
    lengths = np.sqrt(np.square(shifts).sum(axis=1))
    known = lengths > 0.2 * lengths.max()
    length = float(np.median(lengths[known])) if known.any() else 1.0
    if variances[0] < 0.01 * length**2:
        length = min(length, 1.0)  # Clean readings that are closer than a shift are still apart.
    tight, wide = variances / length**2
    if tight < 0.1 * wide and shares[0] > 0.05:
        share = min(np.sqrt(shares[0]), 0.95)
        noise = tight / 2, wide * (1 + share) / 2, share
    else:
        single = shares @ [tight, wide] / 2
        noise = single, max(2 * single, 0.25), 0.95
    model.numbers[["tight", "wide", "tight_share"]] = np.maximum(noise[0], MIN_VARIANCE), *noise[1:]
    model.numbers["blurred"] = blurred = noise[0] > 0.2**2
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

"""Proposes looks: by clustering the readings, or by dead reckoning through them."""

import math

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.emission import changed, new_noise, squared_radius
from sensorimotor_agents.maps.belief.estimation import Fit, shares_of
from sensorimotor_agents.maps.belief.learning import NO_PICTURES, TRACK, follow
from sensorimotor_agents.maps.belief.model import Model, Trace, new_beam, new_model, new_trace
from sensorimotor_agents.maps.belief.motion import (
    Motion,
    changes_of,
    fit_motion,
    fit_shifts,
    no_motion,
)
from sensorimotor_agents.maps.belief.sampling import Looks
from sensorimotor_agents.maps.graph.capacity import new_graph
from sensorimotor_agents.maps.graph.clustering import find_clusters, nearest_two
from sensorimotor_agents.maps.graph.nodes import Graph
from sensorimotor_agents.maps.regression import distinct, squared_lengths
from sensorimotor_agents.maps.sensors import FRESH, GLITCH, Data
from sensorimotor_gym.arrays import Array


def new_looks(data: Data, means: Array, variances: Array, gains: Array, noise: Array) -> Looks:
    """Returns looks for these steps, with no more exact a noise than their sensors allow."""
    nearest, least = nearest_two(means, gains, data.readings), np.square(data.floors * gains).max()
    noise = changed(noise, inlier_variance=max(noise["inlier_variance"][0], least))
    return Looks(means, variances, shares_of(nearest, len(means)), nearest, gains.copy(), noise)


def cluster(data: Data, gains: Array, limit: int, least: int = 2) -> Fit | None:
    """Gives a look to each ball of radius 1 that holds `least` fresh readings."""
    fresh = data.kinds == FRESH
    most = int(priors.MOSTLY * fresh.sum()) if least > 1 else len(fresh)
    means = find_clusters(data.readings, fresh, gains, limit, least, most)
    if not len(means):
        return None
    sample, sensors = data.readings[data.kinds == FRESH][-priors.SAMPLE :], np.count_nonzero(gains)
    misses = squared_lengths(sample - means[nearest_two(means, gains, sample)[:, 0]], gains)
    noise = new_noise(
        int(sensors), np.median(misses) / sensors + 1e-99, max(misses.mean(), 1) / sensors
    )
    looks = new_looks(data, means, np.full(len(means), noise["inlier_variance"] / 2), gains, noise)
    return Fit(looks.nearest[:, 0].copy(), np.arange(len(means)), looks, no_motion(len(gains)))


def add_states(data: Data, fit: Fit, limit: int) -> Fit | None:
    """Gives a state, and a look if need be, to each odd reading that keeps coming at one state."""
    means, variances, _, nearest, gains, noise = looks = fit.looks
    odd = (data.kinds == FRESH) & ~_is_inlier(data, looks, nearest[:, 0])
    if len(new := find_clusters(data.readings, odd, gains / _inlier_bound(noise) ** 0.5, limit, 2)):
        variances = np.append(variances, np.full(len(new), noise["inlier_variance"] / 2))
        looks = new_looks(data, np.concatenate([means, new]), variances, gains, noise)
    seen = looks.nearest[:, 0]
    steps = np.flatnonzero(
        _is_inlier(data, looks, seen) & ~_is_inlier(data, looks, fit.look_of[fit.path])
    )
    keys, same = distinct(fit.path[steps] * len(looks.means) + seen[steps])
    (states, shown), counts = np.divmod(keys, len(looks.means)), np.bincount(same, None, len(keys))
    is_habit = counts > priors.FORK_COUNT + priors.LIKELY * np.bincount(fit.path)[states]
    moved, path = (is_habit | (shown >= len(means)))[same], fit.path.copy()
    path[steps[moved]] = len(fit.look_of) + same[moved]
    return Fit(path, np.append(fit.look_of, shown), looks, fit.motion) if moved.any() else None


def repeated_looks(data: Data, fit: Fit) -> Fit | None:
    """Returns a fit with one state for each look that has had two fresh inliers, and no others."""
    (means, variances, _, _, gains, noise), seen = (
        fit.looks,
        fit.look_of[fit.path[-len(data.kinds) :]],
    )
    confirms = (data.kinds == FRESH) & _is_inlier(data, fit.looks, seen)
    if not (kept := np.bincount(seen[confirms], minlength=len(means)) > 1).any():
        return None
    looks = new_looks(data, means[kept], variances[kept], gains, noise)
    path = np.where(kept[seen], kept.cumsum()[seen] - 1, looks.nearest[:, 0])
    return Fit(path, np.arange(kept.sum()), looks, fit.motion)


def dead_reckon(data: Data, gains: Array, noise: Array, motion: Motion, limit: int) -> Fit | None:
    """Follows the steps by the motion model alone, and gives a look to each place on the way."""
    graph = new_graph(data.readings[0], gains, np.ones(1), 2)
    model = new_model(graph)._replace(noise=noise, motion=motion)
    model.bounds["birth_variance"] = np.square(data.spreads * gains).mean() + 1
    points = retrace(data, graph, model, len(gains)).points
    means = find_clusters(points, data.kinds != GLITCH, gains / (1.2 * priors.REACH), limit, 1)
    if not len(means):
        return None
    variances = np.full(len(means), noise["inlier_variance"] / priors.PRIOR_READINGS)
    looks = new_looks(data, means, variances, gains, noise)
    return Fit(nearest_two(means, gains, points)[:, 0].copy(), np.arange(len(means)), looks, motion)


def reckon_from_steps(data: Data, limit: int, most_variance: float = math.inf) -> Fit | None:
    """Dead-reckons under the shifts and the noise that the raw changes show."""
    sound = (data.kinds[1:] != GLITCH) & (data.kinds[:-1] != GLITCH) & (data.actions[1:] != START)
    steps, gains = np.flatnonzero(sound)[-4 * priors.SAMPLE :], 1 / data.gauges
    origins, taken = data.readings[steps], data.actions[steps + 1]
    shifts, miss = fit_shifts(
        origins, data.readings[steps + 1] - origins, taken, gains, data.actions[steps]
    )
    lengths = np.array([np.median(x) for x in squared_lengths(changes_of(shifts, origins), gains)])
    if not (lengths := lengths[lengths > 0]).size:
        return None
    square, sensors = (
        lengths[lengths > priors.FORK_SHARE * lengths.max()].min(),
        np.count_nonzero(gains),
    )
    variance = max(
        miss / 2 / sensors / square, priors.LEAST_DEVIATION**2
    )  # A change has two readings.
    outcomes = np.array([priors.MOVE, 1 - priors.MOVE, priors.CHANGE, priors.CHANGE])
    motion = Motion(
        shifts, outcomes, np.full(1, max(variance / math.sqrt(len(steps)), priors.RARE))
    )
    settings = gains / math.sqrt(square), new_noise(int(sensors), variance), motion, limit
    return dead_reckon(data, *settings) if variance < most_variance else None


def retrace(data: Data, graph: Graph, model: Model, sensors: int = 0) -> Trace:
    """Returns the likeliest path of the steps through a map, and its points if it has no nodes."""
    trace, nodes = new_trace(0, 0, len(data.actions), sensors), np.empty_like(data.actions)
    stream = data.readings, NO_PICTURES, data.actions, nodes, trace
    follow(graph, model, new_beam(len(graph.gains)), *stream, 0, TRACK)
    return trace


def spacing_of(fit: Fit) -> float:
    """Returns the median squared distance from a look to the nearest other."""
    means, gains = fit.looks.means[np.unique(fit.look_of[fit.path])], fit.looks.gains
    gaps = squared_lengths(means - means[nearest_two(means, gains, means)[:, 1]], gains)
    return float(np.median(gaps)) or squared_radius(fit.looks.noise) / priors.LEAST_DEVIATION


def in_map_units(data: Data, fit: Fit, square: float | None = None) -> Fit:
    """Returns the fit in units in which neighbours are 1 apart, with the motion along its path."""
    square, (means, variances, _, _, gains, noise) = square or spacing_of(fit), fit.looks
    gains, variances = gains / math.sqrt(square), variances / square
    noise = changed(
        noise, **{n: noise[n][0] / square for n in ("inlier_variance", "outlier_variance")}
    )
    steps = np.flatnonzero(data.actions != START)
    steps = steps[:: len(steps) // (2 * priors.SAMPLE) + 1]
    origins, ends = fit.look_of[fit.path[steps - 1]], fit.look_of[fit.path[steps]]
    doubt = float(variances[ends].sum()) / max(len(steps), 1)
    motion = fit_motion(means[origins], means[ends], data.actions[steps], gains, doubt)
    return fit._replace(
        looks=fit.looks._replace(variances=variances, gains=gains, noise=noise), motion=motion
    )


def _inlier_bound(noise: Array) -> float:
    return 2 * squared_radius(noise) * (1 + priors.TAIL * math.sqrt(2 / noise["n_sensors"][0]))


def _is_inlier(data: Data, looks: Looks, seen: Array) -> Array:
    misses = squared_lengths(data.readings - looks.means[seen], looks.gains)
    return np.asarray(misses < _inlier_bound(looks.noise))

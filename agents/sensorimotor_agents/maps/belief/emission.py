"""The chance of a reading at a place, and the estimate of the noise.

A reading is an inlier (Gaussian round its place's prototype), an outlier (Student's t with two
degrees of freedom), or a misread (an inlier of some other place). Densities are in map units, and
leave out the factor of 2π that all of them share. Equation numbers are those of docs/belief.md.
"""

import math
from typing import Any

import numpy as np

from sensorimotor_agents.maps.belief import priors
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

SETTINGS = ["n_sensors", "inlier_variance", "outlier_variance", "outlier_share", "misread_share"]
NOISE = np.dtype([(name, "f8") for name in (*SETTINGS, "log_inlier", "log_outlier", "log_misread")])
_COUNTS = ["steps", "outliers", "misreads", "births", "jumps", "stays", "returns", "log_likelihood"]
_MOMENTS = ["inlier_weight", "inlier_squares", "outlier_weight", "outlier_squares"]
STATISTICS = np.dtype([(name, "f8") for name in _COUNTS + _MOMENTS])


def new_noise(
    n_sensors: float,
    inlier_variance: float = priors.LEAST_DEVIATION**2,
    outlier_variance: float = priors.OUTLIER_VARIANCE,
    outlier_share: float = priors.OUTLIER_SHARE,
    misread_share: float = priors.MISREAD_SHARE,
) -> Array:
    """Returns one record of NOISE. `n_sensors` counts those that are not ignored."""
    shares = [min(max(x, priors.RARE), priors.MOST_NOISE) for x in (outlier_share, misread_share)]
    scale, half = max(outlier_variance, 4 * inlier_variance), n_sensors / 2
    log_outlier = math.log(shares[0]) + math.lgamma(1 + half) - half * math.log(scale)
    logs = math.log(1 - sum(shares)), log_outlier, math.log(shares[1])
    return np.array([(n_sensors, inlier_variance, scale, *shares, *logs)], NOISE)


def changed(noise: Array, **changes: float) -> Array:
    """Returns the noise with those settings changed."""
    return new_noise(**dict(zip(SETTINGS, noise.item(), strict=False)) | changes)


def estimate_noise(noise: Array, statistics: Array, least_variance: float) -> Array:
    """Equation 7, the M-step for the noise. The old estimate is its prior."""
    (sensors, *old), sums = noise.item()[:5], statistics[0]
    totals = [sums[name] for name in ("inlier_squares", "outlier_squares", "outliers", "misreads")]
    weights = np.array([sums["inlier_weight"], sums["outlier_weight"], *[sums["steps"]] * 2])
    totals[-1] *= priors.MISREAD_CREDIT
    new = (totals + priors.PRIOR_READINGS * np.array(old)) / (weights + priors.PRIOR_READINGS)
    return new_noise(sensors, max(new[0], least_variance), *new[1:].tolist())


def squared_radius(noise: Array) -> float:
    """Returns the mean squared distance of an inlier from its prototype."""
    return float(noise["inlier_variance"][0] * noise["n_sensors"][0])


def is_distinct(noise: Array, square: float, floor: float = math.inf) -> bool:
    """Says whether places at that squared distance are far apart beside the noise.

    Outliers count as noise unless the inliers are exact, since a smooth world has many near misses.
    Exact inliers have a variance near the `floor` that their sensors allow, where that is known.
    """
    sensors, inlier, outlier, share = noise.item()[:4]
    is_exact = inlier <= min(square * (priors.TAIL * priors.LEAST_DEVIATION / 2) ** 2, 2 * floor)
    strays = sensors * share * (outlier - 4 * inlier) * (not is_exact)
    return bool((math.sqrt(2 * sensors) * inlier + strays) * priors.DISTINCT**2 < square)


@inline
def log_add(a: float, b: float) -> float:
    """Returns log(exp(a) + exp(b))."""
    gap = abs(a - b)
    return max(a, b) + (math.log(1 + math.exp(-gap)) if gap < 20 else 0.0)


@inline
def log_gaussian(noise: Any, distance: float, variance: float) -> float:
    """The log density of round Gaussian noise at a squared distance."""
    return float(-0.5 * (distance / variance + noise["n_sensors"] * math.log(variance)))


@inline
def log_likelihoods(noise: Any, distance: float, variance: float) -> tuple[float, float]:
    """Equation 1's inlier and outlier terms. `variance` is that of the prototype."""
    inlier = log_gaussian(noise, distance, noise["inlier_variance"] + variance)
    least = noise["n_sensors"] * noise["inlier_variance"]  # It never has the sharper peak.
    tail = math.log(1 + max(distance, least) / (2 * noise["outlier_variance"]))
    return noise["log_inlier"] + inlier, noise["log_outlier"] - (1 + noise["n_sensors"] / 2) * tail


@inline
def log_misread(noise: Any, distance: float, variance: float, share: float) -> float:
    """Equation 1's misread term, from the nearest look and its share of all misreads."""
    inlier = log_gaussian(noise, distance, noise["inlier_variance"] + variance)
    return float(noise["log_misread"] + math.log(share) + inlier)


@inline
def observe(
    noise: Any, sums: Any, distance: float, variance: float, misread: float, is_fresh: bool
) -> tuple[float, float]:
    """The E-step for one reading. Returns the chance that it is an inlier, and its precision."""
    inlier, outlier = log_likelihoods(noise, distance, variance)
    top, sensors = max(inlier, outlier, misread), noise["n_sensors"]
    inlier, outlier = math.exp(inlier - top), math.exp(outlier - top)
    total = inlier + outlier + math.exp(misread - top)
    inlier, outlier = inlier / total, outlier / total
    pull = outlier * (2 + sensors) / (2 + distance / noise["outlier_variance"])
    sums["steps"] += 1
    sums["outliers"] += outlier
    sums["misreads"] += max(1 - inlier - outlier, 0.0)
    if is_fresh:  # A mere repeat of the last reading tells nothing of the variances.
        known = noise["inlier_variance"] / (noise["inlier_variance"] + variance)
        sums["inlier_weight"] += inlier * known
        sums["inlier_squares"] += inlier * known * known * distance / sensors
        sums["outlier_weight"] += pull
        sums["outlier_squares"] += pull * distance / sensors
    return inlier, inlier / noise["inlier_variance"] + pull / noise["outlier_variance"]

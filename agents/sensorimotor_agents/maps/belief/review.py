"""What BeliefMap does with its kept steps: when it looks at them, and what it then searches for."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.belief import priors, proposals, search
from sensorimotor_agents.maps.belief.emission import changed, estimate_noise, is_distinct, new_noise
from sensorimotor_agents.maps.belief.estimation import Fit
from sensorimotor_agents.maps.belief.model import Model
from sensorimotor_agents.maps.belief.motion import OTHER, fit_motion
from sensorimotor_agents.maps.graph.links import link_shares, live_links, pair_keys
from sensorimotor_agents.maps.graph.nodes import Graph, live_slots
from sensorimotor_agents.maps.regression import distinct
from sensorimotor_agents.maps.sensors import Data
from sensorimotor_gym.arrays import Array


class Doubts(NamedTuple):
    """What the latest steps have put in doubt."""

    sensors: bool
    shifts: bool
    looks: bool
    clones: bool


@dataclass
class Schedule:
    """Where a map stands between its reviews."""

    steps: int = 0  # that it has been given
    check: int = priors.UNITS[0]  # the step at which it next looks whether it is lost
    review: int = priors.UNITS[0]
    failures: int = 0  # searches in a row that have found nothing
    rests: int = 0  # reviews that are to go without a search
    is_splitting: bool = False  # whether it has clones, and its searches for more are paying
    log_likelihood: float = -math.inf  # the mean before the last review, in the readings' units

    def plan(self, kept: int, room: int) -> None:
        """Sets the next review and the next check, given the steps kept and the room for more."""
        power = 10 ** int(math.log10(max(self.steps, priors.YOUNG)))
        later = [*priors.UNITS, *priors.SHIFTS, *(int(power * n) for n in priors.REVIEWS)]
        self.review = min(next(n for n in later if n > self.steps), self.steps + room)
        self.check = min(self.review, self.steps + max(kept, priors.YOUNG) // priors.CHECKS)


def is_lost(model: Model) -> bool:
    """Says whether most readings have been outliers, as under a wrong scale."""
    sums = model.statistics[0]
    return bool(sums["outliers"] > priors.MOSTLY * sums["steps"])


def diagnose(
    graph: Graph, model: Model, schedule: Schedule, log_unit: float
) -> tuple[Model, Doubts]:
    """Returns the model with its noise estimated anew, and what the latest steps put in doubt."""
    sums, noise = model.statistics[0], model.noise
    mean = sums["log_likelihood"] / max(sums["steps"], 1) + log_unit
    setback = (schedule.log_likelihood - mean) / math.sqrt(len(graph.gains))
    if is_lost(model) and sums["outlier_squares"] > 0:  # Then they are the noise.
        noise = new_noise(noise["n_sensors"][0], sums["outlier_squares"] / sums["outlier_weight"])
    elif schedule.steps > priors.SHIFTS[0]:
        least = min(priors.LEAST_DEVIATION**2, noise["inlier_variance"][0])
        noise = estimate_noise(noise, model.statistics, least)
    steps, nodes, (shifts, _, drift) = schedule.steps, graph.tally["nodes"][0], model.motion
    is_young, is_stuck = steps < priors.YOUNG, sums["stays"] > priors.MOSTLY * sums["steps"]
    # Exact returns vouch for places that have been seen only once, and exact shifts for some.
    is_exact = (
        len(shifts) and drift <= priors.RARE and sums["births"] < priors.MOSTLY * sums["steps"]
    )
    is_exact = is_exact or sums["returns"] > priors.MISS * sums["steps"]
    is_crowded = 3 * nodes > steps > priors.YOUNG / 2 and not is_exact
    is_unfit = is_lost(model) or is_stuck or is_crowded or nodes < 2 or not is_distinct(noise, 1)
    has_changed = steps <= priors.SHIFTS[0] or (setback > priors.SETBACK and not is_young)
    is_jumpy = steps > priors.SHIFTS[0] and sums["jumps"] > priors.LIKELY * sums["steps"]
    grows = sums["births"] > max(priors.GROWTH * sums["steps"], priors.FEW_BIRTHS)
    doubts = Doubts(
        sensors=bool((grows and not is_young) or not graph.gains.all()),
        shifts=steps in priors.SHIFTS or (is_young and is_jumpy and not is_unfit),
        looks=bool(has_changed or (is_unfit and not schedule.rests)),
        clones=not schedule.rests and _has_forks(graph),
    )
    schedule.is_splitting = doubts.clones and not schedule.failures and any(graph.nodes["value"])
    schedule.log_likelihood, schedule.rests = mean, max(schedule.rests - 1, 0)
    return model._replace(noise=noise, statistics=np.zeros_like(model.statistics)), doubts


def _has_forks(graph: Graph) -> bool:
    """Says whether an action has had several outcomes at a node, or odd readings gather at one."""
    sources, links = live_links(graph)
    pairs = np.sort(pair_keys(sources, links["action"])[links["uses"] >= priors.FORK_COUNT])
    visits = np.bincount(links["target"], links["uses"], len(graph.nodes)) + 1
    odd = np.maximum(visits - 2 - graph.nodes["wins"], 0)
    expected = 2 * visits * odd.sum() / visits.sum() + 1
    return bool(
        (pairs[1:] == pairs[:-1]).any() or (odd > expected + priors.PATIENCE * expected**0.5).any()
    )


def _slots(data: Data, graph: Graph, model: Model) -> Array:
    return proposals.retrace(data, graph, model).path


def _present_fit(data: Data, graph: Graph, model: Model) -> tuple[Fit, Array]:
    """Returns a map as a fit to the steps, over their sensors, and each one's slot."""
    steps, used = _slots(data, graph, model), np.isfinite(data.gauges)
    slots, path = distinct(steps)
    labels = np.where(graph.nodes["value"][slots] > 0, graph.nodes["value"][slots], -slots)
    _, firsts, look_of = np.unique(labels, return_index=True, return_inverse=True)
    variance, slots = model.noise["inlier_variance"][0], slots[firsts]
    gains = np.where(graph.gains > 0, graph.gains, 1 / data.gauges) * used
    variances = np.minimum(graph.nodes["variance"][slots], variance / priors.CONCENTRATION)
    noise = changed(model.noise, n_sensors=used.sum())
    looks = proposals.new_looks(data, graph.vectors[slots], variances, gains, noise)
    return Fit(path, look_of, looks, model.motion), steps


def better_fit(
    data: Data,
    graph: Graph,
    model: Model,
    schedule: Schedule,
    doubts: Doubts,
    spacing: float | None,
) -> tuple[Fit, Array] | None:
    """Returns a fit to replace a map, in map units, and each step's old slot. Or else None."""
    used, limit = np.isfinite(data.gauges), int(graph.tally["max_nodes"][0])
    looks = doubts.looks or bool(spacing) or (used != (graph.gains > 0)).any()
    found = None
    if spacing:  # A cluster's mean trails the path through it, so it is longer than its radius.
        found = proposals.cluster(data, used * priors.TRAILING / spacing, limit, 1)
        return found and (
            proposals.in_map_units(
                data, found, (priors.TRAILING * priors.MOSTLY / priors.REACH) ** 2
            ),
            _slots(data, graph, model),
        )
    # So few steps give every map much the same score, but exact shifts speak for themselves.
    if doubts.shifts:
        found = proposals.reckon_from_steps(data, limit, priors.SLACK)
        found = found and proposals.in_map_units(data, search.refine(data, found, passes=1), 1)
    if not (found and len(found.motion.shifts)) and schedule.steps <= priors.SHIFTS[0]:
        found = proposals.cluster(data, 1 / data.gauges / priors.LIKELY, limit, 1)
        found = found and proposals.in_map_units(data, search.refine(data, found, passes=1))
    if found and (len(found.motion.shifts) or schedule.steps <= priors.SHIFTS[0]):
        noise = new_noise(used.sum(), min(found.looks.noise["inlier_variance"][0], priors.SLACK))
        return found._replace(looks=found.looks._replace(noise=noise)), _slots(data, graph, model)
    if not (looks or doubts.clones):
        return None
    fit, slots = _present_fit(data, graph, model)
    first = search.refine(data, fit, passes=1)
    if first.score == -math.inf:
        return None
    best = found = max(first, search.refine(data, first.merged(), passes=2), key=search.score_of)
    if looks:
        found = search.search_looks(data, best, limit)
    is_new = found is not best or (used != (graph.gains > 0)).any()
    best = search.search_states(data, proposals.in_map_units(data, found), graph.tally)
    has_gained = is_new or best.score > first.score + search.margin(data) / priors.PATIENCE
    schedule.failures = 0 if has_gained or schedule.steps <= priors.YOUNG else schedule.failures + 1
    schedule.rests = min(max(schedule.failures - 1, 0), priors.MOST_RESTS)
    if not is_new and best.score < first.score + priors.MARGIN:
        return None
    return proposals.in_map_units(data, best), slots


def updated(graph: Graph, model: Model, refits_motion: bool) -> Model:
    """Returns the model with what follows from the graph's nodes and links estimated anew."""
    slots, (sources, links) = live_slots(graph), live_links(graph)
    shares, uses, moves = link_shares(sources, links), links["uses"], sources != links["target"]
    extent = np.square(np.ptp(graph.vectors[slots], axis=0) * graph.gains).mean()
    misses, moving = (float((uses * x).sum() / max(uses.sum(), 1)) for x in (shares <= 0.5, moves))
    bounds = (
        priors.FARTHEST_BIRTH**2 * max(extent, 1),
        max(misses, priors.MISS),
        priors.LIKELY * moving,
    )
    starts = slots[np.argsort(-graph.nodes["starts"][slots], kind="stable")[: priors.START_NODES]]
    model = model._replace(bounds=np.array([bounds], model.bounds.dtype), start_slots=starts)
    if not refits_motion:
        return model
    ends = np.stack([sources, links["target"]])
    sure = (shares > priors.LIKELY) & (graph.nodes["wins"][ends] > 0.5).all(axis=0)
    sure = np.flatnonzero(sure)[:: len(sure) // priors.SAMPLE + 1]
    doubt = float(graph.nodes["variance"][ends[:, sure]].sum()) / max(2 * len(sure), 1)
    origins, targets = graph.vectors[ends[:, sure]]
    motion = fit_motion(origins, targets, links["action"][sure], graph.gains, doubt)
    motion.outcomes[OTHER] += misses * bool(len(motion.shifts))  # Slips are among the other links.
    return model._replace(motion=motion._replace(outcomes=motion.outcomes / motion.outcomes.sum()))

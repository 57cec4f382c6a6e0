"""Answers a review's doubts: turns a map into a fit, and looks for a better one."""

import math

import numpy as np

from sensorimotor_agents.maps.belief import priors, proposals, search
from sensorimotor_agents.maps.belief.emission import changed, new_noise
from sensorimotor_agents.maps.belief.estimation import Fit
from sensorimotor_agents.maps.belief.model import Model
from sensorimotor_agents.maps.belief.review import Doubts, Schedule
from sensorimotor_agents.maps.graph.nodes import Graph
from sensorimotor_agents.maps.regression import distinct
from sensorimotor_agents.maps.sensors import Data
from sensorimotor_gym.arrays import Array


def _slots(data: Data, graph: Graph, model: Model) -> Array:
    return proposals.retrace(data, graph, model).path


def present_fit(data: Data, graph: Graph, model: Model) -> tuple[Fit, Array]:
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
    has_other_sensors, found = (used != (graph.gains > 0)).any(), None
    looks = doubts.looks or has_other_sensors
    if spacing:  # A cluster's mean trails the path through it, so it is longer than its radius.
        found = proposals.cluster(data, used * priors.TRAILING / spacing, limit, 1)
        square = (priors.TRAILING * priors.HARD_CORE / priors.REACH) ** 2
        return found and (proposals.in_map_units(data, found, square), _slots(data, graph, model))
    # So few steps give every map much the same score, but exact shifts speak for themselves.
    if doubts.shifts:
        found = proposals.reckon_from_steps(data, limit, priors.SLACK)
        found = found and proposals.in_map_units(data, search.refine(data, found, passes=1), 1)
    if not (found and len(found.motion.shifts)) and schedule.steps <= priors.SHIFTS[0]:
        found = proposals.cluster(data, 1 / data.gauges / priors.FIRST_RADIUS, limit, 1)
        found = found and proposals.in_map_units(data, search.refine(data, found, passes=1))
    if found and (len(found.motion.shifts) or schedule.steps <= priors.SHIFTS[0]):
        noise = new_noise(used.sum(), min(found.looks.noise["inlier_variance"][0], priors.SLACK))
        return found._replace(looks=found.looks._replace(noise=noise)), _slots(data, graph, model)
    if not (looks or doubts.clones):
        return None
    fit, slots = present_fit(data, graph, model)
    first = search.refine(data, fit, passes=1)
    if first.score == -math.inf:
        return None
    best = found = max(first, search.refine(data, first.merged(), passes=2), key=search.score_of)
    if looks:
        found = search.search_looks(data, best, limit)
    is_new = found is not best or has_other_sensors
    best = search.search_states(data, proposals.in_map_units(data, found), graph.tally)
    has_gained = is_new or best.score > first.score + search.margin(data) / priors.PATIENCE
    schedule.failures = 0 if has_gained or schedule.steps <= priors.YOUNG else schedule.failures + 1
    schedule.rests = min(max(schedule.failures - 1, 0), priors.MOST_RESTS)
    if not is_new and best.score < first.score + priors.MARGIN:
        return None
    return proposals.in_map_units(data, best), slots

"""Writes a fit into a map's graph, and prunes a graph that needs no more than that."""

import numpy as np

from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.emission import is_distinct
from sensorimotor_agents.maps.belief.estimation import Fit
from sensorimotor_agents.maps.belief.learning import stray_chance
from sensorimotor_agents.maps.belief.model import Model, derived
from sensorimotor_agents.maps.belief.motion import fitting_shifts
from sensorimotor_agents.maps.belief.transitions import count_links, estimate_transitions
from sensorimotor_agents.maps.graph.links import live_links
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_agents.maps.graph.rewriting import rebuilt, without
from sensorimotor_agents.maps.renumbering import by_majority
from sensorimotor_agents.maps.sensors import Data
from sensorimotor_gym.arrays import Array


def install(
    graph: Graph, model: Model, data: Data, fit: Fit, old_slots: Array, inherits: bool
) -> tuple[Graph, Model, Array]:
    """Returns the graph and the model of a fit, and each step's new slot.

    If it `inherits`, a state keeps the id of the node that it takes over from, and what was learned
    from steps that are no longer kept stays.
    """
    path, look_of, looks, motion, *_ = fit.compact()
    states, visits = len(look_of), np.bincount(path)
    counts = count_links(path, data.actions, states, data.n_actions)
    pairs, targets, chances, tries, *_ = estimate_transitions(counts, states, data.n_actions, 0)
    uses = chances * tries[pairs] / np.bincount(pairs, chances)[pairs]
    kept = (pairs < states * data.n_actions) & (uses > 0)
    links = [x[kept] for x in (*np.divmod(pairs, data.n_actions), targets, uses)]
    graph.gains[:] = graph.index.frame[1] = looks.gains
    remembers = inherits and graph.tally["steps"][0] > len(path)
    graph, slots = rebuilt(graph, looks.means[look_of], links, old_slots, path, inherits, remembers)
    graph.tally["steps"] = max(graph.tally["steps"][0] * remembers, len(path))

    # A state that one reading bears out, and no shift leads to, may stand on an outlier.
    nodes, (sources, actions, targets, _) = graph.nodes, links
    ends = looks.means[look_of[sources]], looks.means[look_of[targets]]
    shifted = targets[fitting_shifts(motion.shifts, *ends, actions, looks.gains, priors.SLACK)[0]]
    stray = stray_chance(looks.noise, motion.outcomes) * ~np.isin(np.arange(states), shifted)
    nodes["value"][slots] = 0
    nodes["value"][slots] = (nodes["value"].max() + 1 + look_of) * (
        np.bincount(look_of)[look_of] > 1
    )
    vague = (stray > 0.5) * (visits == 1) * priors.REACH**2 / looks.noise["n_sensors"]
    nodes["variance"][slots] = np.maximum(looks.variances[look_of], vague)
    inliers = looks.noise["inlier_variance"] / looks.variances[look_of] - priors.CONCENTRATION
    nodes["wins"][slots] = np.clip(inliers, stray, visits) - stray
    nodes["starts"][slots] = np.bincount(path[data.actions < 0], minlength=states)
    before = model.album.copy()
    model = derived(graph, looks.noise, motion, model.bounds, slots[:0], *model[4:6])
    if before.size:  # A picture is taken over from the old node, and soon gives way to new ones.
        new, old = np.transpose(list(by_majority(slots[path], old_slots).items()))
        model.album[new], model.album[new, -1] = before[old], before[old, -1].clip(max=1)
    return graph, model, slots[path]


def prune(graph: Graph, noise: Array) -> Graph:
    """Drops the links that have proved false, and the nodes that no reading or link bears out."""
    (sources, links), nodes = live_links(graph), graph.nodes
    alive, busiest = links["uses"] > priors.RARE, np.zeros(len(nodes))
    entered = np.bincount(links["target"][alive & (links["target"] != sources)], None, len(nodes))
    np.maximum.at(busiest, links["target"], nodes["wins"][sources])
    is_ghost = (nodes["wins"] < 0.5) & (busiest > priors.GHOST_VISITS)
    is_cut_off = (entered == 0) & (nodes["wins"] < np.where(nodes["starts"] > 0, 0.5, 2))
    gone = (nodes["id"] != NONE) & (is_ghost | is_cut_off)
    is_whole = gone.sum() == graph.tally["nodes"][0] or (alive.all() and not gone.any())
    is_whole |= not is_distinct(noise, 1)  # A rare link may then be all that joins two parts.
    return graph if is_whole else without(graph, gone, sources[alive], links[alive])

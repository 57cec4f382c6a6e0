"""What a map expects to see next."""

from typing import TYPE_CHECKING

import numpy as np

from sensorimotor_agents.maps.graph.links import link_shares, live_links, pair_keys
from sensorimotor_agents.maps.graph.nodes import Graph, live_slots
from sensorimotor_gym.arrays import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def expected_observations(graph: Graph, belief: "csr_array", actions: Array | None) -> Array:
    """Returns the mean prototype after each step's action or, with no actions, at each step."""
    chances = belief.tocoo()
    slots = live_slots(graph)[chances.col]
    if actions is None:
        expected = graph.vectors[slots]
    else:
        expected = expected_prototypes(graph, slots, actions[chances.row])
    forecasts = np.zeros((belief.shape[0], expected.shape[1]))
    np.add.at(forecasts, chances.row, chances.data[:, None] * expected)
    return forecasts


def expected_prototypes(graph: Graph, slots: Array, actions: Array) -> Array:
    """Returns the mean prototype that each action leads to from each slot; its own if untried."""
    prototypes = graph.vectors[:, : len(graph.gains)]
    sources, links = live_links(graph)
    if not len(links):
        return prototypes[slots]
    pairs, pair_of_link = np.unique(pair_keys(sources, links["action"]), return_inverse=True)
    means = np.zeros((len(pairs), prototypes.shape[1]))
    shares = link_shares(sources, links)[:, None]
    np.add.at(means, pair_of_link, shares * prototypes[links["target"]])
    wanted = pair_keys(slots, actions)
    found = np.searchsorted(pairs, wanted).clip(max=len(pairs) - 1)
    return np.where((pairs[found] == wanted)[:, None], means[found], prototypes[slots])

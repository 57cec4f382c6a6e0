"""What a map expects to see next."""

from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from sensorimotor_agents.maps.graph.links import link_shares, live_links, pair_keys
from sensorimotor_agents.maps.graph.nodes import Graph, live_slots
from sensorimotor_gym.arrays import Array


def expected_observations(
    graph: Graph, prototypes: Array, belief: csr_array, actions: Array | None
) -> Array:
    """Returns the mean prototype after each step's action or, with no actions, at each step.

    `prototypes` has a row for each slot. An action with no link is expected to stay.
    """
    chances, (sources, links) = belief.tocoo(), live_links(graph)
    rows, size = live_slots(graph)[chances.col], len(graph.nodes)
    outcomes: list[Any] = [
        np.arange(size),
        np.arange(size),
        np.ones(size),
    ]  # First a row for each stay.
    if actions is not None and len(links):
        pairs, pair_of_link = np.unique(pair_keys(sources, links["action"]), return_inverse=True)
        wanted = pair_keys(rows, actions[chances.row])
        found = np.searchsorted(pairs, wanted).clip(max=len(pairs) - 1)
        rows = np.where(pairs[found] == wanted, size + found, rows)
        moves = size + pair_of_link, links["target"], link_shares(sources, links)
        outcomes = [np.append(*both) for both in zip(outcomes, moves, strict=True)]
    onward = csr_array((outcomes[2], (outcomes[0], outcomes[1])))
    taken = csr_array((chances.data, (chances.row, rows)), (belief.shape[0], onward.shape[0]))
    return np.asarray(taken @ onward @ prototypes)

"""Splits places that look alike but whose futures differ."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief.automaton import MAX_SPLIT_ACTIONS, UNKNOWN, infer_states
from sensorimotor_agents.maps.belief.learning import LEAST_DOUBT, MEMORY
from sensorimotor_agents.maps.belief.model import JUMP, MIN_SLIP, REACH, STAY, Model
from sensorimotor_agents.maps.belief.symbols import find_symbols
from sensorimotor_agents.maps.graph.capacity import with_nodes, with_room
from sensorimotor_agents.maps.graph.links import add_link
from sensorimotor_agents.maps.graph.nodes import Graph
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import kernel


class Split(NamedTuple):
    """The places behind a stream.

    Attributes:
        places: The place of each step, or UNKNOWN.
        prototypes: What each place looks like.
        whole: Whether the stream was accounted for, so that there is no more to split.
    """

    places: Array
    prototypes: Array
    whole: bool


def find_split(observations: Array, arrivals: Array, gains: Array, limit: int) -> Split | None:
    """Returns the places of a deterministic world with look-alikes, or None if none are found."""
    found = find_symbols(observations, gains, REACH) if arrivals.max() < MAX_SPLIT_ACTIONS else None
    if found is None:
        return None
    symbols, examples = found
    places = infer_states(symbols, arrivals)
    unknown = places == UNKNOWN
    count = places.max() + 1
    if unknown.mean() > 0.5 or not len(examples) < count <= min(
        limit - len(examples), len(places) / 20
    ):
        return None
    if unknown.mean() > 0.01:
        # What is not told apart yet gets one node for each look, so that it can still be tracked.
        places[unknown] = count + np.unique(symbols[unknown], return_inverse=True)[1]
    known = places != UNKNOWN
    sums = np.zeros((places.max() + 1, observations.shape[1]))
    np.add.at(sums, places[known], observations[known])
    return Split(places, sums / np.bincount(places[known])[:, None], unknown.mean() < 0.001)


def build(graph: Graph, model: Model, split: Split, arrivals: Array) -> Graph:
    """Fills an empty graph with the places, and links them as the stream did."""
    graph, slots = with_nodes(graph, split.prototypes)
    places, numbers = split.places, model.numbers
    known = places != UNKNOWN
    graph.nodes["wins"][slots] = np.bincount(places[known])
    graph.nodes["variance"][slots] = numbers["tight"] * LEAST_DOUBT
    starts = np.bincount(places[known & (arrivals == START)], minlength=len(slots))
    graph.nodes["starts"][slots] = starts

    linked = known[:-1] & known[1:] & (arrivals[1:] != START)
    pairs = (places[:-1] * MAX_SPLIT_ACTIONS + arrivals[1:])[linked]
    keys, uses = np.unique(pairs * len(slots) + places[1:][linked], return_counts=True)
    tries = np.bincount(pairs)[keys // len(slots)]
    sources, actions = np.divmod(keys // len(slots), MAX_SPLIT_ACTIONS)
    links = np.column_stack([slots[sources], slots[keys % len(slots)], actions])
    graph = with_room(graph, links=len(links) + 8)
    _add_links(graph, links, uses * np.minimum(1, MEMORY / tries))

    # A reading no longer says where an untried action leads.
    model.sightings[:] = 0
    model.outcomes[[STAY, JUMP]] = (0.2, 0.8)
    numbers[["look_alikes", "slip", "starts"]] = True, MIN_SLIP, starts.sum()
    return graph


@kernel
def _add_links(graph: Graph, links: Array, uses: Array) -> None:
    for n in range(len(links)):
        graph.links[add_link(graph, links[n, 0], links[n, 1], links[n, 2])]["uses"] = uses[n]

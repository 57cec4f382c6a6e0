"""The Temporospatial Merge Grow When Required network.

Equation numbers are those of Ezenkwu and Starkey, "Unsupervised Temporospatial Neural Architecture
for Sensorimotor Map Learning". A node's vector is its weight w followed by its context c.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.graph.index import VACANT, nearest
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, add_node, pull, squared_distance
from sensorimotor_agents.maps.growing.base import GrowingMap, Place, find_winner, last_winner
from sensorimotor_agents.maps.growing.transitions import leads_to_neighbor, record_step
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_choice, check_integer, check_number, check_positive
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.settings import guard_settings

SETTINGS = np.dtype(
    [
        ("recency", "f8"),
        ("activity_threshold", "f8"),
        ("kernel_width", "f8"),
        ("winner_rate", "f8"),
        ("neighbor_rate", "f8"),
        ("neighborhood_radius", "f8"),
        ("max_age", "i8"),
        ("prune_by_evidence", "i8"),
    ]
)


def distance_weights(observation_weight: float) -> Array:
    """Equation 3: the weights of the squared distances to a node's weight and to its context."""
    return np.array([observation_weight, 1 - observation_weight])


@inline
def merge_context(vector: Array, recency: float, global_context: Array) -> None:
    """Equation 4: sets the global context from the winner's weight and context."""
    sensors = len(global_context)
    for axis in range(sensors):
        global_context[axis] = recency * vector[axis] + (1 - recency) * vector[sensors + axis]


@inline
def similarity(distance_squared: float, kernel_width: float) -> float:
    """Equation 5: the Gaussian similarity of an observation and a weight."""
    return math.exp(-distance_squared / (2 * kernel_width**2))


@inline
def neighborhood(distance_squared: float, kernel_width: float, radius: float) -> float:
    """Equation 10: the similarity, cut off at a radius."""
    return similarity(distance_squared, kernel_width) if distance_squared < radius**2 else 0.0


@inline
def adapt(graph: Graph, settings: Any, winner: int) -> None:
    """Equations 6 to 9: moves the winner, and the nodes it links to, towards the query."""
    pull(graph, winner, graph.query, settings["winner_rate"])
    link = graph.nodes[winner]["first_link"] if settings["neighbor_rate"] else NONE
    while link != NONE:
        neighbor = graph.links[link]["target"]
        distance_squared = squared_distance(graph, neighbor, graph.query)
        share = neighborhood(
            distance_squared, settings["kernel_width"], settings["neighborhood_radius"]
        )
        if share and leads_to_neighbor(graph, winner, link):
            pull(graph, neighbor, graph.query, share * settings["neighbor_rate"])
        link = graph.links[link]["next"]


class TMGWRRule(NamedTuple):
    """One record of SETTINGS, under a type that selects this algorithm."""

    settings: Array


@find_winner.register(TMGWRRule)
def _step(
    rule: TMGWRRule,
    graph: Graph,
    place: Place,
    observation: Array,
    previous_action: int,
    learn: bool,
) -> int:
    """Algorithm 1 or, without `learn`, its choice of winners alone."""
    settings = rule.settings[0]
    query = graph.query
    sensors = len(observation)
    fresh = previous_action == START or place.cursor[0]["id"] == NONE
    for axis in range(sensors):
        query[axis] = observation[axis]
        query[sensors + axis] = query[axis] if fresh else place.memory[axis]
    winner, _ = nearest(graph.index, query, False)
    if learn:
        added = NONE
        if winner == VACANT or settings["activity_threshold"] > similarity(
            squared_distance(graph, winner, query), settings["kernel_width"]
        ):
            added = add_node(graph, query)
        if added == NONE:
            adapt(graph, settings, winner)
        else:
            winner = added
        pruning = settings["max_age"], settings["prune_by_evidence"] != 0
        record_step(
            graph, last_winner(graph, place, previous_action), winner, previous_action, *pruning
        )
    merge_context(graph.vectors[winner], settings["recency"], place.memory)
    return winner


@guard_settings()
@dataclass(kw_only=True, eq=False)
class TMGWR(GrowingMap):
    """A map that grows where no node is like the observation, and links successive winners.

    `TMGWR.table_i()` gives the paper's printed settings. It makes no random choice.

    Args:
        observation_weight: α, the weight of the observation against the context in equation 3.
        recency: β, the weight of the last winner against its own context in equation 4.
        activity_threshold: θ. A node is added where the similarity is below it.
        kernel_width: ω, the width of the similarity, in units.
        winner_rate: ε_b, how far the winner moves.
        neighbor_rate: ε_n, how far the nodes that it links to move.
        neighborhood_radius: φ, the distance from the observation beyond which they stay put.
        max_age: T_max. A link goes once its rivals have been renewed more often than this in a row.
        prune_by_evidence: Whether a link ages only when its own action leads elsewhere, and a node
            goes once no link leads to it. The paper's rule, False, prunes true links that are
            rarely taken and keeps every node that noise has made.
    """

    observation_weight: float = 0.98
    recency: float = 0.8
    activity_threshold: float = 0.55
    kernel_width: float = 0.5**0.5
    winner_rate: float = 0.05
    neighbor_rate: float = 0.0
    neighborhood_radius: float = 0.6
    max_age: int = 5
    prune_by_evidence: bool = True

    TABLE_I: ClassVar[dict[str, Any]] = {
        "observation_weight": 0.9501,
        "recency": 0.8,
        "activity_threshold": 0.4135,
        "kernel_width": 1.0,
        "winner_rate": 0.55194,
        "neighbor_rate": 0.8999,
        "neighborhood_radius": 0.6002,
        "max_age": 17,
        "prune_by_evidence": False,
    }
    _rule_type = TMGWRRule
    _record_type = SETTINGS

    def _check_settings(self) -> None:
        shares = "observation_weight", "recency", "activity_threshold", "winner_rate"
        for name in (*shares, "neighbor_rate"):
            check_number(name, getattr(self, name), 0, 1)
        check_positive("kernel_width", self.kernel_width)
        check_number("neighborhood_radius", self.neighborhood_radius)
        check_integer("max_age", self.max_age, 0, 2**53)
        check_choice("prune_by_evidence", self.prune_by_evidence, [True, False])

    def _emphasis(self) -> Array:
        return distance_weights(self.observation_weight)

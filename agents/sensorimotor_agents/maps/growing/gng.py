"""Growing Neural Gas, and its Equilibrium variant.

Fritzke, "A Growing Neural Gas Network Learns Topologies"; the variant is as Ontiveros and
Sutherland describe it. A node's value is its accumulated error.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sensorimotor_agents.core.limits import refuse
from sensorimotor_agents.maps.graph.index import VACANT, nearest
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, pull, squared_distance
from sensorimotor_agents.maps.growing.base import GrowingMap, Place, find_winner
from sensorimotor_agents.maps.growing.nearness import renew_edges, seed_node, split_edge
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_choice, check_integer, check_number
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.settings import guard_settings

SPLIT_FACTOR, ERROR_DECAY = 0.5, 0.995
SETTINGS = np.dtype(
    [
        ("winner_rate", "f8"),
        ("neighbor_rate", "f8"),
        ("insertion_interval", "i8"),
        ("split_factor", "f8"),
        ("error_decay", "f8"),
        ("max_age", "i8"),
        ("error_threshold", "f8"),
        ("quick_start", "i8"),
        ("mean_error", "f8"),
        # Rather than decay every error at each step, new errors are inflated by one plus this.
        ("inflation", "f8"),
    ]
)


@inline
def update(graph: Graph, settings: Any, observation: Array, winner: int, second: int) -> int:
    """Learns an observation, given the two nodes nearest to it. Returns the slot of its node."""
    graph.tally[0]["steps"] += 1
    if second == VACANT:
        return seed_node(graph, winner, observation)
    error = squared_distance(graph, winner, observation)
    graph.nodes[winner]["value"] += error * (1 + settings["inflation"])
    settings["mean_error"] += (1 - settings["error_decay"]) * (error - settings["mean_error"])

    graph.nodes[winner]["wins"] += 1
    young = settings["quick_start"] / graph.nodes[winner]["wins"]
    pull(graph, winner, observation, max(settings["winner_rate"], young))
    link = graph.nodes[winner]["first_link"] if settings["neighbor_rate"] else NONE
    while link != NONE:
        pull(graph, graph.links[link]["target"], observation, settings["neighbor_rate"])
        link = graph.links[link]["next"]
    renew_edges(graph, winner, second, settings["max_age"])

    due = graph.tally[0]["steps"] % settings["insertion_interval"] == 0
    if due and settings["mean_error"] >= settings["error_threshold"]:
        _insert(graph, settings["split_factor"])
    settings["inflation"] = (1 + settings["inflation"]) / settings["error_decay"] - 1
    if settings["inflation"] > 1e50:
        for slot in range(len(graph.nodes)):
            graph.nodes[slot]["value"] /= 1 + settings["inflation"]
        settings["inflation"] = 0
    return winner


@inline
def _insert(graph: Graph, split_factor: float) -> None:
    """Adds a node midway between the node with most error and its neighbour with most."""
    nodes, tally = graph.nodes, graph.tally[0]
    if tally["nodes"] >= tally["max_nodes"]:
        refuse(tally)
        return
    worst, most = NONE, -1.0
    for slot in range(len(nodes)):
        if nodes[slot]["value"] > most and nodes[slot]["id"] != NONE:
            worst, most = slot, nodes[slot]["value"]
    partner, most = NONE, -1.0
    link = NONE if worst == NONE else nodes[worst]["first_link"]
    while link != NONE:
        neighbor, link = graph.links[link]["target"], graph.links[link]["next"]
        if nodes[neighbor]["value"] > most:
            partner, most = neighbor, nodes[neighbor]["value"]
    if partner == NONE:  # The errors have overflowed.
        return
    added = split_edge(graph, worst, partner, graph.vectors[partner])
    nodes[worst]["value"] *= split_factor
    nodes[partner]["value"] *= split_factor
    nodes[added]["value"] = nodes[worst]["value"]


class GNGRule(NamedTuple):
    """One record of SETTINGS, under a type that selects this algorithm."""

    settings: Array


@find_winner.register(GNGRule)
def _step(
    rule: GNGRule, graph: Graph, place: Place, observation: Array, previous_action: int, learn: bool
) -> int:
    winner, second = nearest(graph.index, observation, learn)
    return update(graph, rule.settings[0], observation, winner, second) if learn else winner


@guard_settings()
@dataclass(kw_only=True, eq=False)
class GNG(GrowingMap):
    """A map that adds a node at intervals, where error has built up, and links by nearness.

    Its links run both ways and hold no action. The first two readings that differ are its first
    nodes, so it makes no random choice.

    Args:
        winner_rate: ε_b, how far the winner moves.
        neighbor_rate: ε_n, how far its neighbours move.
        insertion_interval: λ, the steps from one new node to the next.
        split_factor: δ, what multiplies the errors of the two nodes that a new one goes between.
        error_decay: ρ, what multiplies all errors at each step.
        max_age: T_max, the age beyond which an edge goes.
        error_threshold: No node is added while the mean squared distance to the winner is below
            this. At 0 the algorithm is Fritzke's.
        quick_start: Whether a young winner moves further: one over its number of wins.
    """

    winner_rate: float = 0.05
    neighbor_rate: float = 0.0
    insertion_interval: int = 10
    split_factor: float = SPLIT_FACTOR
    error_decay: float = ERROR_DECAY
    max_age: int = 50
    error_threshold: float = 0.05
    quick_start: bool = True

    has_action_links: ClassVar[bool] = False
    TABLE_I: ClassVar[dict[str, Any]] = {
        "winner_rate": 0.7923,
        "neighbor_rate": 0.1144,
        "insertion_interval": 68,
        "split_factor": 0.4832,
        "error_decay": 0.9185,
        "max_age": 21,
        "error_threshold": 0.0,
        "quick_start": False,
    }
    _rule_type = GNGRule
    _record_type = SETTINGS

    def _check_settings(self) -> None:
        for name in ("winner_rate", "neighbor_rate", "split_factor"):
            check_number(name, getattr(self, name), 0, 1)
        check_number("error_decay", self.error_decay, 0.01, 1)
        check_number("error_threshold", self.error_threshold)
        check_integer("insertion_interval", self.insertion_interval, 1, 2**53)
        check_integer("max_age", self.max_age, 0, 2**53)
        check_choice("quick_start", self.quick_start, [True, False])

"""The Time Growing Neural Gas of Butz, Reif and Herbort.

This is a reconstruction from the account in Ezenkwu and Starkey; we have not read the original.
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
from sensorimotor_gym.checks import check_choice, check_integer, check_number
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.settings import guard_settings

SETTINGS = np.dtype(
    [
        ("error_threshold", "f8"),
        ("error_weight", "f8"),
        ("winner_rate", "f8"),
        ("neighbor_rate", "f8"),
        ("max_age", "i8"),
        ("prune_by_evidence", "i8"),
    ]
)


@inline
def filter_error(error: float, distance: float, weight: float) -> float:
    """A low-pass filter of the distance to the winner."""
    return weight * distance + (1 - weight) * error


class TGNGRule(NamedTuple):
    """One record of SETTINGS, under a type that selects this algorithm."""

    settings: Array


@find_winner.register(TGNGRule)
def _step(
    rule: TGNGRule,
    graph: Graph,
    place: Place,
    observation: Array,
    previous_action: int,
    learn: bool,
) -> int:
    settings, cursor, added = rule.settings[0], place.cursor[0], NONE
    winner, _ = nearest(graph.index, observation, False)
    if not learn:
        return winner
    distance = 0.0 if winner == VACANT else math.sqrt(squared_distance(graph, winner, observation))
    before = 0.0 if previous_action == START else cursor["level"]
    cursor["level"] = filter_error(before, distance, settings["error_weight"])
    if winner == VACANT or (cursor["level"] > settings["error_threshold"] and distance > 0):
        added = add_node(graph, observation)
    if added == NONE:
        pull(graph, winner, observation, settings["winner_rate"])
        link = graph.nodes[winner]["first_link"] if settings["neighbor_rate"] else NONE
        while link != NONE:
            if leads_to_neighbor(graph, winner, link):
                pull(graph, graph.links[link]["target"], observation, settings["neighbor_rate"])
            link = graph.links[link]["next"]
    else:
        winner, cursor["level"] = added, 0
    pruning = settings["max_age"], settings["prune_by_evidence"] != 0
    record_step(
        graph, last_winner(graph, place, previous_action), winner, previous_action, *pruning
    )
    return winner


@guard_settings()
@dataclass(kw_only=True, eq=False)
class TGNG(GrowingMap):
    """A map that adds a node where its recent error is high, and links successive winners.

    It makes no random choice.

    Args:
        error_threshold: θ. A node is added where the filtered distance to the winner is above it.
        error_weight: μ, the weight of the latest distance in that filter.
        winner_rate: ε_b, how far the winner moves.
        neighbor_rate: ε_n, how far the nodes that it links to move.
        max_age: T_max, as in TMGWR.
        prune_by_evidence: As in TMGWR.
    """

    error_threshold: float = 0.6
    error_weight: float = 0.75
    winner_rate: float = 0.05
    neighbor_rate: float = 0.0
    max_age: int = 5
    prune_by_evidence: bool = True

    TABLE_I: ClassVar[dict[str, Any]] = {
        "error_threshold": 0.6001,
        "error_weight": 0.6535,
        "winner_rate": 0.8376,
        "neighbor_rate": 0.0,
        "max_age": 51,
        "prune_by_evidence": False,
    }
    _rule_type = TGNGRule
    _record_type = SETTINGS

    def _check_settings(self) -> None:
        for name in ("error_weight", "winner_rate", "neighbor_rate"):
            check_number(name, getattr(self, name), 0, 1)
        check_number("error_threshold", self.error_threshold)
        check_integer("max_age", self.max_age, 0, 2**53)
        check_choice("prune_by_evidence", self.prune_by_evidence, [True, False])

"""The Grow When Required network.

Marsland, Shapiro and Nehmzow, "A Self-Organising Network that Grows When Required". A node's value
is its habituation: one less its firing counter.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sensorimotor_agents.maps.graph.index import VACANT, nearest
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, pull, squared_distance
from sensorimotor_agents.maps.growing.base import GrowingMap, Place, find_winner
from sensorimotor_agents.maps.growing.nearness import renew_edges, seed_node, split_edge
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.settings import guard_settings

SETTINGS = np.dtype(
    [
        ("activity_threshold", "f8"),
        ("winner_rate", "f8"),
        ("neighbor_rate", "f8"),
        ("max_age", "i8"),
    ]
)

FIRING_THRESHOLD = 0.1
WINNER_HABITUATION, NEIGHBOR_HABITUATION = 0.3, 0.1


@inline
def activity(distance_squared: float) -> float:
    """How well the winner matches. The distance is not squared."""
    return math.exp(-math.sqrt(distance_squared))


@inline
def habituate(counter: float, speed: float) -> float:
    """Lowers a firing counter, from 1 towards 1 - 1 / 1.05."""
    return counter + speed * 1.05 * (1 - counter) - speed


@inline
def _fire(graph: Graph, slot: int, observation: Array, rate: float, speed: float) -> None:
    counter = 1 - graph.nodes[slot]["value"]
    if rate:
        pull(graph, slot, observation, rate * counter)
    graph.nodes[slot]["value"] = 1 - habituate(counter, speed)


class GWRRule(NamedTuple):
    """One record of SETTINGS, under a type that selects this algorithm."""

    settings: Array


@find_winner.register(GWRRule)
def _step(
    rule: GWRRule, graph: Graph, place: Place, observation: Array, previous_action: int, learn: bool
) -> int:
    settings = rule.settings[0]
    winner, second = nearest(graph.index, observation, learn)
    if not learn:
        return winner
    if second == VACANT:
        return seed_node(graph, winner, observation)
    renew_edges(graph, winner, second, settings["max_age"])
    trained = 1 - graph.nodes[winner]["value"] < FIRING_THRESHOLD
    wanted = trained and settings["activity_threshold"] > activity(
        squared_distance(graph, winner, observation)
    )
    moves = not wanted or split_edge(graph, winner, second, observation) == NONE
    _fire(graph, winner, observation, settings["winner_rate"] * moves, WINNER_HABITUATION)
    link = graph.nodes[winner]["first_link"]
    while link != NONE:
        neighbor, link = graph.links[link]["target"], graph.links[link]["next"]
        _fire(graph, neighbor, observation, settings["neighbor_rate"] * moves, NEIGHBOR_HABITUATION)
    return winner


@guard_settings()
@dataclass(kw_only=True, eq=False)
class GWR(GrowingMap):
    """A map that adds a node where a well-trained winner matches badly, and links by nearness.

    Its links run both ways and hold no action. It makes no random choice.

    Args:
        activity_threshold: θ. A node may be added where exp(-distance) is below it.
        winner_rate: ε_b, how far the winner moves, times its firing counter.
        neighbor_rate: ε_n, the same for its neighbours.
        max_age: T_max, the age beyond which an edge goes.
    """

    activity_threshold: float = 0.6
    winner_rate: float = 0.5
    neighbor_rate: float = 0.0
    max_age: int = 50

    has_action_links: ClassVar[bool] = False
    TABLE_I: ClassVar[dict[str, Any]] = {
        "activity_threshold": 0.6716,
        "winner_rate": 0.509,
        "neighbor_rate": 0.0944,
        "max_age": 25,
    }
    _rule_type = GWRRule
    _record_type = SETTINGS

    def _check_settings(self) -> None:
        for name in ("activity_threshold", "winner_rate", "neighbor_rate"):
            check_number(name, getattr(self, name), 0, 1)
        check_integer("max_age", self.max_age, 0, 2**53)

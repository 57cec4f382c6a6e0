"""Regions of sensorimotor space, as the nodes of an Equilibrium Growing Neural Gas."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.limits import take_refusal, warn_of_limit
from sensorimotor_agents.curiosity.parts import (
    LIMIT_MESSAGE,
    PART_ADVICE,
    Shape,
    find_region,
    learn_region,
    make_room,
    needs_room,
    note_error,
    region_centers,
    region_id,
    stand_in,
)
from sensorimotor_agents.maps.graph.capacity import has_room, new_graph, with_room
from sensorimotor_agents.maps.graph.index import VACANT, nearest
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, live_slots, squared_distance
from sensorimotor_agents.maps.growing.gng import ERROR_DECAY, SETTINGS, SPLIT_FACTOR, update
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.settings import guard_settings


class Gas(NamedTuple):
    """The graph, and one record of the settings."""

    graph: Graph
    settings: Array


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class GasRegions:
    """Adds a region every few steps, for as long as contexts fall far from the nearest one.

    Args:
        error_threshold: The mean squared distance to the nearest region at which growth stops.
        insertion_interval: The least number of steps between new regions.
        winner_rate: How far the nearest region moves towards a context. A young region moves
            further, one over its number of wins.
        neighbor_rate: How far its neighbours move.
        max_age: The age at which an edge between regions goes, and with its last edge a region.
        max_regions: The most regions to grow. Wanting more gives a `NodeLimitWarning`.
    """

    error_threshold: float = 0.05
    insertion_interval: int = 10
    winner_rate: float = 0.05
    neighbor_rate: float = 0.0
    max_age: int = 1000
    max_regions: int = 4096

    def __post_init__(self) -> None:
        check_number("error_threshold", self.error_threshold)
        check_integer("insertion_interval", self.insertion_interval, 1, 2**53)
        check_number("winner_rate", self.winner_rate, 0, 1)
        check_number("neighbor_rate", self.neighbor_rate, 0, 1)
        check_integer("max_age", self.max_age, 1, 2**53)
        check_integer("max_regions", self.max_regions, 2, 65_536)

    def build(self, shape: Shape) -> Gas:
        """Returns an empty gas."""
        settings = np.zeros(1, SETTINGS)
        for name in {field.name for field in fields(self)} & set(SETTINGS.names or ()):
            settings[name] = getattr(self, name)
        settings[["split_factor", "error_decay"]] = SPLIT_FACTOR, ERROR_DECAY
        settings["quick_start"] = True
        ones = np.ones(shape.context)
        return Gas(new_graph(0 * ones, ones, np.ones(1), self.max_regions), settings)


@find_region.register(Gas)
def _find(gas: Gas, context: Array) -> int:
    winner, _ = nearest(gas.graph.index, context, False)
    return NONE if winner == VACANT else winner


@stand_in.register(Gas)
def _nearest_trained(gas: Gas, context: Array, owners: Array) -> int:
    found, least = NONE, np.inf
    for slot in range(min(len(owners), len(gas.graph.nodes))):
        if owners[slot] != NONE and owners[slot] == gas.graph.nodes[slot]["id"]:
            distance = squared_distance(gas.graph, slot, context)
            if distance < least:
                found, least = slot, distance
    return found


@learn_region.register(Gas)
def _learn(gas: Gas, context: Array) -> int:
    winner, second = nearest(gas.graph.index, context, True)
    return update(gas.graph, gas.settings[0], context, winner, second)


@region_id.register(Gas)
def _id(gas: Gas, region: int) -> int:
    return int(gas.graph.nodes[region]["id"])


@region_centers.register(Gas)
def _centers(gas: Gas) -> Array:
    centers: Array = gas.graph.vectors[live_slots(gas.graph)]
    return centers


@needs_room.register(Gas)
def _needs_room(gas: Gas) -> bool:
    return not has_room(gas.graph)


@make_room.register(Gas)
def _make_room(gas: Gas) -> Gas:
    if take_refusal(gas.graph.tally):
        warn_of_limit(LIMIT_MESSAGE.format(gas.graph.tally["max_nodes"][0]))
    return gas._replace(graph=with_room(gas.graph))


@note_error.register(Gas)
def _ignore_error(gas: Gas, region: int, context: Array, error: float) -> None:
    """A gas divides by nearness alone."""

"""Curiosity that plans: it values where an action leads, as well as what it teaches at once.

These are the parts that run at each step. `replanning.py` has those that run now and then.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.moves import bins_of, move_of, sample_commands
from sensorimotor_agents.curiosity.parts import PART_ADVICE
from sensorimotor_agents.curiosity.places import (
    ENDING,
    Places,
    ending_chance,
    learn_step,
    no_places,
    place_of,
)
from sensorimotor_agents.curiosity.ranges import unscale
from sensorimotor_agents.maps.graph.capacity import has_room
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.compiling import generic, inline
from sensorimotor_gym.settings import guard_settings

_KEPT_STEPS, _KEPT_VALUES = 2**14, 2**21
_FIRST_PLAN = 30
_LEAST_INTEREST = 0.002
"""Where nothing is being learned, this leads it to what it has tried least."""

TALLY = np.dtype(
    [
        ("discount", "f8"),
        ("steps", "i8"),
        ("remap_at", "i8"),
        ("replan_at", "i8"),
        ("hope", "f8"),  # the value of where an untried move leads
        ("restart", "f8"),  # the value of the start of an episode
    ]
)


class NoPlan(NamedTuple):
    """What an agent that looks one step ahead has. `Plan` says what the attribute is."""

    softness: float = 0.0


class Plan(NamedTuple):
    """A map, the value of each of its places, and a ring of the latest steps to map anew.

    Attributes:
        tally: One record.
        places: The map.
        values: The discounted interest that can be gathered from each node on.
        bins: How many bins each motor is cut into. A move is one bin of each.
        commands: A few commands of each move.
        before: For each step, the reading before it.
        moves: Its move, or ENDING.
        after: The reading after it.
        reading: Scratch: the present reading.
        outlook: Scratch: each move's tries at the present place, and the value of where it leads.
        softness: Among equal ways, chance goes with interest to the power of one over this.
    """

    tally: Array
    places: Places
    values: Array
    bins: Array
    commands: Array
    before: Array
    moves: Array
    after: Array
    reading: Array
    outlook: Array
    softness: float = 0.7


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class MapPlanner:
    """Maps where a curious agent's actions lead, and plans on the map with interest as the reward.

    Args:
        discount: The weight of interest one step later.
        max_places: The most nodes of the map. It makes do with coarser places if it has to.
    """

    discount: float = 0.95
    max_places: int = 2048

    def __post_init__(self) -> None:
        check_number("discount", self.discount, 0, 0.999)
        check_integer("max_places", self.max_places, 2, 65_536)

    def build(self, sensors: int, levels: Array) -> Plan:
        """Returns a plan with no steps, for motors that have these levels."""
        bins, size = bins_of(levels), min(_KEPT_STEPS, _KEPT_VALUES // sensors)
        return Plan(
            tally=np.array([(self.discount, 0, _FIRST_PLAN, _FIRST_PLAN, 0, 0)], TALLY),
            places=no_places(sensors, 2),
            values=np.zeros(self.max_places),
            bins=bins,
            commands=sample_commands(bins, levels),
            before=np.zeros((size, sensors)),
            moves=np.zeros(size, np.int64),
            after=np.zeros((size, sensors)),
            reading=np.zeros(sensors),
            outlook=np.zeros((2, bins.prod())),
        )


@inline
def payoff(interest: Any, tries: Any) -> Any:
    """What a move is worth at once. It falls with the tries, so that equals take turns."""
    return (np.maximum(interest, 0) + _LEAST_INTEREST) / np.sqrt(np.sqrt(1 + tries))


@generic
def is_due(plan: Any) -> bool:
    """Says whether Python must bring the plan up to date before the next step."""
    return False


@generic
def depart(plan: Any, ranges: Array, context: Array) -> None:
    """Takes note of the reading before a step."""


@generic
def arrive(
    plan: Any, ranges: Array, actual: Array, levels: Array, command: Array, begin: bool
) -> int:
    """Adds the step to the map, and returns the place that it led to, or NONE."""
    return NONE


@generic
def appeal(plan: Any, place: int, interest: float) -> float:
    """Returns what another policy should be paid for a step of that interest to that place."""
    return interest


@generic
def look_ahead(plan: Any, ranges: Array, context: Array) -> int:
    """Prepares `worth` for the choices in a context, and returns its place, or NONE."""
    return NONE


@generic
def worth(plan: Any, levels: Array, command: Array, interest: float) -> float:
    """Returns the value of a command that has that interest."""
    return interest


@generic
def revalue(plan: Any, place: int, value: float) -> None:
    """Takes note of what the best choice at a place has been found to be worth."""


@is_due.register(Plan)
def _is_due(plan: Plan) -> bool:
    tally = plan.tally[0]
    return bool(tally["steps"] >= tally["replan_at"] or not has_room(plan.places.graph))


@depart.register(Plan)
def _depart(plan: Plan, ranges: Array, context: Array) -> None:
    unscale(ranges, context, plan.before[plan.tally[0]["steps"] % len(plan.moves)])


@arrive.register(Plan)
def _arrive(
    plan: Plan, ranges: Array, actual: Array, levels: Array, command: Array, begin: bool
) -> int:
    tally = plan.tally[0]
    row = tally["steps"] % len(plan.moves)
    unscale(ranges, actual, plan.after[row])
    plan.moves[row] = ENDING if begin else move_of(plan.bins, levels, command)
    place = learn_step(plan.places, plan.before[row], plan.moves[row], plan.after[row])
    if plan.places.graph.nodes[place]["wins"] == 1:
        plan.values[place] = tally["hope"]
    tally["steps"] += 1
    return place


@appeal.register(Plan)
def _appeal(plan: Plan, place: int, interest: float) -> float:
    return float(payoff(interest, plan.places.graph.nodes[place]["wins"] ** 2))


@look_ahead.register(Plan)
def _look_ahead(plan: Plan, ranges: Array, context: Array) -> int:
    graph, tally, tries, onward = plan.places.graph, plan.tally[0], plan.outlook[0], plan.outlook[1]
    unscale(ranges, context, plan.reading)
    place = place_of(plan.places, plan.reading, False)
    for move in range(len(tries)):
        tries[move] = onward[move] = 0
    link = NONE if place == NONE else graph.nodes[place]["first_link"]
    while link != NONE:
        record = graph.links[link]
        value, ending = plan.values[record["target"]], ending_chance(graph.nodes[record["target"]])
        tries[record["action"]] += record["uses"]
        onward[record["action"]] += record["uses"] * (value + ending * (tally["restart"] - value))
        link = record["next"]
    for move in range(len(tries)):
        mean = onward[move] / tries[move] if tries[move] else tally["hope"]
        onward[move] = tally["discount"] * mean
    return place


@worth.register(Plan)
def _worth(plan: Plan, levels: Array, command: Array, interest: float) -> float:
    move = move_of(plan.bins, levels, command)
    return float(payoff(interest, plan.outlook[0, move]) + plan.outlook[1, move])


@revalue.register(Plan)
def _revalue(plan: Plan, place: int, value: float) -> None:
    if place != NONE:  # Half way, since the best of a few candidates is a noisy measure.
        plan.values[place] += (value - plan.values[place]) / 2

"""Learns from a step once later readings have settled where it was.

A node's wins count the readings that confirmed it.
"""

import math
from typing import Any

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief.beam import ROWS, Beam, ancestor
from sensorimotor_agents.maps.belief.filter import node_at
from sensorimotor_agents.maps.belief.model import (
    JUMP,
    MIN_SLIP,
    MIN_VARIANCE,
    OTHER,
    OWN,
    REACH,
    STAY,
    Model,
    log_add,
    log_likelihoods,
)
from sensorimotor_agents.maps.graph.links import add_link, count_tries, remove_link
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, add_node, holds, pull, separation
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, subroutine

MEMORY = 60
"""The most tries of one action at one node that count."""

LEAST_DOUBT = 1 / 200
"""A prototype's variance stays above this share of the noise's, so that it can still move."""

_WELL_TRIED = 4
_HORIZON = 2000
"""The most readings, shifts or first tries that a running mean spans."""

_PRIOR_READINGS, _PRIOR_FIRST_TRIES = 30, 10
"""How many observations the calibrated noise and outcomes are worth."""

_DRIFT_HORIZON, _SLIP_HORIZON = 200, 500
_RAREST_OUTCOME = 0.003
_IMPLAUSIBLE = 0.002
"""A link goes once its run of misses would be this unlikely, were it true."""

_FEWEST_USES = 0.3


@subroutine
def learn_step(graph: Graph, model: Model, beam: Beam) -> None:
    """Learns the oldest step that is still waiting, along the likeliest path."""
    clock, numbers = beam.clock[0], model.numbers[0]
    clock["learned"] += 1
    row = clock["learned"] % ROWS
    number = ancestor(beam, clock["learned"])
    guess, action = beam.guesses[row, number], beam.arrivals[row]
    slot = _node_of(graph, guess, beam.points[row, number])
    if slot != NONE:
        _learn_reading(graph, numbers, slot, beam.readings[row])
    else:
        slot = add_node(graph, beam.points[row, number])
        if slot == NONE:
            return
        distance = separation(graph.gains, graph.vectors[slot], beam.readings[row])
        tight, wide = log_likelihoods(numbers, distance, 0.0, len(graph.gains))
        graph.nodes[slot]["variance"] = guess["doubt"]
        graph.nodes[slot]["wins"] = tight > wide
    guess["slot"] = slot
    guess["id"] = graph.nodes[slot]["id"]
    if action == START:
        graph.nodes[slot]["starts"] += 1
        numbers["starts"] += 1
        return
    parent = guess["parent"]
    numbers["actions"] = max(numbers["actions"], action + 1)
    source = _node_of(graph, beam.guesses[row - 1, parent], beam.points[row - 1, parent])
    if source != NONE:
        model.totals[action] = 0
        count_tries(graph, model.totals, source)
        _learn_outcome(graph, model, source, action, slot)
        _learn_link(graph, numbers, source, action, slot, model.totals[action])


@inline
def _node_of(graph: Graph, guess: Any, point: Array) -> int:
    return int(guess["slot"]) if holds(graph, guess["slot"], guess["id"]) else node_at(graph, point)


@inline
def _learn_reading(graph: Graph, numbers: Any, slot: int, reading: Array) -> None:
    """Moves the prototype by a Kalman step and, if it is well known, learns the noise from it."""
    node = graph.nodes[slot]
    sensors = len(reading)
    distance = separation(graph.gains, graph.vectors[slot], reading)
    tight, wide = log_likelihoods(numbers, distance, node["variance"], sensors)
    if node["variance"] < numbers["tight"]:
        _learn_noise(numbers, distance / sensors, math.exp(tight - log_add(tight, wide)), sensors)
    noise = numbers["tight"] if tight > wide else numbers["wide"]
    gain = node["variance"] / (node["variance"] + noise)
    pull(graph, slot, reading, gain)
    node["variance"] = max(node["variance"] * (1 - gain), numbers["tight"] * LEAST_DOUBT)
    node["wins"] += tight > wide
    if tight < wide and node["wins"] < 3 and numbers["wide"] > 10 * numbers["tight"]:
        # The node may stand on a stray reading, so it is loosened until good ones can move it.
        node["variance"] = min(node["variance"] * 6, numbers["wide"])


@inline
def _learn_noise(numbers: Any, variance: float, tight_chance: float, sensors: int) -> None:
    """Takes a step of online EM, within bounds that keep either scale from dying out."""
    numbers["readings"] = min(numbers["readings"] + 1, _HORIZON)
    rate = 1 / (numbers["readings"] + _PRIOR_READINGS)
    share = numbers["tight_share"] + rate * (tight_chance - numbers["tight_share"])
    share = numbers["tight_share"] = min(max(share, 0.02), 0.995)
    tight, wide = numbers["tight"], numbers["wide"]
    tight += min(rate * tight_chance / share, 0.1) * (variance - tight)
    wide += min(rate * (1 - tight_chance) / (1 - share), 0.1) * (variance - wide)
    numbers["tight"] = min(max(tight, MIN_VARIANCE), 2.0)
    numbers["wide"] = min(max(wide, numbers["tight"], 0.1 / sensors), 4.0)


@inline
def _learn_outcome(graph: Graph, model: Model, source: int, action: int, target: int) -> None:
    """Refines the action's shift and, from a first try, what untried actions do."""
    numbers, change = model.numbers[0], graph.query
    for axis in range(len(change)):
        change[axis] = graph.vectors[target, axis] - graph.vectors[source, axis]
    outcome = JUMP
    miss = separation(graph.gains, change, model.shifts[action])
    if target == source:
        outcome = STAY
    elif model.sightings[action] and miss < max(REACH**2, 4 * numbers["drift"] * len(change)):
        outcome = OWN
        model.sightings[action] = min(model.sightings[action] + 1, _HORIZON)
        rate = 1 / model.sightings[action]
        for axis in range(len(change)):
            model.shifts[action, axis] += rate * (change[axis] - model.shifts[action, axis])
    if numbers["blurred"] or numbers["look_alikes"]:
        return  # The map's own mistakes would pass for irregularities of the world, and breed more.
    if outcome == OWN:
        numbers["drift"] += (
            max(miss / len(change), MIN_VARIANCE) - numbers["drift"]
        ) / _DRIFT_HORIZON
    if not model.totals[action]:
        for other in range(numbers["actions"]):
            if outcome == JUMP and separation(graph.gains, change, model.shifts[other]) < REACH**2:
                outcome = OTHER
        numbers["first_tries"] = min(numbers["first_tries"] + 1, _HORIZON)
        for kind in range(len(model.outcomes)):
            step = ((kind == outcome) - model.outcomes[kind]) / (
                numbers["first_tries"] + _PRIOR_FIRST_TRIES
            )
            model.outcomes[kind] = max(model.outcomes[kind] + step, _RAREST_OUTCOME)


@inline
def _learn_link(
    graph: Graph, numbers: Any, source: int, action: int, target: int, tries: float
) -> None:
    """Counts a use of a link, and drops its rivals that have been missed too often to be true."""
    fade = min(1.0, MEMORY / (tries + 1))
    used = 0.0
    link = graph.nodes[source]["first_link"]
    while link != NONE:
        record, following = graph.links[link], graph.links[link]["next"]
        if record["action"] == action:
            if record["target"] == target:
                used = record["uses"]
                record["uses"] = (used + 1) * fade
                record["age"] = 0
            else:
                share = min(record["uses"] / max(tries - record["age"], record["uses"]), 0.9)
                record["uses"] *= fade
                record["age"] += 1
                if (1 - share) ** record["age"] < _IMPLAUSIBLE or record["uses"] < _FEWEST_USES:
                    remove_link(graph, source, link)
        link = following
    if not used:
        graph.links[add_link(graph, source, target, action)]["uses"] = 1
    if tries >= _WELL_TRIED:
        surprise = used < tries / 2
        numbers["surprises"] += surprise
        slip = numbers["slip"] + (surprise - numbers["slip"]) / _SLIP_HORIZON
        numbers["slip"] = max(slip, MIN_SLIP)

"""Learns from a step once later readings have settled where it was.

A node's value counts the episodes that began there, and its wins the readings that confirmed it.
"""

import math
from typing import Any

from sensorimotor_agents.maps.belief.beam import LAG, ROWS, Beam, Trace, ancestor, record_guesses
from sensorimotor_agents.maps.belief.filter import advance, closest, node_at
from sensorimotor_agents.maps.belief.model import (
    JUMP,
    MIN_VARIANCE,
    OTHER,
    OWN,
    REACH,
    STAY,
    Model,
    log_add,
    log_likelihoods,
)
from sensorimotor_agents.maps.graph import NONE, Graph, add_node, holds, pull, separation
from sensorimotor_agents.maps.index import VACANT
from sensorimotor_agents.maps.links import add_link, count_tries, remove_link
from sensorimotor_agents.maps.room import has_room
from sensorimotor_agents.streams import START
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel, subroutine

LOG_CERTAIN = math.log(0.995)
MEMORY = 60
"""The most tries of one action at one node that count."""

WELL_TRIED = 4
_HORIZON = 2000


@kernel
def follow(
    graph: Graph,
    model: Model,
    beam: Beam,
    observations: Array,
    arrivals: Array,
    nodes: Array,
    trace: Trace,
    first: int,
    learn: bool,
    last: bool,
) -> int:
    """Runs over a stream from step `first`. Returns -1 - step if it stops there for room.

    With `last`, the episode ends here, so that no step waits for later readings. If `nodes` has a
    place to spare, it gets the node that the stream is left at.
    """
    clock, t = beam.clock[0], first
    while True:
        ending = arrivals[t] == START if t < len(arrivals) else last
        row = clock["now"] % ROWS
        sure = beam.guesses[row, 0]["log_weight"] > LOG_CERTAIN or not graph.tally[0]["nodes"]
        while learn and clock["now"] - clock["learned"] > (0 if ending or sure else LAG - 1):
            if not has_room(graph):
                return -1 - t
            _learn_step(graph, model, beam)
        if t > 0:
            nodes[t - 1] = _best_node(graph, beam)
            if len(trace.weights):
                record_guesses(beam, trace, t - 1)
        if t == len(arrivals):
            if len(nodes) > t:
                nodes[t] = _best_node(graph, beam)
            return t
        advance(graph, model, beam, observations[t], arrivals[t])
        if not learn:
            clock["learned"] = clock["now"]
        t += 1


@inline
def _best_node(graph: Graph, beam: Beam) -> int:
    """Returns the id of the best guess's node or, if it has none, of the nearest."""
    row = beam.clock[0]["now"] % ROWS
    guess = beam.guesses[row, 0]
    if holds(graph, guess["slot"], guess["id"]):
        return int(guess["id"])
    slot = closest(graph, beam.points[row, 0])[0]
    return NONE if slot == VACANT else int(graph.nodes[slot]["id"])


@subroutine
def _learn_step(graph: Graph, model: Model, beam: Beam) -> None:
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
        graph.nodes[slot]["doubt"] = guess["doubt"]
        graph.nodes[slot]["wins"] = tight > wide
    guess["slot"] = slot
    guess["id"] = graph.nodes[slot]["id"]
    if action == START:
        graph.nodes[slot]["value"] += 1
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
    """Moves the prototype by a Kalman step, and the two noise scales by a step of online EM."""
    node = graph.nodes[slot]
    sensors = len(reading)
    distance = separation(graph.gains, graph.vectors[slot], reading)
    tight, wide = log_likelihoods(numbers, distance, node["doubt"], sensors)
    if node["doubt"] < numbers["tight"]:
        numbers["readings"] = min(numbers["readings"] + 1, _HORIZON)
        rate = 1 / (numbers["readings"] + 30)
        chance = math.exp(tight - log_add(tight, wide))
        share = numbers["tight_share"] + rate * (chance - numbers["tight_share"])
        share = numbers["tight_share"] = min(max(share, 0.02), 0.995)
        variance = distance / sensors
        numbers["tight"] += min(rate * chance / share, 0.1) * (variance - numbers["tight"])
        numbers["wide"] += min(rate * (1 - chance) / (1 - share), 0.1) * (
            variance - numbers["wide"]
        )
        numbers["tight"] = min(max(numbers["tight"], MIN_VARIANCE), 2.0)
        numbers["wide"] = min(max(numbers["wide"], numbers["tight"], 0.1 / sensors), 4.0)
    noise = numbers["tight"] if tight > wide else numbers["wide"]
    gain = node["doubt"] / (node["doubt"] + noise)
    pull(graph, slot, reading, gain)
    node["doubt"] = max(node["doubt"] * (1 - gain), numbers["tight"] / 200)
    node["wins"] += tight > wide
    if tight < wide and node["wins"] < 3 and numbers["wide"] > 10 * numbers["tight"]:
        # The node may stand on a stray reading, so it is loosened until good ones can move it.
        node["doubt"] = min(node["doubt"] * 6, numbers["wide"])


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
        numbers["drift"] += (max(miss / len(change), MIN_VARIANCE) - numbers["drift"]) / 200
    if not model.totals[action]:
        for other in range(numbers["actions"] if outcome == JUMP else 0):
            if separation(graph.gains, change, model.shifts[other]) < REACH**2:
                outcome = OTHER
        numbers["first_tries"] = min(numbers["first_tries"] + 1, _HORIZON)
        for kind in range(len(model.outcomes)):
            step = ((kind == outcome) - model.outcomes[kind]) / (numbers["first_tries"] + 10)
            model.outcomes[kind] = max(model.outcomes[kind] + step, 0.003)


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
                if (1 - share) ** record["age"] < 0.002 or record["uses"] < 0.3:
                    remove_link(graph, source, link)
        link = following
    if not used:
        graph.links[add_link(graph, source, target, action)]["uses"] = 1
    if tries >= WELL_TRIED:
        numbers["surprises"] += used < tries / 2
        numbers["slip"] = max(numbers["slip"] + ((used < tries / 2) - numbers["slip"]) / 500, 1e-3)

"""Moves a belief through an action, and weighs it by the reading."""

import math
from typing import Any

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief.beam import (
    NARROW_WIDTH,
    ROWS,
    WIDTH,
    Beam,
    is_hopeless,
    offer,
    settle,
)
from sensorimotor_agents.maps.belief.model import (
    JUMP,
    OTHER,
    OWN,
    REACH,
    STAY,
    Model,
    log_add,
    log_gaussian,
    log_likelihoods,
)
from sensorimotor_agents.maps.graph.index import VACANT, nearest
from sensorimotor_agents.maps.graph.links import count_tries
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, holds, separation
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, subroutine

PRIOR_TRIES = 0.3
"""How many tries of an action at a node the general outcomes are worth."""

MIN_CHANGE = 0.002
"""The chance that the world has changed under a well-tried action."""

_MOST_OTHER_SHIFTS = 12
_MIN_SLACK = 0.02


@inline
def advance(graph: Graph, model: Model, beam: Beam, reading: Array, arrival: int) -> None:
    """Fills the beam's next row."""
    clock, numbers = beam.clock[0], model.numbers[0]
    before, row = clock["now"] % ROWS, (clock["now"] + 1) % ROWS
    clock["now"] = clock["now"] + 1
    clock["log_best"] = -math.inf
    sources = 0 if arrival == START or arrival >= len(model.shifts) else beam.sizes[before]
    beam.sizes[row] = 0
    beam.arrivals[row] = arrival if sources else START
    for axis in range(len(reading)):
        beam.readings[row, axis] = reading[axis]

    jumping, likeliest, jumper = 0.0, 0.0, 0
    for parent in range(sources):
        guess = beam.guesses[before, parent]
        point = beam.points[before, parent]
        slot = guess["slot"] if holds(graph, guess["slot"], guess["id"]) else NONE
        if slot == NONE and not numbers["look_alikes"]:
            slot = node_at(graph, point)
        untried = 1.0
        if slot != NONE:
            untried = _follow_links(graph, model, beam, slot, arrival, parent, guess["log_weight"])
            point = graph.vectors[slot]
        weight = untried * math.exp(guess["log_weight"])
        _try_shifts(graph, model, beam, slot, point, arrival, parent, weight)
        jumping += weight
        if weight > likeliest:
            likeliest, jumper = weight, parent
    log_jump = math.log(jumping * model.outcomes[JUMP]) if sources else 0.0
    _jump(graph, numbers, beam, jumper, log_jump, not sources)
    settle(beam, WIDTH if numbers["look_alikes"] else NARROW_WIDTH)


@subroutine
def node_at(graph: Graph, point: Array) -> int:
    """Returns the node of a place, or NONE."""
    slot = closest(graph, point)[0]
    near = slot != VACANT and separation(graph.gains, graph.vectors[slot], point) < REACH**2
    return slot if near else NONE


@subroutine
def closest(graph: Graph, point: Array) -> tuple[int, int]:
    """Returns the two nearest nodes. The search is compiled here once, and not in every caller."""
    return nearest(graph.index, point, True)


@inline
def _follow_links(
    graph: Graph, model: Model, beam: Beam, slot: int, action: int, parent: int, log_weight: float
) -> float:
    """Offers the nodes that links lead to, and returns the chance left for other outcomes."""
    totals, numbers = model.totals, model.numbers[0]
    totals[action] = 0
    count_tries(graph, totals, slot)
    untried = max(PRIOR_TRIES / (totals[action] + PRIOR_TRIES), MIN_CHANGE)
    link = graph.nodes[slot]["first_link"]
    while link != NONE:
        record = graph.links[link]
        chance = numbers["slip"] / numbers["actions"]  # A slip goes where another action would.
        if record["action"] == action:
            chance = (1 - untried) * (1 - numbers["slip"])
        chance *= record["uses"] / totals[record["action"]]
        _offer_node(graph, numbers, beam, record["target"], parent, log_weight + math.log(chance))
        link = record["next"]
    return float(untried)


@inline
def _try_shifts(
    graph: Graph,
    model: Model,
    beam: Beam,
    slot: int,
    origin: Array,
    action: int,
    parent: int,
    weight: float,
) -> None:
    """Offers the places that an untried action would lead to."""
    numbers = model.numbers[0]
    row = beam.clock[0]["now"] % ROWS
    actions = max(numbers["actions"], action + 1)
    reading, point = beam.readings[row], beam.point
    doubt = beam.guesses[row - 1, parent]["doubt"]
    if slot != NONE:
        _offer_node(graph, numbers, beam, slot, parent, math.log(weight * model.outcomes[STAY]))
    few = actions <= _MOST_OTHER_SHIFTS
    for turn in range(-1 if slot == NONE else 0, actions if few else 1):
        shift = (action + turn) % actions
        if turn >= 0 and not model.sightings[shift]:
            continue
        chance = model.outcomes[STAY if turn < 0 else OWN if turn == 0 else OTHER]
        chance /= max(actions - 1, 1) if turn > 0 else 1
        variance = doubt + numbers["drift"] * (1 if turn >= 0 else 0.1)
        for axis in range(len(point)):
            point[axis] = origin[axis] + model.shifts[shift, axis] * (turn >= 0)
        log_prior = math.log(weight * chance)
        tight, wide = log_likelihoods(
            numbers, separation(graph.gains, point, reading), variance, len(point)
        )
        if is_hopeless(beam, log_prior + max(tight, wide) + 2):
            continue
        gain = variance / (variance + (numbers["tight"] if tight > wide else numbers["wide"]))
        for axis in range(len(point)):
            point[axis] += gain * (reading[axis] - point[axis])
        there = node_at(graph, point)
        if there == NONE:
            log_weight = log_prior + log_add(tight, wide)
            offer(beam, graph.gains, (NONE, NONE), point, variance * (1 - gain), parent, log_weight)
        elif there != slot:
            slack = variance + graph.nodes[there]["variance"] + _MIN_SLACK
            log_prior -= separation(graph.gains, graph.vectors[there], point) / (2 * slack)
            _offer_node(graph, numbers, beam, there, parent, log_prior)


@inline
def _jump(
    graph: Graph, numbers: Any, beam: Beam, parent: int, log_jump: float, fresh: bool
) -> None:
    """Offers the nodes near the reading, and a new place at it."""
    reading = beam.readings[beam.clock[0]["now"] % ROWS]
    nodes = graph.tally[0]["nodes"]
    log_each = log_jump - math.log(2 * nodes + 1)
    log_new = log_jump + numbers["log_background"] - math.log(2)
    if is_hopeless(beam, max(log_each + log_gaussian(0, numbers["tight"], len(reading)), log_new)):
        return
    first, second = closest(graph, reading)
    gap = math.inf if first == VACANT else separation(graph.gains, graph.vectors[first], reading)
    if first != VACANT and numbers["scattered"]:
        log_new = max(log_new, log_jump + _log_near_old(numbers, gap, len(reading)) - math.log(2))
    if fresh or numbers["look_alikes"]:
        starts = numbers["starts"] * fresh
        log_new -= math.log(1 + starts)
        for slot in range(len(graph.nodes)):
            if graph.nodes[slot]["id"] != NONE:
                chance = (graph.nodes[slot]["starts"] * fresh + 1 / (2 * nodes + 1)) / (1 + starts)
                _offer_node(graph, numbers, beam, slot, parent, log_jump + math.log(chance))
    else:
        for slot in (first, second):
            if slot != VACANT:
                _offer_node(graph, numbers, beam, slot, parent, log_each)
    if gap >= REACH**2:
        share = numbers["tight_share"]
        nowhere = (NONE, NONE)
        for doubt, chance in ((numbers["tight"], share), (numbers["wide"], 1 - share)):
            offer(beam, graph.gains, nowhere, reading, doubt, parent, log_new + math.log(chance))


@inline
def _log_near_old(numbers: Any, gap: float, sensors: int) -> float:
    """The density of a new place that lies at any distance from an old one, beyond tight noise.

    With many sensors the background alone loses to wide noise round the nearest node by a factor
    that grows with each sensor, so that neighbours would pass for stray readings of one another.
    """
    return log_gaussian(gap, max(gap / sensors, 4 * numbers["tight"]), sensors)


@subroutine
def _offer_node(
    graph: Graph, numbers: Any, beam: Beam, slot: int, parent: int, log_prior: float
) -> None:
    node, point = graph.nodes[slot], graph.vectors[slot]
    distance = separation(graph.gains, point, beam.readings[beam.clock[0]["now"] % ROWS])
    log_weight = log_prior + log_add(
        *log_likelihoods(numbers, distance, node["variance"], len(point))
    )
    offer(beam, graph.gains, (int(slot), node["id"]), point, node["variance"], parent, log_weight)

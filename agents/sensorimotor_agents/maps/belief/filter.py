"""The forward filter: moves a belief through an action, and weighs it by the reading."""

import math
from typing import NamedTuple

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief import emission, priors
from sensorimotor_agents.maps.belief.model import ROWS, Beam, Model
from sensorimotor_agents.maps.belief.motion import JUMP, OTHER, OWN, STAY, move
from sensorimotor_agents.maps.graph.clustering import closest, node_within
from sensorimotor_agents.maps.graph.index import VACANT
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, holds, separation, squared_distance
from sensorimotor_agents.maps.graph.pairs import count_uses, first_link, next_outcome
from sensorimotor_gym.compiling import inline

_LOG_CUTOFF = math.log(priors.CUTOFF)


class Filter(NamedTuple):
    """A map and one stream's belief."""

    graph: Graph
    model: Model
    beam: Beam


@inline
def advance(f: Filter, action: int) -> None:
    """Equation 4: fills the beam's present row, which holds the reading, from the one before."""
    work, beam, row = f.model.work[0], f.beam, f.beam.clock[0]["now"] % ROWS
    work["log_best"], work["n_reached"], work["n_places"] = -math.inf, 0, 0
    parents = 0 if action == START else beam.steps[row - 1]["size"]
    beam.steps[row]["previous_action"] = action if parents else START
    untried, likeliest, jumper = 0.0, 0.0, 0
    for parent in range(parents):
        chance, slot = beam.hypotheses[row - 1, parent]["chance"], slot_of(f, row - 1, parent)
        if slot != NONE:
            chance *= _follow_links(f, slot, action, parent, chance)
        if slot != NONE or beam.hypotheses[row - 1, parent]["slot"] == NONE:
            _try_motion(f, slot, action, parent, chance)
        if slot == NONE and beam.steps[row - 1]["previous_action"] != START:
            _go_back(f, parent, chance * f.model.motion.outcomes[JUMP] * priors.BACK)
            chance *= 1 - priors.BACK
        untried += chance
        if chance > likeliest:
            likeliest, jumper = chance, parent
    _jump(f, jumper, untried * f.model.motion.outcomes[JUMP] if parents else _begin(f))
    _normalise(f, row)


@inline
def slot_of(f: Filter, row: int, number: int) -> int:
    """Returns a hypothesis's node. A new place may have got one since, and a node may have gone."""
    slot, node_id = f.beam.hypotheses[row, number]["slot"], f.beam.hypotheses[row, number]["id"]
    if slot == NONE:
        return node_within(f.graph, f.beam.points[row, node_id], priors.REACH)
    return int(slot) if holds(f.graph, slot, node_id) else NONE


@inline
def _follow_links(f: Filter, slot: int, action: int, parent: int, chance: float) -> float:
    """Equation 2: offers the links' targets, and returns the share left for other outcomes."""
    links, link = f.graph.links, first_link(f.model.pairs, slot, action)
    tries = count_uses(links, link)
    untried = max(priors.CONCENTRATION / (tries + priors.CONCENTRATION), priors.CHANGE)
    while link != NONE:
        share = (1 - untried) * links[link]["uses"] / tries
        _offer(f, int(links[link]["target"]), parent, chance * share, False)
        link = next_outcome(links, link)
    return untried


@inline
def _try_motion(f: Filter, slot: int, action: int, parent: int, chance: float) -> None:
    """Offers the places that the motion model leads to, each moved by a Kalman step."""
    graph, beam, noise, (shifts, outcomes, drift) = (
        f.graph,
        f.beam,
        f.model.noise[0],
        f.model.motion,
    )
    row, point, visits = beam.clock[0]["now"] % ROWS, beam.point, 0.0
    if slot == NONE:
        place = beam.hypotheses[row - 1, parent]["id"]
        origin, doubt = beam.points[row - 1, place], beam.places[row - 1, place]["variance"]
    else:
        origin, doubt = graph.vectors[slot], graph.nodes[slot]["variance"]
        visits = graph.nodes[slot]["wins"]
        _offer(f, slot, parent, chance * outcomes[STAY], False)
    for shift in range(-1 if slot == NONE else 0, len(shifts)):
        kind = STAY if shift < 0 else OWN if shift == action else OTHER
        prior = chance * outcomes[kind] / (max(len(shifts) - 1, 1) if kind == OTHER else 1)
        if prior < priors.CUTOFF**2 or (kind == OTHER and len(shifts) > priors.FEW_ACTIONS):
            continue
        for axis in range(len(point)):
            point[axis] = origin[axis]
        if kind != STAY:
            move(shifts[shift], origin, point)
        variance, miss = (
            doubt + drift[0] * (kind != STAY),
            separation(graph.gains, point, beam.readings[row]),
        )
        inlier, outlier = emission.log_likelihoods(noise, miss, variance)
        if not math.log(prior) + max(inlier, outlier) > f.model.work[0]["log_best"] + _LOG_CUTOFF:
            continue  # As for a shift of NaN.
        spread = noise["inlier_variance"] if inlier > outlier else noise["outlier_variance"]
        gain = variance / (variance + spread)
        for axis in range(len(point)):
            point[axis] += gain * (beam.readings[row, axis] - point[axis])
        there = node_within(graph, point, priors.REACH)
        if there == NONE:
            log_prior = math.log(prior / (1 + visits / priors.GHOST_VISITS))
            log_weight = log_prior + emission.log_add(inlier, outlier)
            _offer_place(f, variance * (1 - gain), parent, log_weight, False)
        elif there != slot:
            slack = variance + graph.nodes[there]["variance"] + priors.SLACK
            prior *= math.exp(-squared_distance(graph, there, point) / (2 * slack))
            _offer_look(f, there, parent, prior / _visits_of_look(f, there), False)


@inline
def _go_back(f: Filter, parent: int, prior: float) -> None:
    """Offers the place from which a new one was reached, so that a dead end is no glitch."""
    beam, row = f.beam, f.beam.clock[0]["now"] % ROWS
    number = beam.hypotheses[row - 1, parent]["parent"]
    slot, place = slot_of(f, row - 2, number), beam.hypotheses[row - 2, number]["id"]
    if slot != NONE:
        _offer(f, slot, parent, prior, True)
    elif beam.hypotheses[row - 2, number]["slot"] == NONE and prior > 0:
        for axis in range(len(beam.point)):
            beam.point[axis] = beam.points[row - 2, place, axis]
        variance = beam.places[row - 2, place]["variance"]
        miss = separation(f.graph.gains, beam.point, beam.readings[row])
        inlier, _ = emission.log_likelihoods(f.model.noise[0], miss, variance)
        _offer_place(f, variance, parent, math.log(prior) + inlier, True)


@inline
def _begin(f: Filter) -> float:
    """Offers the usual starts, and returns the share left for others."""
    total, left = f.model.work[0]["n_starts"] + 1, 1.0
    for slot in f.model.start_slots:
        if f.graph.nodes[slot]["id"] != NONE:
            _offer(f, slot, 0, (f.graph.nodes[slot]["starts"] + priors.CHANGE) / total, False)
            left -= f.graph.nodes[slot]["starts"] / total
    return max(left, priors.CHANGE)


@inline
def _jump(f: Filter, parent: int, chance: float) -> None:
    """Offers the nodes that look like the reading and a new place at it, and weighs a misread."""
    graph, model, noise, row = f.graph, f.model, f.model.noise[0], f.beam.clock[0]["now"] % ROWS
    reading, first, second, best = f.beam.readings[row], VACANT, VACANT, -math.inf
    for slot in model.reached[: model.work[0]["n_reached"]]:
        if model.candidates[slot]["log_likelihood"] > best:
            first, best = slot, model.candidates[slot]["log_likelihood"]
    if first == VACANT or squared_distance(graph, first, reading) >= (priors.REACH / 2) ** 2:
        first, second = closest(graph.index, reading)  # Otherwise no other look can be nearer.
    gap, spread, misread = 0.0, model.bounds[0]["birth_variance"], -math.inf
    if first != VACANT:
        gap = squared_distance(graph, first, reading)
        total = graph.tally[0]["steps"] + graph.tally[0]["nodes"]
        share = min(_visits_of_look(f, first) / total, 1.0)
        misread = emission.log_misread(noise, gap, graph.nodes[first]["variance"], share)
        for slot in (first, second if model.clones[first] == first else VACANT):
            if slot != VACANT:
                _offer_look(f, slot, parent, chance / 2 / total, True)
        # A new place may be at any distance from the nearest, beyond noise and within reason.
        spread = max(min(gap / noise["n_sensors"], spread), 4 * noise["inlier_variance"])
    f.beam.steps[row]["log_misread"] = misread
    if first == VACANT or gap >= priors.REACH**2:
        log_new = math.log(chance / 2) + emission.log_gaussian(noise, gap, spread)
        for axis in range(len(reading)):
            f.beam.point[axis] = reading[axis]
        for variance in (noise["inlier_variance"], noise["outlier_variance"]):
            _offer_place(f, variance, parent, log_new, True)
            log_new += math.log(noise["outlier_share"])


@inline
def _visits_of_look(f: Filter, slot: int) -> float:
    total, clone = f.graph.nodes[slot]["wins"] + 1, f.model.clones[slot]
    while clone != slot:
        total, clone = total + f.graph.nodes[clone]["wins"] + 1, f.model.clones[clone]
    return float(total)


@inline
def _offer_look(f: Filter, slot: int, parent: int, each: float, jumped: bool) -> None:
    """Offers a node and its clones, with `each` for each of their visits."""
    clone, least = slot, -1.0
    while least < 0 or clone != slot:
        prior = each * (f.graph.nodes[clone]["wins"] + 1)
        if not prior <= least:
            _offer(f, clone, parent, prior, jumped)
        if least < 0 and f.model.clones[slot] != slot:
            lead = f.model.work[0]["log_best"] - f.model.candidates[slot]["log_likelihood"]
            least = priors.CUTOFF * math.exp(min(lead, 100.0))
        clone, least = f.model.clones[clone], least if least > 0 else 0.0


@inline
def _offer(f: Filter, slot: int, parent: int, prior: float, jumped: bool) -> None:
    """Adds to the prior chance of a node."""
    work, node = f.model.work[0], f.model.candidates[slot]
    if node["prior"] == 0:
        f.model.reached[work["n_reached"]] = slot
        work["n_reached"] += 1
        miss = squared_distance(f.graph, slot, f.beam.readings[f.beam.clock[0]["now"] % ROWS])
        terms = emission.log_likelihoods(f.model.noise[0], miss, f.graph.nodes[slot]["variance"])
        node["log_likelihood"], node["via_parent"] = emission.log_add(*terms), -1.0
    node["prior"] += prior if prior > 1e-300 else 1e-300
    if not prior <= node["via_parent"]:
        node["via_parent"], node["parent"], node["jumped"] = prior, parent, jumped
        if node["log_likelihood"] > work["log_best"]:
            work["log_best"] = max(
                work["log_best"], node["log_likelihood"] + math.log(node["prior"])
            )


@inline
def _offer_place(f: Filter, variance: float, parent: int, log_weight: float, jumped: bool) -> None:
    """Adds to the weight of a place at `beam.point`. A sure one and a vague one stay apart."""
    work, point, row = f.model.work[0], f.beam.point, f.beam.clock[0]["now"] % ROWS
    if log_weight < work["log_best"] + _LOG_CUTOFF:
        return
    places, size, number, weakest = f.beam.places[row], work["n_places"], 0, 0
    while number < size:
        gap = separation(f.graph.gains, f.beam.points[row, number], point)
        other = places[number]["variance"]
        near = min(priors.REACH**2, priors.TAIL * len(point) * (variance + other))
        if gap < near and 0.1 * other < variance < 10 * other:
            break
        weakest = (
            number if places[number]["log_weight"] < places[weakest]["log_weight"] else weakest
        )
        number += 1
    if number == size:
        if size == len(places) and log_weight < places[weakest]["log_weight"]:
            return
        number, work["n_places"] = (weakest, size) if size == len(places) else (size, size + 1)
        places[number]["log_weight"] = places[number]["log_via_parent"] = -math.inf
    place = places[number]
    place["log_weight"] = emission.log_add(place["log_weight"], log_weight)
    work["log_best"] = max(work["log_best"], place["log_weight"])
    if not log_weight < place["log_via_parent"]:
        place["log_via_parent"], place["variance"] = log_weight, variance
        place["parent"], place["jumped"] = parent, jumped
        for axis in range(len(point)):
            f.beam.points[row, number, axis] = point[axis]


@inline
def _normalise(f: Filter, row: int) -> None:
    """Keeps the row's best hypotheses, in order, and makes their chances add up to one."""
    work, step, hypotheses = f.model.work[0], f.beam.steps[row], f.beam.hypotheses[row]
    top = max(work["log_best"], step["log_misread"])
    misread, step["size"], total = math.exp(step["log_misread"] - top), 0, 0.0
    for slot in f.model.reached[: work["n_reached"]]:
        node = f.model.candidates[slot]
        weight = node["prior"] * (math.exp(min(node["log_likelihood"] - top, 700.0)) + misread)
        _keep(f.beam, slot, f.graph.nodes[slot]["id"], node["parent"], node["jumped"], weight)
        node["prior"] = 0
    for number in range(work["n_places"]):
        place = f.beam.places[row, number]
        weight = math.exp(place["log_weight"] - top)
        _keep(f.beam, NONE, number, place["parent"], place["jumped"], weight)
    while hypotheses[step["size"] - 1]["chance"] < priors.CUTOFF * hypotheses[0]["chance"]:
        step["size"] -= 1
    for hypothesis in hypotheses[: step["size"]]:
        total += hypothesis["chance"]
    for number in range(step["size"]):
        hypotheses[number]["chance"] /= total
    f.beam.clock[0]["log_likelihood"] = top + math.log(total)


@inline
def _keep(beam: Beam, slot: int, node_id: int, parent: int, jumped: int, weight: float) -> None:
    """Inserts a hypothesis in the present row, in order. In a full row the weakest makes way."""
    row = beam.clock[0]["now"] % ROWS
    hypotheses, size = beam.hypotheses[row], beam.steps[row]["size"]
    weight, number = weight if 1e-300 < weight < 1e300 else 1e-300, min(size, priors.WIDTH - 1)
    least = hypotheses[-1]["chance"] if size > number else priors.CUTOFF * hypotheses[0]["chance"]
    if size and weight <= least:
        return
    beam.steps[row]["size"] = number + 1
    while number and hypotheses[number - 1]["chance"] < weight:
        hypotheses[number] = hypotheses[number - 1]
        number -= 1
    kept = hypotheses[number]
    kept["slot"], kept["id"], kept["chance"] = slot, node_id, weight
    kept["parent"], kept["jumped"] = parent, jumped

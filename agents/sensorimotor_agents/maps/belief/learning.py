"""Runs the filter over a stream, and learns from each step once it is settled where that was."""

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief import emission, priors
from sensorimotor_agents.maps.belief.filter import Filter, advance, slot_of
from sensorimotor_agents.maps.belief.model import ROWS, Beam, Model, Trace
from sensorimotor_agents.maps.belief.motion import JUMP
from sensorimotor_agents.maps.graph import nodes as store
from sensorimotor_agents.maps.graph import pairs
from sensorimotor_agents.maps.graph.capacity import has_room
from sensorimotor_agents.maps.graph.clustering import node_within
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

FINISHED = -1
TRACK, LEARN, LAST = range(3)
"""What `follow` does. With LAST it learns, and the episode ends, so that no step waits."""
NO_PICTURES = np.zeros((0, 0))


@kernel
def follow(
    graph: Graph,
    model: Model,
    beam: Beam,
    readings: Array,
    pictures: Array,
    actions: Array,
    nodes: Array,
    trace: Trace,
    first: int,
    task: int,
) -> int:
    """Writes each step's node from `first` on. Returns FINISHED, or the step that needs room."""
    f, clock, t, learn = Filter(graph, model, beam), beam.clock[0], first, task != TRACK
    while True:
        ending = actions[t] == START if t < len(actions) else task != LEARN
        sure = beam.hypotheses[clock["now"] % ROWS, 0]["chance"] > priors.SURE
        lag = 0 if ending or sure or (learn and not graph.tally[0]["nodes"]) else priors.LAG - 1
        while (learn or len(trace.path)) and clock["now"] - clock["learned"] > lag:
            if learn and not has_room(graph):
                return t
            clock["learned"] += 1
            row, number, step = clock["learned"] % ROWS, 0, t - 1 - clock["now"] + clock["learned"]
            for later in range(clock["now"], clock["learned"], -1):
                number = beam.hypotheses[later % ROWS, number]["parent"]
            if learn:
                _learn_step(f, row, number)
            else:
                trace.path[step] = _nearest_slot(f, row, number)
                for axis in range(trace.points.shape[1]):
                    trace.points[step, axis] = beam.points[
                        row, beam.hypotheses[row, number]["id"], axis
                    ]
        if t > 0:
            _report(f, nodes, trace, t - 1)
        if t == len(actions):
            return FINISHED
        clock["now"] += 1
        for axis in range(readings.shape[1]):
            beam.readings[clock["now"] % ROWS, axis] = readings[t, axis]
        picture = beam.pictures[clock["now"] % ROWS]
        for pixel in range(pictures.shape[1] * learn):
            picture[pixel] = pictures[t, pixel]
        advance(f, actions[t])
        if learn:
            model.statistics[0]["log_likelihood"] += clock["log_likelihood"]
        elif not len(trace.path):
            clock["learned"] = clock["now"]
        t += 1


@kernel
def name_node(graph: Graph, model: Model, beam: Beam) -> int:
    """Returns the id of the node that a stream stands at."""
    slot = _nearest_slot(Filter(graph, model, beam), beam.clock[0]["now"] % ROWS, 0)
    return NONE if slot == NONE else int(graph.nodes[slot]["id"])


@inline
def _nearest_slot(f: Filter, row: int, number: int) -> int:
    slot, node_id = f.beam.hypotheses[row, number]["slot"], f.beam.hypotheses[row, number]["id"]
    if store.holds(f.graph, slot, node_id):
        return int(slot)
    point = f.beam.points[row, node_id] if slot == NONE else f.beam.readings[row]
    return node_within(f.graph, point, np.inf)


@inline
def _report(f: Filter, nodes: Array, trace: Trace, step: int) -> None:
    row = f.beam.clock[0]["now"] % ROWS
    slot = _nearest_slot(f, row, 0)
    nodes[step] = NONE if slot == NONE else f.graph.nodes[slot]["id"]
    if len(trace.ids):
        trace.log_likelihoods[step] = f.beam.clock[0]["log_likelihood"]
        for number in range(min(f.beam.steps[row]["size"], trace.ids.shape[1])):
            hypothesis = f.beam.hypotheses[row, number]
            trace.ids[step, number] = (
                nodes[step] if hypothesis["slot"] == NONE else hypothesis["id"]
            )
            trace.chances[step, number] = hypothesis["chance"]


@inline
def stray_chance(noise: Array, outcomes: Array) -> float:
    """Returns the chance that a reading which no shift explains is an outlier, and no new place."""
    return float(noise[0]["outlier_share"] / (noise[0]["outlier_share"] + outcomes[JUMP]))


@inline
def _learn_step(f: Filter, row: int, number: int) -> None:
    """Takes one hypothesis for the truth: moves or adds its node, and counts its link."""
    graph, model, beam = f
    hypothesis, noise, sums = beam.hypotheses[row, number], model.noise[0], model.statistics[0]
    slot, reading = slot_of(f, row, number), beam.readings[row]
    action = beam.steps[row]["previous_action"]
    source = NONE if action == START else _nearest_slot(f, row - 1, hypothesis["parent"])
    is_new = slot == NONE and hypothesis["slot"] == NONE
    sums["births"] += is_new
    if is_new:
        slot = store.add_node(graph, beam.points[row, hypothesis["id"]])
    if slot == NONE:
        return
    node, miss = graph.nodes[slot], store.squared_distance(graph, slot, reading)
    if is_new:
        node["variance"] = beam.places[row, hypothesis["id"]]["variance"]
    is_fresh = not is_new and store.separation(graph.gains, reading, beam.readings[row - 1]) > 0
    misread = -np.inf if is_new else beam.steps[row]["log_misread"]
    inlier, precision = emission.observe(noise, sums, miss, node["variance"], misread, is_fresh)
    stray = stray_chance(model.noise, model.motion.outcomes) * (is_new and hypothesis["jumped"])
    node["wins"] += inlier * (1 - stray)
    if stray > 0.5:  # It stays vague, so that a shift may yet find it and put it right.
        node["variance"] = max(node["variance"], priors.REACH**2 / noise["n_sensors"])
    if not is_new and model.clones[slot] == slot:  # A look that clones share waits for a review.
        gain = node["variance"] * precision / (1 + node["variance"] * precision)
        store.pull(graph, slot, reading, gain)
        least = noise["inlier_variance"] / priors.MOST_READINGS
        node["variance"] = max(node["variance"] * (1 - gain), least)
    if beam.pictures.shape[1]:
        page, picture = model.album[slot], beam.pictures[row]
        page[-1] = min(page[-1] + inlier + priors.RARE, priors.MOST_READINGS)
        rate = np.float32((inlier + priors.RARE) / page[-1])
        for pixel in range(len(picture)):
            page[pixel] += rate * (picture[pixel] - page[pixel])
    hypothesis["slot"], hypothesis["id"] = slot, node["id"]
    graph.tally[0]["steps"] += 1
    if source == NONE:
        node["starts"] += 1
        model.work[0]["n_starts"] += 1
        return
    sums["jumps"] += hypothesis["jumped"]
    sums["stays"] += source == slot and is_fresh
    sums["returns"] += source != slot and is_fresh and miss < priors.CUTOFF**2
    _learn_link(f, source, action, slot)


@inline
def _learn_link(f: Filter, source: int, action: int, target: int) -> None:
    """Counts a use of a link, and discounts rivals that have been missed too often to be true."""
    links, link = f.graph.links, pairs.first_link(f.model.pairs, source, action)
    tries, nodes = pairs.count_uses(links, link), f.graph.nodes
    first, look = link, 0.0
    while link != NONE:
        # Which of a fork's clones it was may be a guess, and a guess refutes nothing.
        if links[link]["target"] == target and links[link]["uses"] > priors.FORK_SHARE * tries:
            look = nodes[target]["value"]
        link = pairs.next_outcome(links, link)
    link = first
    while link != NONE:
        rival = links[link]
        if look > 0 and nodes[rival["target"]]["value"] == look:
            rival["age"] = 0
        elif rival["target"] != target:
            share = rival["uses"] / max(tries - rival["age"], rival["uses"])
            rival["age"] += 1
            miss = max(1 - share, f.model.bounds[0]["miss_share"])
            if miss ** float(rival["age"]) < priors.IMPLAUSIBLE:
                rival["uses"] = min(rival["uses"], priors.RARE)
        link = pairs.next_outcome(links, link)
    link = pairs.link_for(f.graph, f.model.pairs, source, action, target, priors.MOST_OUTCOMES)
    links[link]["uses"] += 1
    links[link]["age"] = 0

"""Runs the filter over a stream, and lets learning follow a few steps behind."""

import math

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief.beam import LAG, ROWS, Beam, Trace, record_guesses
from sensorimotor_agents.maps.belief.filter import advance, closest
from sensorimotor_agents.maps.belief.learning import learn_step
from sensorimotor_agents.maps.belief.model import Model
from sensorimotor_agents.maps.graph.capacity import has_room
from sensorimotor_agents.maps.graph.index import VACANT
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, holds
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

FINISHED = -1

_LOG_CERTAIN = math.log(0.995)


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
    """Runs over a stream from step `first`. Returns FINISHED, or the step that needs room.

    With `last`, the episode ends here, so that no step waits for later readings.
    """
    clock, t = beam.clock[0], first
    while True:
        ending = arrivals[t] == START if t < len(arrivals) else last
        row = clock["now"] % ROWS
        sure = beam.guesses[row, 0]["log_weight"] > _LOG_CERTAIN or not graph.tally[0]["nodes"]
        while learn and clock["now"] - clock["learned"] > (0 if ending or sure else LAG - 1):
            if not has_room(graph):
                return t
            learn_step(graph, model, beam)
        if t > 0:
            nodes[t - 1] = _best_node(graph, beam)
            if len(trace.weights):
                record_guesses(beam, trace, t - 1)
        if t == len(arrivals):
            return FINISHED
        advance(graph, model, beam, observations[t], arrivals[t])
        if not learn:
            clock["learned"] = clock["now"]
        t += 1


@kernel
def name_node(graph: Graph, beam: Beam) -> int:
    """Returns the id of the node that a stream stands at."""
    return _best_node(graph, beam)


@inline
def _best_node(graph: Graph, beam: Beam) -> int:
    """Returns the id of the best guess's node or, if it has none, of the nearest."""
    row = beam.clock[0]["now"] % ROWS
    guess = beam.guesses[row, 0]
    if holds(graph, guess["slot"], guess["id"]):
        return int(guess["id"])
    slot = closest(graph, beam.points[row, 0])[0]
    return NONE if slot == VACANT else int(graph.nodes[slot]["id"])

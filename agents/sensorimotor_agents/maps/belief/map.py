"""BeliefMap: the steps of learning, and when each is taken."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import Stream
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.belief.beam import (
    NARROW_WIDTH,
    ROWS,
    Beam,
    Trace,
    new_beam,
    new_trace,
)
from sensorimotor_agents.maps.belief.calibration import Calibration
from sensorimotor_agents.maps.belief.following import FINISHED, follow, name_node
from sensorimotor_agents.maps.belief.lookalikes import build, find_split
from sensorimotor_agents.maps.belief.model import new_model, with_actions
from sensorimotor_agents.maps.belief.peaks import find_places
from sensorimotor_agents.maps.belief.review import Reviewer
from sensorimotor_agents.maps.belief.upkeep import LIKELY, sweep
from sensorimotor_agents.maps.graph.capacity import with_nodes
from sensorimotor_agents.maps.graph.links import link_shares, live_links
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.maps.recent import Steps
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_gym.arrays import Array

_SWEEP_INTERVAL = 512
_STEPS_TO_RELOCATE = 200
_SEED_DOUBT = 0.02
_NO_TRACE = new_trace(0, 0, 0)


@dataclass(kw_only=True, eq=False)
class BeliefMap(SensorimotorMap):
    """A map that keeps a belief over its nodes, and learns from where it turns out to have been.

    It moves the belief through the action's links and weighs it by the reading, so a stray reading
    neither misleads it nor leaves a node. It splits places that look alike. It finds the world's
    scale, its noise and how actions shift the readings by itself, and so has no settings of its
    own. It makes no random choice.
    """

    _kernel = follow

    @property
    def may_restart(self) -> bool:
        """Whether the map still keeps its steps, to review them."""
        return self._reviewer.active

    @property
    def has_unsplit_places(self) -> bool:
        """Whether places that look alike are being told apart, and some are not yet."""
        return self._reviewer.partly_split and self._reviewer.active

    def hypotheses(self, context: StreamState) -> list[tuple[int, float]]:
        """Returns the slots that a stream may be at, with their chances, best first.

        The chances add up to less than one if it may be at a place that has no node yet.
        """
        if context._place is None:
            return []
        beam, ids = context._place, graph_of(self).nodes["id"]
        row = beam.clock.item()[0] % ROWS
        return [
            (slot, math.exp(log_weight))
            for slot, node_id, _, log_weight, *_ in beam.guesses[row, : beam.sizes[row]].tolist()
            if 0 <= slot < len(ids) and ids[slot] == node_id
        ]

    def _trace(self, stream: Stream, best_only: bool = False) -> tuple[Array, Array]:
        """Returns each step's best few nodes. A place with no node counts for the best one's."""
        nodes = np.empty(len(stream.previous_actions), np.int64)
        width = NARROW_WIDTH * (4 if self._model.numbers["look_alikes"][0] else 1)
        trace = new_trace(len(nodes), 1 if best_only else width, 0)
        self._run(
            self._new_state(),
            stream.observations,
            stream.previous_actions,
            nodes,
            False,
            trace=trace,
        )
        ids = np.where(trace.ids == NONE, nodes[:, None], trace.ids)
        return ids, trace.weights

    def estimate(self, context: StreamState) -> Array:
        """Returns the clean observation of the likeliest place, whether or not it has a node."""
        if context._place is None:
            raise ValueError("this stream is at no node yet; call step first")
        point: Array = context._place.points[context._place.clock.item()[0] % ROWS, 0]
        return point.copy()

    def _forget(self) -> None:
        super()._forget()
        self._model = new_model(0, 0)
        self._reviewer = Reviewer()
        self._until_upkeep = self._reviewer.due
        self._spared_from_id = 0

    def _is_routine(self) -> bool:
        return self._until_upkeep > 1 and self._graph is not None

    def _can_use(self, place: Any) -> bool:
        fits = isinstance(place, Beam) and len(place.point) == self._sensors
        return fits and bool(place.arrivals.max() < max(self.actions_seen, 1))

    def _end_episode(self) -> None:
        nothing, no_readings = np.zeros(0, np.int64), np.zeros((0, self._sensors or 0))
        self._run(self._stream, no_readings, nothing, nothing, True, last=True)

    def _learn(
        self, context: StreamState, observations: Array, arrivals: Array, nodes: Array
    ) -> None:
        if self._graph is None:
            self._model = new_model(1, observations.shape[1])
            self._start(observations[0], np.ones(observations.shape[1]))
        while (steps := self._until_upkeep) <= len(arrivals):
            self._take(context, observations[:steps], arrivals[:steps], nodes[:steps])
            self._upkeep(context)
            nodes[steps - 1] = name_node(graph_of(self), context._place)  # It may be a new one.
            observations = observations[steps:]
            arrivals = arrivals[steps:]
            nodes = nodes[steps:]
        if len(arrivals):
            self._take(context, observations, arrivals, nodes)

    def _track(
        self, context: StreamState, observations: Array, arrivals: Array, nodes: Array
    ) -> None:
        self._run(context, observations, arrivals, nodes, False)

    def _links(self) -> tuple[Array, Array]:
        sources, links = live_links(graph_of(self))
        likely = link_shares(sources, links) >= LIKELY
        return sources[likely], links[likely]

    def _take(
        self, context: StreamState, observations: Array, arrivals: Array, nodes: Array
    ) -> None:
        self._until_upkeep -= len(arrivals)  # First, so that Ctrl-C cannot make a review overdue.
        if self._reviewer.active:
            self._reviewer.keep(observations, arrivals, context._key)
        self._run(context, observations, arrivals, nodes, True)

    def _run(
        self,
        context: StreamState,
        observations: Array,
        arrivals: Array,
        nodes: Array,
        learn: bool,
        last: bool = False,
        trace: Trace = _NO_TRACE,
    ) -> None:
        graph = self._graph or graph_of(self)
        beam = context._place
        first = 0
        if beam is None:
            beam = context._place = new_beam(len(graph.gains))
        if self._actions_seen > len(self._model.shifts):
            self._model = with_actions(self._model, self.actions_seen)
        while (
            first := context._follow.call(
                graph, self._model, beam, observations, arrivals, nodes, trace, first, learn, last
            )
        ) != FINISHED:
            graph = self._make_room()

    def _upkeep(self, context: StreamState) -> None:
        """Reviews the kept steps if that is due, and sweeps a graph that was not rebuilt."""
        if self._reviewer.steps_left:
            self._sweep()
        else:
            review = self._reviewer.review(self._model, graph_of(self).gains)
            if review.calibration is not None:
                with self._renumbered(review.steps):
                    self._relearn(review.calibration, review.steps, context)
            elif not (review.puzzled and self._split(review.steps, context)):
                self._sweep()
        # A sweep takes time in proportion to the nodes, so large maps are swept less often.
        interval = max(_SWEEP_INTERVAL, 2 * self.n_nodes)
        self._until_upkeep = int(min(interval, self._reviewer.steps_left))

    def _sweep(self) -> None:
        sweep(graph_of(self), self._model, self._spared_from_id)
        self._spared_from_id = int(graph_of(self).tally["next_id"][0])

    def _split(self, steps: Steps, context: StreamState) -> bool:
        """Rebuilds the map with a node for each place that the steps tell apart, if they do."""
        gains = graph_of(self).gains
        split = find_split(steps.observations, steps.previous_actions, gains, self.max_nodes)
        if split is None:
            return False
        with self._renumbered(steps):
            self._start(steps.observations[0], 1 / gains)
            self._graph = build(graph_of(self), self._model, split, steps.previous_actions)
        self._reviewer.partly_split = not split.whole
        context._place = None
        observations, arrivals = (own[-_STEPS_TO_RELOCATE:] for own in steps.apart(context._key)[1])
        self._track(context, observations, arrivals, np.empty_like(arrivals))
        return True

    def _relearn(self, found: Calibration, steps: Steps, context: StreamState) -> None:
        """Learns the steps under a new model, and leaves `context` at the end of its own."""
        self._model = found.model
        self._start(steps.observations[0], found.units)
        if self._model.numbers["blurred"][0]:
            self._seed_nodes(steps, found.units)
        context._place = None
        others, own = steps.apart(context._key)
        self._run(self._new_state(), *others, np.empty_like(others[1]), True, last=True)
        self._run(context, *own, np.empty_like(own[1]), True)
        self._spared_from_id = int(graph_of(self).tally["next_id"][0]) - 2
        self._sweep()

    def _seed_nodes(self, steps: Steps, units: Array) -> None:
        """Puts nodes where dead reckoning bunches up. Else they would keep the first errors."""
        observations, arrivals, _ = steps
        trace = new_trace(len(arrivals), 1, len(units))
        nodes = np.empty_like(arrivals)
        self._run(self._new_state(), observations, arrivals, nodes, False, trace=trace)
        self._graph, slots = with_nodes(
            graph_of(self), find_places(trace.points[:, 0] / units) * units
        )
        self._graph.nodes["variance"][slots] = _SEED_DOUBT

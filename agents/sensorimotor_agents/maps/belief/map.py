"""BeliefMap: the steps of learning, and when each is taken."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from sensorimotor_agents.maps.base import Context, SensorimotorMap
from sensorimotor_agents.maps.belief.beam import NARROW_WIDTH, ROWS, Trace, new_beam, new_trace
from sensorimotor_agents.maps.belief.calibration import Calibration, calibrate, find_places
from sensorimotor_agents.maps.belief.learning import follow
from sensorimotor_agents.maps.belief.lookalikes import build, find_split
from sensorimotor_agents.maps.belief.model import new_model, with_actions
from sensorimotor_agents.maps.belief.upkeep import LIKELY, sweep
from sensorimotor_agents.maps.graph import NONE
from sensorimotor_agents.maps.links import link_shares, live_links
from sensorimotor_agents.maps.recent import MOST_KEPT_VALUES, Recent
from sensorimotor_agents.maps.room import with_nodes
from sensorimotor_agents.maps.scale import is_stuck, mismatch
from sensorimotor_agents.streams import START, Stream
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import Direct

_SWEEP_INTERVAL = 512
_FIRST_FINAL_REVIEW = 1024
_LAST_CALIBRATION = 16_384
_LAST_SPLIT = 300_000
_STEPS_TO_RELOCATE = 200
_SEED_DOUBT = 0.02
_NO_TRACE = new_trace(0, 0, 0)
_FOLLOW = Direct(follow)


@dataclass(kw_only=True, eq=False)
class BeliefMap(SensorimotorMap):
    """A map that keeps a belief over its nodes, and learns from where it turns out to have been.

    It moves the belief through the action's links and weighs it by the reading, so a stray reading
    neither misleads it nor leaves a node. It splits places that look alike. It finds the world's
    scale, its noise and how actions shift the readings by itself, and so has no settings of its
    own. It makes no random choice.
    """

    @property
    def may_restart(self) -> bool:
        """Whether the map still keeps its steps, to review them."""
        return self._reviewing

    @property
    def has_unsplit_places(self) -> bool:
        """Whether places that look alike are being told apart, and some are not yet."""
        return self._partly_split and self._reviewing

    def guesses(self, context: Context) -> list[tuple[int, float]]:
        """Returns the slots that a stream may be at, with their chances, best first.

        The chances add up to less than one if it may be at a place that has no node yet.
        """
        if context.place is None:
            return []
        beam, ids = context.place, self.graph.nodes["id"]
        row = beam.clock.item()[0] % ROWS
        return [
            (slot, math.exp(log_weight))
            for slot, node_id, _, log_weight, *_ in beam.guesses[row, : beam.sizes[row]].tolist()
            if 0 <= slot < len(ids) and ids[slot] == node_id
        ]

    def trace(self, stream: Stream) -> tuple[Array, Array]:
        """Returns each step's best few nodes. A place with no node counts for the best one's."""
        nodes = np.empty(len(stream.arrivals), np.int64)
        width = NARROW_WIDTH * (4 if self._model.numbers["look_alikes"][0] else 1)
        trace = new_trace(len(nodes), width, 0)
        self._run(Context(NONE), stream.observations, stream.arrivals, nodes, False, trace=trace)
        ids = np.where(trace.ids == NONE, nodes[:, None], trace.ids)
        return ids, trace.weights / trace.weights.sum(axis=1, keepdims=True)

    def estimate(self, context: Context) -> Array:
        """Returns the clean observation of the likeliest place, whether or not it has a node."""
        point: Array = context.place.points[context.place.clock.item()[0] % ROWS, 0]
        return point.copy()

    def _forget(self) -> None:
        super()._forget()
        self._model = new_model(0, 0)
        self._recent: Recent | None = None
        self._reviewing = True
        self._calibrated = False
        self._partly_split = False
        self._until_upkeep, self._review_size = 2, 2
        self._spared_from_id = 0

    def _fit(self, stream: Stream) -> Self:
        super()._fit(stream)
        if len(stream.arrivals) and stream.pending == START:
            nothing = np.zeros(0, np.int64)
            self._run(self._context, stream.observations[:0], nothing, nothing, True, last=True)
            self._warn_of_limit()
        return self

    def _learn(self, context: Context, observations: Array, arrivals: Array, nodes: Array) -> None:
        if self._graph is None:
            self._model = new_model(1, observations.shape[1])
            self._start(observations[0], np.ones(observations.shape[1]))
        while (steps := self._until_upkeep) <= len(arrivals):
            self._take(context, observations[:steps], arrivals[:steps], nodes[:steps])
            self._upkeep(context, nodes[steps - 1 : steps])
            observations = observations[steps:]
            arrivals = arrivals[steps:]
            nodes = nodes[steps:]
        if len(arrivals):
            self._take(context, observations, arrivals, nodes)

    def _track(self, context: Context, observations: Array, arrivals: Array, nodes: Array) -> None:
        self._run(context, observations, arrivals, nodes, False)

    def _links(self) -> tuple[Array, Array]:
        sources, links = live_links(self.graph)
        likely = link_shares(sources, links) >= LIKELY
        return sources[likely], links[likely]

    def _take(self, context: Context, observations: Array, arrivals: Array, nodes: Array) -> None:
        if self._reviewing:
            self._recent = self._recent or Recent(observations.shape[1])
            self._recent.extend(observations, arrivals, context.key)
        self._until_upkeep -= len(arrivals)
        self._run(context, observations, arrivals, nodes, True)

    def _run(
        self,
        context: Context,
        observations: Array,
        arrivals: Array,
        nodes: Array,
        learn: bool,
        last: bool = False,
        trace: Trace = _NO_TRACE,
    ) -> None:
        graph = self._graph or self.graph
        beam = context.place
        first = 0
        if beam is None or len(beam.point) != self._sensors:
            beam = context.place = new_beam(len(graph.gains))
        if self.actions_seen > len(self._model.shifts):
            self._model = with_actions(self._model, self.actions_seen)
        stream = self._model, beam, observations, arrivals, nodes, trace
        while (done := _FOLLOW.call(graph, *stream, first, learn, last)) < 0:
            graph = self._make_room()
            first = -1 - done

    def _upkeep(self, context: Context, latest_node: Array) -> None:
        """Reviews the kept steps if that is due, and else sweeps."""
        recent = self._recent
        if recent is not None and recent.size == self._review_size:
            self._review(recent, context)
        else:
            self._sweep()
        # A sweep takes time in proportion to the nodes, so large maps are swept less often.
        self._until_upkeep = max(_SWEEP_INTERVAL, 2 * self.n_nodes)
        if self._recent is not None:
            self._until_upkeep = min(self._until_upkeep, self._review_size - self._recent.size)
        # With no steps the kernel just names the stream's node, which may have been replaced.
        nothing = np.zeros((0, len(self.graph.gains)))
        self._run(context, nothing, latest_node[:0], latest_node, False)

    def _sweep(self) -> None:
        sweep(self.graph, self._model, self._spared_from_id)
        self._spared_from_id = int(self.graph.tally["next_id"][0])

    def _review(self, recent: Recent, context: Context) -> None:
        """Learns the kept steps again if they call for another model, and sets the next review."""
        steps = recent.by_stream()
        numbers = self._model.numbers[0]
        observations, arrivals, _ = steps
        found = None
        early = recent.size < _FIRST_FINAL_REVIEW
        if recent.size <= _LAST_CALIBRATION and not self._calibrated:
            found = calibrate(observations, arrivals, max(int(arrivals.max()) + 1, 1))
        blurred = found is not None and bool(found.model.numbers["blurred"][0])
        if found is not None:
            agrees = mismatch(found.units, self.graph.gains) < 0.1
            self._calibrated = bool(agrees and not (blurred or early or is_stuck(observations)))
        # Clean readings with futures that differ hint at places that look alike.
        clean = numbers["tight_share"] > 0.97 and numbers["tight"] < 0.01
        puzzled = clean and not early and (numbers["surprises"] > 3 or self._partly_split)
        if found is not None and not self._calibrated:
            self._relearn(found, *steps, context)
        elif not (puzzled and self._split(*steps, context)):
            self._sweep()
        numbers["surprises"] = 0

        growth = 2 if recent.size < _LAST_CALIBRATION else 1.5
        if blurred and recent.size >= 256:
            growth = 4  # Relearning blurred steps is slow.
        self._review_size = int(recent.size * growth)
        if recent.size < _LAST_CALIBRATION:
            self._review_size = min(self._review_size, _LAST_CALIBRATION)
            done = self._calibrated and not clean
        else:
            too_many = self._review_size * len(self.graph.gains) > MOST_KEPT_VALUES
            done = too_many or self._review_size > _LAST_SPLIT or not puzzled
        if done:
            self._recent = None
            self._review_size = _FIRST_FINAL_REVIEW
            self._reviewing = not self._calibrated and is_stuck(observations)

    def _split(
        self, observations: Array, arrivals: Array, streams: Array, context: Context
    ) -> bool:
        """Rebuilds the map with a node for each place that the steps tell apart, if they do."""
        gains = self.graph.gains
        split = find_split(observations, arrivals, gains, self.max_nodes)
        if split is None:
            return False
        self._start(observations[0], 1 / gains)
        self._graph = build(self.graph, self._model, split, arrivals)
        self._partly_split = not split.whole
        context.place = None
        own = np.flatnonzero(streams == context.key)[-_STEPS_TO_RELOCATE:]
        self._track(context, observations[own], arrivals[own], np.empty(len(own), np.int64))
        return True

    def _relearn(
        self,
        found: Calibration,
        observations: Array,
        arrivals: Array,
        streams: Array,
        context: Context,
    ) -> None:
        self._model = found.model
        nodes = np.empty(len(arrivals), np.int64)
        self._start(observations[0], found.units)
        if self._model.numbers["blurred"][0]:
            # Left to find nodes as it goes, the map would lock on to the first readings' errors.
            trace = new_trace(len(arrivals), 1, observations.shape[1])
            self._run(Context(NONE), observations, arrivals, nodes, False, trace=trace)
            places = find_places(trace.points[:, 0] / found.units) * found.units
            self._graph, slots = with_nodes(self.graph, places)
            self._graph.nodes["doubt"][slots] = _SEED_DOUBT
        self._replay(observations, arrivals, streams, context)

    def _replay(
        self, observations: Array, arrivals: Array, streams: Array, context: Context
    ) -> None:
        """Learns kept steps on the present graph, and leaves `context` at the end of its own."""
        context.place = None
        others = Context(NONE)
        own = streams == context.key
        for rows, each in ((~own, others), (own, context)):
            nodes = np.empty(rows.sum(), np.int64)
            self._run(each, observations[rows], arrivals[rows], nodes, True, last=each is others)
        self._spared_from_id = int(self.graph.tally["next_id"][0]) - 2
        self._sweep()

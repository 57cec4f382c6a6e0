"""BeliefMap: its interface, and the order in which it learns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sensorimotor_agents.core.interrupts import postponed_interrupt
from sensorimotor_agents.core.sketching import Sketcher, new_sketcher
from sensorimotor_agents.core.streams import START, Stream
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.belief import installing, learning, priors, refitting, review
from sensorimotor_agents.maps.belief.emission import is_distinct
from sensorimotor_agents.maps.belief.estimation import Fit
from sensorimotor_agents.maps.belief.model import (
    ROWS,
    Beam,
    Trace,
    derived,
    new_beam,
    new_model,
    new_trace,
)
from sensorimotor_agents.maps.changes import ChangeModel, Passage
from sensorimotor_agents.maps.graph.links import likely_links
from sensorimotor_agents.maps.graph.nodes import NONE, live_slots
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.maps.recent import Recent, Steps
from sensorimotor_agents.maps.renumbering import Renumbering, by_majority
from sensorimotor_agents.maps.sensors import Data, prepare
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_agents.maps.summary import Findings, describe_findings
from sensorimotor_gym.arrays import Array, locked
from sensorimotor_gym.checks import check_positive
from sensorimotor_gym.settings import guard_settings

_NO_TRACE = new_trace()


@guard_settings()
@dataclass(kw_only=True, eq=False)
class BeliefMap(SensorimotorMap):
    """A hidden Markov model of a world, whose states are the nodes of a map.

    It keeps a belief over its nodes, so a stray reading neither misleads it nor leaves a node, and
    it tells apart places that look alike. It finds the world's scale, its noise and the sensors
    that matter by itself. The same steps always give the same map.

    Args:
        resolution: For a smooth world, how far apart nodes are, in the readings' units. By default
            the map chooses the spacing that predicts best.
    """

    resolution: float | None = None

    _kernel = learning.follow

    def __post_init__(self) -> None:
        self._changes: tuple[tuple[int, int], ChangeModel] | None
        if self.resolution is not None:
            self.resolution = check_positive("resolution", self.resolution)
        super().__post_init__()

    @property
    def may_restart(self) -> bool:
        """Whether the map is so young that a review may give all its nodes new ids."""
        return self._schedule.steps < priors.YOUNG

    @property
    def may_rebuild(self) -> bool:
        """Whether the map may yet split or merge its nodes, which it always may."""
        return True

    @property
    def has_unsplit_places(self) -> bool:
        """Whether the last review was still telling look-alikes apart."""
        return self._schedule.is_splitting

    @locked
    def score(self, observations: Any, actions: Any, episode_starts: Any = None) -> float:
        """Returns the mean log density that the map gives to each reading, from the steps before.

        It is in the readings' own units, over the sensors that the map does not ignore.
        """
        stream = self._check_new_stream(observations, actions, episode_starts)
        if not len(stream.previous_actions):
            raise ValueError("score needs at least one observation, got none")
        return float(self._follow(stream, 1).log_likelihoods.mean()) + self._log_unit()

    @locked
    def forecast(self, observations: Any, actions: Any, episode_starts: Any = None) -> Array:
        """Returns the reading that is expected after each action. It is causal.

        Row t is for `observations[t + 1]`. Where places are distinct it is the mean prototype that
        the links lead to, and elsewhere the present reading plus a learned change.
        """
        stream = self._check_new_stream(observations, actions, episode_starts)
        if (
            self._sketcher
            or is_distinct(self._model.noise, 1)
            or self._kept.size < priors.SHIFTS[0]
        ):
            return super().forecast(observations, actions, episode_starts)
        taken = np.append(actions, START).astype(np.int64)[: len(stream.observations)]
        passage = self._passage(
            stream.observations.astype(float, "C"), stream.previous_actions, taken
        )
        return self._change_model().forecast(passage)[: len(actions)]

    @locked
    def summary(self) -> str:
        """Returns a few sentences on what the map holds, and on whether it explains its data."""
        if not self.n_nodes or not self._kept.size:
            return super().summary()
        graph, noise = graph_of(self), self._model.noise
        ignored, steps = (
            None if self._sketcher else graph.gains == 0,
            min(self._kept.size, priors.LATEST),
        )
        share = float(noise["outlier_share"][0] + noise["misread_share"][0] / priors.MISREAD_CREDIT)
        findings = Findings(
            steps, ignored, share, is_distinct(noise, 1), self._change_model().errors
        )
        return "\n".join([super().summary(), *describe_findings(graph, findings)])

    def _change_model(self) -> ChangeModel:
        """Returns the regression on the latest steps, which is kept until the map learns more."""
        age = self._schedule.steps, graph_of(self).tally["steps"].item()
        if self._changes is None or self._changes[0] != age:
            readings, actions, _ = self._kept.by_stream(priors.LATEST)
            passage = self._passage(readings, actions, np.append(actions[1:], START))
            self._changes = age, ChangeModel(passage, graph_of(self).gains > 0)
        return self._changes[1]

    def _passage(self, readings: Array, previous_actions: Array, actions: Array) -> Passage:
        graph, nodes = graph_of(self), np.empty_like(actions)
        self._run(self._new_state(), readings, previous_actions, nodes)
        slots = live_slots(graph)[np.searchsorted(self.node_ids, nodes)]
        return Passage(readings, previous_actions, actions, nodes, graph.vectors[slots])

    def hypotheses(self, context: StreamState) -> list[tuple[int, float]]:
        """Returns the slots that a stream may be at, with their chances, best first.

        The chances add up to less than one if it may be at a place that has no node yet.
        """
        if context._place is None:
            return []
        beam, ids = context._place, graph_of(self).nodes["id"]
        row = beam.clock.item()[0] % ROWS
        found = beam.hypotheses[row, : beam.steps.item(row)[0]].tolist()
        return [
            (slot, p) for slot, node, p, _, _ in found if 0 <= slot < len(ids) and ids[slot] == node
        ]

    def likeliest(self, context: StreamState) -> tuple[int, int, float]:
        """Returns the slot, the id and the chance of a stream's best hypothesis, after a `step`."""
        beam = context._place
        slot, node, chance, _, _ = beam.hypotheses.item(beam.clock.item()[0] % ROWS, 0)
        return slot, NONE if slot == NONE else node, chance

    def estimate(self, context: StreamState) -> Array:
        """Returns the clean observation of the likeliest place, whether or not it has a node."""
        if (beam := context._place) is None:
            raise ValueError("this stream is at no node yet; call step first")
        row = beam.clock.item()[0] % ROWS
        slot, place, *_ = beam.hypotheses.item(row, 0)
        if slot == NONE and self._sketcher is None:
            return np.array(beam.points[row, place])
        return self._prototypes((self.hypotheses(context) or [(0, 1.0)])[0][0])

    def _prototypes(self, slots: Any) -> Array:
        table = self._model.album[:, :-1] if self._sketcher else graph_of(self).vectors
        return np.array(table[slots], np.float64)

    def _links(self) -> tuple[Array, Array]:
        return likely_links(graph_of(self), self._model.bounds["least_link_share"][0])

    def _log_unit(self) -> float:
        gains = graph_of(self).gains
        return float(np.log(gains[gains > 0] / math.sqrt(2 * math.pi)).sum())

    def _trace(self, stream: Stream, best_only: bool = False) -> tuple[Array, Array]:
        """Returns each step's best few nodes. A place with no node counts for the best one's."""
        width = priors.NEW_PLACES * (4 if graph_of(self).nodes["value"].any() else 1)
        return self._follow(stream, 1 if best_only else width)[:2]

    def _follow(self, stream: Stream, width: int) -> Trace:
        state, traces = self._new_state(), [new_trace(0, width)]
        for observations, actions in stream.parts():
            traces.append(new_trace(len(actions), width))
            self._run(state, self._read(observations), actions, actions.copy(), trace=traces[-1])
        return Trace(*map(np.concatenate, zip(*traces, strict=True)))

    def _forget(self) -> None:
        super()._forget()
        self._schedule, self._kept = review.Schedule(), Recent(0)
        self._sketcher: Sketcher | None = None
        self._changes = None

    def _is_routine(self) -> bool:
        return self._schedule.check > self._schedule.steps + 1 and self._graph is not None

    def _can_use(self, place: Any) -> bool:
        fits = (
            isinstance(place, Beam) and (len(place.point), place.pictures.shape[1]) == self._sizes()
        )
        return fits and bool(place.steps["previous_action"].max() < max(self.actions_seen, 1))

    def _sizes(self) -> tuple[int, int]:
        """Returns how many values the model reads and, if they are a sketch, how many pixels."""
        sensors = self._sensors or 0
        return (self._sketcher.size, sensors) if self._sketcher else (sensors, 0)

    def _read(self, observations: Array) -> Array:
        return self._sketcher.sketch(observations) if self._sketcher else observations

    def _end_episode(self, state: StreamState) -> None:
        beam = state._place
        if (
            beam is not None and (clock := beam.clock.item())[0] > clock[1]
        ):  # Some step still waits.
            nothing = np.zeros(0, np.int64)
            self._run(state, np.zeros((0, self._sizes()[0])), nothing, nothing, learning.LAST)

    def _looks(self) -> tuple[Array, float]:
        values, share = graph_of(self).nodes["value"], self._model.noise["misread_share"][0]
        labels = np.where(values > 0, values, -np.arange(len(values)))
        return np.unique(labels, return_inverse=True)[1], float(share / priors.MISREAD_CREDIT)

    @property
    def _is_blurred(self) -> bool:
        return not is_distinct(self._model.noise, 1)

    def _kept_steps(self, state: StreamState) -> tuple[Array, Array] | None:
        return self._kept.by_stream().apart(state._key)[1]

    def _learn(self, state: StreamState, observations: Array, actions: Array, nodes: Array) -> None:
        if self._graph is None:
            self._sketcher = new_sketcher(self._shape)
            sensors, pixels = self._sizes()
            self._start(self._read(observations[:1])[0], np.full(sensors, self.resolution or 1.0))
            self._model, self._kept = new_model(graph_of(self), pixels), Recent(sensors)
        while len(nodes):
            steps = self._schedule.check - self._schedule.steps
            self._take(state, observations[:steps], actions[:steps], nodes[:steps])
            if self._schedule.steps >= self._schedule.check:
                self._check_up(state)
                nodes[steps - 1] = learning.name_node(graph_of(self), self._model, state._place)
            observations, actions, nodes = observations[steps:], actions[steps:], nodes[steps:]

    def _track(self, state: StreamState, observations: Array, actions: Array, nodes: Array) -> None:
        readings = state._in_place(self._read(observations)) if self._sketcher else observations
        self._run(state, readings, actions, nodes)

    def _take(self, state: StreamState, observations: Array, actions: Array, nodes: Array) -> None:
        readings, pictures = observations, learning.NO_PICTURES
        if self._sketcher:
            readings, pictures = state._in_place(self._read(observations)), observations
        self._schedule.steps += len(nodes)  # First, so that Ctrl-C cannot make a check overdue.
        self._kept.extend(readings, actions, state._key)
        self._run(state, readings, actions, nodes, learning.LEARN, pictures)

    def _run(
        self,
        state: StreamState,
        readings: Array,
        actions: Array,
        nodes: Array,
        task: int = learning.TRACK,
        pictures: Array = learning.NO_PICTURES,
        trace: Trace = _NO_TRACE,
    ) -> None:
        graph, beam, first = self._graph or graph_of(self), state._place, 0
        if beam is None:
            beam = state._place = new_beam(*self._sizes())
        while (
            first := state._follow.call(
                graph, self._model, beam, readings, pictures, actions, nodes, trace, first, task
            )
        ) >= 0:
            with postponed_interrupt():
                graph = self._make_room()
                self._model = derived(graph, *self._model[:6])

    def _check_up(self, state: StreamState) -> None:
        schedule, kept = self._schedule, self._kept
        capacity = min(priors.KEPT_STEPS, priors.KEPT_VALUES // self._sizes()[0])
        is_lost = review.is_lost(self._model) and not schedule.failures
        if is_lost or schedule.steps >= schedule.review:
            self._review(state, 2 * kept.size >= min(schedule.steps, capacity))
        if kept.size >= capacity:
            kept.drop_oldest(kept.size - capacity // 2)
        schedule.plan(kept.size, capacity - kept.size)

    def _review(self, state: StreamState, may_search: bool) -> None:
        """Estimates the noise, searches if anything is unexplained, and prunes the graph."""
        graph, sums, evidence = graph_of(self), self._model.statistics, state._evidence
        signs = self._log_unit(), evidence is not None and evidence.is_unexplained
        self._model, doubts = review.diagnose(graph, self._model, self._schedule, *signs)
        found = None
        if may_search and (any(doubts) or self.resolution):
            steps = self._kept.by_stream()
            if data := prepare(*steps[:2], priors.LEAST_DEVIATION, not self._sketcher):
                if evidence is not None:
                    own = (steps.streams == state._key).nonzero()[0]
                    data.outcomes[own] = evidence.outcomes(len(own))
                    data.outcomes[data.actions == START] = -1
                settings = self._schedule, doubts, self.resolution
                if found := refitting.better_fit(data, graph, self._model, *settings):
                    self._install(state, steps, data, *found)
        graph = self._graph = installing.prune(graph_of(self), self._model.noise)
        refits = not found and sums["jumps"][0] + sums["births"][0] > priors.NEWS * sums["steps"][0]
        self._model = derived(graph, *review.updated(graph, self._model, refits)[:6])

    def _install(self, state: StreamState, steps: Steps, data: Data, fit: Fit, old: Array) -> None:
        """Replaces the map by a fit, and puts a stream at the end of its own steps there."""
        old_ids, is_young = graph_of(self).nodes["id"].copy(), self._schedule.steps <= priors.YOUNG
        settings = data, fit, old, not is_young
        self._graph, self._model, new = installing.install(graph_of(self), self._model, *settings)
        ids = self._graph.nodes["id"]
        renamed = {a: b for a, b in by_majority(old_ids[old], ids[new]).items() if a != b}
        latest = Renumbering(renamed, steps.streams, ids[new])
        self._renumbering = self._renumbering.then(latest).among(ids)
        self._restarts, self._revisions = self._restarts + is_young, self._revisions + 1
        state._place = None
        readings, actions = (own[-priors.RELOCATION :] for own in steps.apart(state._key)[1])
        self._run(state, readings, actions, np.empty_like(actions))

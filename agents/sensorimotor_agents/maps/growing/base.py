"""What the maps that commit to one winner a step have in common."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.capacity import has_room
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, holds
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.maps.recent import Recent
from sensorimotor_agents.maps.scale import estimate_units, find_glitches, is_stuck, mismatch
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_positive
from sensorimotor_gym.compiling import generic, inline, kernel
from sensorimotor_gym.settings import guard_settings

CURSOR = np.dtype([("slot", "i8"), ("id", "i8"), ("level", "f8")])

_SCALE_TOLERANCE = 0.05
SCALE_CHECKS = (2, 8, 32, 128, 512, 1024)
"""The steps at which a map that finds its own unit looks at it again."""


class Place(NamedTuple):
    """Where a stream stands.

    Attributes:
        cursor: One record: the last winner, and a number that the map carries from step to step.
        memory: A vector that the map carries from step to step.
    """

    cursor: Array
    memory: Array


def new_place(sensors: int) -> Place:
    """Returns the place of a stream that has not begun."""
    return Place(np.array([(NONE, NONE, 0)], CURSOR), np.zeros(sensors))


@inline
def last_winner(graph: Graph, place: Place, previous_action: int) -> int:
    """Returns the slot of the winner before this step, or NONE if there is none to link from."""
    cursor = place.cursor[0]
    found = previous_action != START and holds(graph, cursor["slot"], cursor["id"])
    return int(cursor["slot"]) if found else NONE


@generic
def find_winner(
    rule: Any, graph: Graph, place: Place, observation: Array, previous_action: int, learn: bool
) -> int:
    """One step of a map's algorithm, which returns the slot of the winner.

    Each map registers its own for its rule: a named tuple round the record of its settings.
    """
    raise NotImplementedError


@kernel
def follow(
    rule: Any,
    graph: Graph,
    place: Place,
    observations: Array,
    previous_actions: Array,
    nodes: Array,
    first: int,
    learn: bool,
) -> int:
    """Runs a map over a stream from step `first`. Returns early if the graph needs room."""
    for t in range(first, len(nodes)):
        if learn and not has_room(graph):
            return t
        winner = find_winner(rule, graph, place, observations[t], previous_actions[t], learn)
        nodes[t] = graph.nodes[winner]["id"]
        place.cursor[0]["slot"] = winner
        place.cursor[0]["id"] = nodes[t]
    return len(nodes)


@guard_settings()
@dataclass(kw_only=True, eq=False)
class GrowingMap(SensorimotorMap):
    """A map that one kernel grows, step by step.

    Args:
        unit: The distance between neighbouring places, in which the other settings measure. By
            default it is found for each sensor from the first 1,024 steps; whenever that estimate
            changes, those steps are learned again.
    """

    unit: float | None = None

    TABLE_I: ClassVar[dict[str, Any]]
    _rule_type: ClassVar[type]
    _record_type: ClassVar[np.dtype[Any]]
    """The record that holds the kernel's settings, and any numbers that it keeps."""
    _kernel = follow

    def __post_init__(self) -> None:
        if self.unit is not None:
            self.unit = check_positive("unit", self.unit)
        self._check_settings()
        super().__post_init__()

    @classmethod
    def table_i(cls, **changes: Any) -> Self:
        """Returns a map with the settings printed in Table I of Ezenkwu and Starkey."""
        return cls(**cls.table_i_settings() | changes)

    @classmethod
    def table_i_settings(cls) -> dict[str, Any]:
        """Returns those settings, with the paper's unit and its cap on nodes."""
        return {"unit": 1.0, "max_nodes": 300, **cls.TABLE_I}

    @property
    def may_restart(self) -> bool:
        """Whether the map is still finding its unit."""
        return self._calibrating

    def hypotheses(self, context: StreamState) -> list[tuple[int, float]]:
        """Returns the slot of a stream's last winner, as the one certain hypothesis."""
        if context._place is None:
            return []
        slot, node_id, _ = context._place.cursor.item()
        return [(slot, 1.0)] if holds(graph_of(self), slot, node_id) else []

    def estimate(self, context: StreamState) -> Array:
        """Returns the prototype of a stream's last winner."""
        slots = self.hypotheses(context)
        if not slots:
            raise ValueError("this stream is at no node yet; call step first")
        prototype: Array = graph_of(self).vectors[slots[0][0], : self._sensors]
        return prototype.copy()

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _is_routine(self) -> bool:
        return not self._calibrating and self._graph is not None

    def _can_use(self, place: Any) -> bool:
        return isinstance(place, Place) and len(place.memory) == self._sensors

    def _forget(self) -> None:
        super()._forget()
        self._recent: Recent | None = None
        self._calibrating = self.unit is None
        record = np.zeros(1, self._record_type)
        for setting in fields(self):
            if setting.name in (record.dtype.names or ()):
                record[setting.name] = getattr(self, setting.name)
        self._rule = self._rule_type(record)

    def _learn(
        self, state: StreamState, observations: Array, previous_actions: Array, nodes: Array
    ) -> None:
        if self._graph is None:
            self._start(observations[0], np.full(observations.shape[1], self.unit or 1.0))
        while self._calibrating and len(previous_actions):
            done = self._calibrate(state, observations, previous_actions, nodes)
            observations = observations[done:]
            previous_actions = previous_actions[done:]
            nodes = nodes[done:]
        self._run(state, observations, previous_actions, nodes, True)

    def _track(
        self, state: StreamState, observations: Array, previous_actions: Array, nodes: Array
    ) -> None:
        self._run(state, observations, previous_actions, nodes, False)

    def _run(
        self,
        state: StreamState,
        observations: Array,
        previous_actions: Array,
        nodes: Array,
        learn: bool = True,
    ) -> None:
        graph = self._graph or graph_of(self)
        place = state._place
        if place is None:
            place = state._place = new_place(len(graph.gains))
        done = 0
        while (
            done := state._follow.call(
                self._rule, graph, place, observations, previous_actions, nodes, done, learn
            )
        ) < len(nodes):
            graph = self._make_room()

    _take = _run

    def _calibrate(
        self, state: StreamState, observations: Array, previous_actions: Array, nodes: Array
    ) -> int:
        """Learns up to the next look at the scale, and returns the number of steps taken."""
        recent = self._recent = self._recent or Recent(observations.shape[1])
        due = next(size for size in SCALE_CHECKS if size > recent.size)
        steps = min(due - recent.size, len(previous_actions))
        recent.extend(observations[:steps], previous_actions[:steps], state._key)
        self._run(state, observations[:steps], previous_actions[:steps], nodes[:steps], True)
        if recent.size < due:
            return steps
        seen = recent.by_stream()
        units = estimate_units(seen.observations, seen.previous_actions)
        gains, is_last = graph_of(self).gains, due == SCALE_CHECKS[-1]
        stuck = is_last and is_stuck(seen.observations)
        # The scale of a robot that stands still is no reason to begin again.
        if units is not None and mismatch(units, gains) > (1 if stuck else _SCALE_TOLERANCE):
            with self._renumbered(seen):
                self._start(seen.observations[find_glitches(seen.observations).argmin()], units)
                owners = self._new_state(), state
                for owner, part in zip(owners, seen.apart(state._key), strict=True):
                    if len(part[1]):
                        self._run(owner, *part, np.empty_like(part[1]), True)
            nodes[steps - 1] = state._place.cursor["id"][0]
        if stuck:
            recent.drop_oldest(due - SCALE_CHECKS[-2])
        elif is_last:
            self._recent, self._calibrating = None, False
        return steps

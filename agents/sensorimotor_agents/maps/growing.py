"""What the maps that commit to one winner a step have in common."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.context import Context
from sensorimotor_agents.maps.graph import NONE, Graph, holds
from sensorimotor_agents.maps.recent import Recent
from sensorimotor_agents.maps.room import has_room
from sensorimotor_agents.maps.scale import estimate_units, is_stuck, mismatch
from sensorimotor_agents.streams import START
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_positive
from sensorimotor_gym.compiling import Direct, generic, inline, kernel

CURSOR = np.dtype([("slot", "i8"), ("id", "i8"), ("level", "f8")])

_SCALE_TOLERANCE = 0.05
_SCALE_CHECKS = (2, 8, 32, 128, 512, 1024)
"""The steps at which a map that finds its own unit looks at it again."""


class Place(NamedTuple):
    """Where a stream stands.

    Attributes:
        cursor: One record: the last winner, and a number that the map carries from step to step.
        memory: A vector that the map carries from step to step.
    """

    cursor: Array
    memory: Array


@inline
def last_winner(graph: Graph, place: Place, arrival: int) -> int:
    """Returns the slot of the winner before this step, or NONE if there is none to link from."""
    cursor = place.cursor[0]
    found = arrival != START and holds(graph, cursor["slot"], cursor["id"])
    return int(cursor["slot"]) if found else NONE


@generic
def find_winner(
    rule: Any, graph: Graph, place: Place, observation: Array, arrival: int, learn: bool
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
    arrivals: Array,
    nodes: Array,
    first: int,
    learn: bool,
) -> int:
    """Runs a map over a stream from step `first`. Returns early if the graph needs room."""
    for t in range(first, len(nodes)):
        if learn and not has_room(graph):
            return t
        winner = find_winner(rule, graph, place, observations[t], arrivals[t], learn)
        nodes[t] = graph.nodes[winner]["id"]
        place.cursor[0]["slot"] = winner
        place.cursor[0]["id"] = nodes[t]
    return len(nodes)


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
    _follow: ClassVar[Direct[Callable[..., int]]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._follow = Direct(follow)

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

    def guesses(self, context: Context) -> list[tuple[int, float]]:
        """Returns the slot of a stream's last winner, as the one certain guess."""
        if context.place is None:
            return []
        slot, node_id, _ = context.place.cursor.item()
        return [(slot, 1.0)] if holds(self.graph, slot, node_id) else []

    def estimate(self, context: Context) -> Array:
        """Returns the prototype of a stream's last winner."""
        prototype: Array = self.graph.vectors[context.place.cursor["slot"][0], : self._sensors]
        return prototype.copy()

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _forget(self) -> None:
        super()._forget()
        self._recent: Recent | None = None
        self._calibrating = self.unit is None
        record = np.zeros(1, self._record_type)
        for setting in fields(self):
            if setting.name in (record.dtype.names or ()):
                record[setting.name] = getattr(self, setting.name)
        self._rule = self._rule_type(record)

    def _learn(self, context: Context, observations: Array, arrivals: Array, nodes: Array) -> None:
        if self._graph is None:
            self._start(observations[0], np.full(observations.shape[1], self.unit or 1.0))
        while self._calibrating and len(arrivals):
            done = self._calibrate(context, observations, arrivals, nodes)
            observations = observations[done:]
            arrivals = arrivals[done:]
            nodes = nodes[done:]
        self._run(context, observations, arrivals, nodes, True)

    def _track(self, context: Context, observations: Array, arrivals: Array, nodes: Array) -> None:
        self._run(context, observations, arrivals, nodes, False)

    def _run(
        self, context: Context, observations: Array, arrivals: Array, nodes: Array, learn: bool
    ) -> None:
        graph = self._graph or self.graph
        place = context.place
        if place is None or len(place.memory) != self._sensors:
            place = context.place = Place(np.array([(NONE, NONE, 0)], CURSOR), graph.gains * 0)
        run, rule = self._follow, self._rule
        done = run.call(rule, graph, place, observations, arrivals, nodes, 0, learn)
        while done < len(nodes):
            graph = self._make_room()
            done = run.call(rule, graph, place, observations, arrivals, nodes, done, learn)

    def _calibrate(
        self, context: Context, observations: Array, arrivals: Array, nodes: Array
    ) -> int:
        """Learns up to the next look at the scale, and returns the number of steps taken."""
        recent = self._recent = self._recent or Recent(observations.shape[1])
        due = next(size for size in _SCALE_CHECKS if size > recent.size)
        steps = min(due - recent.size, len(arrivals))
        recent.extend(observations[:steps], arrivals[:steps], context.key)
        self._run(context, observations[:steps], arrivals[:steps], nodes[:steps], True)
        if recent.size < due:
            return steps
        seen = recent.by_stream()
        units = estimate_units(seen.observations, seen.arrivals)
        if units is not None and mismatch(units, self.graph.gains) > _SCALE_TOLERANCE:
            self._start(seen.observations[0], units)
            for owner, part in zip((Context(NONE), context), seen.apart(context.key), strict=True):
                self._run(owner, *part, np.empty_like(part[1]), True)
            nodes[steps - 1] = context.place.cursor["id"][0]
        if due == _SCALE_CHECKS[-1]:
            self._recent = None
            self._calibrating = is_stuck(seen.observations)
        return steps

"""How a map follows streams one step at a time, grows, and starts afresh."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sensorimotor_agents.core.interrupts import postponed_interrupt
from sensorimotor_agents.core.limits import take_refusal, warn_of_limit
from sensorimotor_agents.core.streams import MAX_ACTIONS, START, Stream, check_actions
from sensorimotor_agents.maps.graph.capacity import new_graph, with_room
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_agents.maps.graph_view import GraphView, graph_of
from sensorimotor_agents.maps.recent import Steps
from sensorimotor_agents.maps.renumbering import SURE, Renumbering, by_majority, from_ids
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_gym.arrays import Array, locked
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.settings import guard_settings

MAX_NODES = 2**22


@guard_settings()
@dataclass(kw_only=True, eq=False)
class OnlineMap(GraphView):
    """The part of `SensorimotorMap` that each kind of map fills in."""

    max_nodes: int = 100_000
    n_actions: int | None = None
    seed: int | None = None

    has_action_links: ClassVar[bool] = True
    _kernel: ClassVar[Any]
    """What follows a stream."""

    def __post_init__(self) -> None:
        self.max_nodes = check_integer("max_nodes", self.max_nodes, 2, MAX_NODES)
        if self.n_actions is not None:
            self.n_actions = check_integer("n_actions", self.n_actions, 1, MAX_ACTIONS)
        if self.seed is not None:
            self.seed = check_integer("seed", self.seed)
        self._n_fits = 0
        self._forget()

    def _forget(self) -> None:
        self._graph = None
        self._sensors: int | None = None
        self._actions_seen = self.n_actions or 0
        self._stream = self._new_state(0)
        self._n_streams = 0
        self._pending = START
        self._restarts = self._revisions = 0
        self._shape: tuple[int, ...] = ()
        self._renumbering = from_ids({})
        self._hides_ids = False
        self._owes_warning = False

    @locked
    def new_context(self) -> StreamState:
        """Returns the state of a new stream, for `step`."""
        self._n_streams += 1
        return self._new_state(self._n_streams)

    def step(
        self, context: StreamState, observation: Any, action: int | None, learn: bool = True
    ) -> int:
        """Follows a stream by one observation, and returns the id of its node.

        Args:
            context: The stream's state, from `new_context`.
            observation: An array of sensor values, such as a picture.
            action: The action that led to the observation, or None at the start of an episode.
            learn: Whether the map may change.
        """
        with self._lock:
            is_own = type(context) is StreamState and context._map is self
            if not is_own or context._n_fits != self._n_fits:
                self._adopt(context)
            observations, previous_actions, nodes = context._as_stream(observation, self._sensors)
            if action is None:
                action = START
            elif type(action) is not int or not 0 <= action < self._actions_seen:
                action = int(check_actions([action], self.n_actions or MAX_ACTIONS)[0])
                self.expect_actions(action + 1 if learn else 0)
            previous_actions[0] = action
            if not learn:
                self._track(context, observations, previous_actions, nodes)
            elif self._is_routine():
                self._take(context, observations, previous_actions, nodes)
            else:
                with postponed_interrupt():
                    if self._graph is None:
                        self._sensors, self._shape = observations.shape[1], np.shape(observation)
                    self._learn(context, observations, previous_actions, nodes)
            if self._owes_warning:
                self._warn_of_limit()
            node: int = nodes.item()
        return node

    def hypotheses(self, context: StreamState) -> list[tuple[int, float]]:
        """Returns the graph's slots that a stream may be at, with their chances, best first."""
        raise NotImplementedError

    def likeliest(self, context: StreamState) -> tuple[int, int, float]:
        """Returns the slot, the id and the chance of a stream's best hypothesis, after a `step`.

        The slot and the id are NONE at a place that has no node.
        """
        slot, chance = (self.hypotheses(context) or [(NONE, 0.0)])[0]
        return slot, NONE if slot == NONE else graph_of(self).nodes["id"].item(slot), chance

    def estimate(self, context: StreamState) -> Array:
        """Returns the clean observation that the map takes a stream to be at, after a `step`."""
        raise NotImplementedError

    @locked
    def expect_actions(self, count: int) -> None:
        """Lets `predict` and `forecast` take that many actions, though some have not been seen."""
        limit = self.n_actions or MAX_ACTIONS
        self._actions_seen = max(self._actions_seen, check_integer("count", count, 0, limit))

    @locked
    def renumbering(self) -> Renumbering:
        """Returns a dict from the ids that nodes had before a restart to the ones they have now.

        A table by node id follows the map with `{new[old]: ... if old in new}`. Where look-alikes
        were split, an old id leads to the new node that took most of its steps.
        """
        return self._renumbering.among(self.node_ids if self.n_nodes else np.zeros(0))

    @property
    def actions_seen(self) -> int:
        """One more than the highest action that the map knows."""
        return self._actions_seen

    @property
    def restarts(self) -> int:
        """How often the map has begun its graph afresh, with new ids."""
        return self._restarts

    @property
    def graph_number(self) -> tuple[int, int]:
        """The number of calls of `fit`, and of times that the graph has been rebuilt since."""
        return self._n_fits, self._restarts + self._revisions

    @property
    def may_restart(self) -> bool:
        """Whether the map may yet learn its steps afresh, under new ids. `restarts` counts that."""
        raise NotImplementedError

    @property
    def may_rebuild(self) -> bool:
        """Whether the map may yet learn its steps afresh, if only under the ids that it has."""
        return self.may_restart

    @property
    def has_unsplit_places(self) -> bool:
        """Whether the map knows that some of its nodes still stand for several places."""
        return False

    def _learn(
        self, state: StreamState, observations: Array, previous_actions: Array, nodes: Array
    ) -> None:
        """Learns from checked steps, and writes the id of each one's node to `nodes`."""
        raise NotImplementedError

    def _track(
        self, state: StreamState, observations: Array, previous_actions: Array, nodes: Array
    ) -> None:
        """Like `_learn`, but changes only the stream's state."""
        raise NotImplementedError

    def _take(
        self, state: StreamState, observations: Array, previous_actions: Array, nodes: Array
    ) -> None:
        """Like `_learn`, for steps that are routine."""
        raise NotImplementedError

    def _is_routine(self) -> bool:
        """Says whether learning one step is a kernel's work alone, which Ctrl-C cannot split."""
        raise NotImplementedError

    def _can_use(self, place: Any) -> bool:
        """Says whether a position that a copy of this map recorded is safe to go on from."""
        raise NotImplementedError

    def _trace(self, stream: Stream, best_only: bool = False) -> tuple[Array, Array]:
        """Returns the ids and the chances of each checked step's best few nodes, best first."""
        return self._nodes_of(stream)[:, None], np.ones((len(stream.previous_actions), 1))

    def _emphasis(self) -> Array:
        """Returns the weight of each part of a node's vector in the search for the winner."""
        return np.ones(1)

    @locked
    def _change_max_nodes(self, value: Any) -> int:
        limit = check_integer("max_nodes", value, max(2, self.n_nodes), MAX_NODES)
        if self._graph is not None:
            self._graph.tally[["max_nodes", "refusal"]] = limit, 0
        return limit

    def _new_state(self, key: int = NONE) -> StreamState:
        state = StreamState(key, self._kernel)
        state._map, state._n_fits = self, self._n_fits
        return state

    def _adopt(self, state: Any) -> None:
        """Takes on a copied state, or one from before the last `fit`, which starts afresh."""
        if not isinstance(state, StreamState) or state._map not in (None, self):
            raise ValueError("this context is not one of this map's; get one from its new_context")
        key, place = state._key, state._place
        if state._n_fits != self._n_fits or not (place is None or self._can_use(place)):
            key, place = self.new_context()._key, None
        vars(state).update(vars(self._new_state(key)), _place=place, _evidence=state._evidence)

    def _start(self, origin: Array, units: Array) -> None:
        """Replaces the graph by an empty one, whose ids go on from the old one's."""
        old = self._graph
        self._graph = new_graph(origin, 1 / units, self._emphasis(), self.max_nodes)
        if old is not None:
            for name in ("next_id", "refusal"):
                self._graph.tally[name] = old.tally[name]
        self._restarts += 1

    @contextlib.contextmanager
    def _renumbered(self, steps: Steps) -> Iterator[None]:
        """Records where the nodes go, while the graph is rebuilt from these steps."""
        if self._hides_ids:
            yield
            return
        stream = Stream(steps.observations, steps.previous_actions, START)
        old_ids, prototypes, old = self.node_ids, self.prototypes, self._nodes_of(stream)
        yield
        new, chances = (column[:, 0] for column in self._trace(stream, best_only=True))
        ids = by_majority(old, new)
        unseen = ~np.isin(old_ids, list(ids))
        alike = self._nodes_of(Stream(prototypes[unseen], np.full(unseen.sum(), START), START))
        ids.update(zip(old_ids[unseen].tolist(), alike.tolist(), strict=True))
        latest = Renumbering(ids, steps.streams, np.where(chances > SURE, new, NONE))
        self._renumbering = self._renumbering.then(latest)

    def _nodes_of(self, stream: Stream) -> Array:
        state, nodes = self._new_state(), [np.zeros(0, np.int64)]
        for observations, previous_actions in stream.parts():
            nodes.append(np.empty_like(previous_actions))
            self._track(state, observations, previous_actions, nodes[-1])
        return np.concatenate(nodes)

    def _make_room(self) -> Graph:
        """Does what a kernel has stopped for, and returns the graph to go on with."""
        graph = self._graph = with_room(graph_of(self))
        self._owes_warning |= take_refusal(graph.tally)
        return graph

    def _warn_of_limit(self) -> None:
        """Runs only once the map is whole, since a warning may be set to raise."""
        owed, self._owes_warning = self._owes_warning, False
        if take_refusal(graph_of(self).tally) or owed:
            message = f"{type(self).__name__} reached max_nodes={self.max_nodes} and wanted more"
            warn_of_limit(f"{message}; raise max_nodes to let it grow")

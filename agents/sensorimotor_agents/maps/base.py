"""The interface that every map has."""

import os
from collections.abc import Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from sensorimotor_agents import saving
from sensorimotor_agents.caps import warn_of_limit
from sensorimotor_agents.maps.context import Context
from sensorimotor_agents.maps.graph import NONE, Graph, live_slots
from sensorimotor_agents.maps.links import expected_prototypes, live_links
from sensorimotor_agents.maps.room import new_graph, with_room
from sensorimotor_agents.motors import Motors
from sensorimotor_agents.streams import (
    MAX_ACTIONS,
    START,
    Stream,
    check_actions,
    check_observations,
    to_stream,
)
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array

MAX_NODES = 2**22


@dataclass(kw_only=True, eq=False)
class SensorimotorMap:
    """A graph of the places in a world, learned from a stream of observations and actions.

    `actions[t]` is an integer, taken after seeing `observations[t]`. Leaving out the last one ends
    the episode there. `episode_starts` marks further breaks, across which nothing is linked.

    Args:
        max_nodes: The most nodes to grow. Wanting more gives a `NodeLimitWarning`.
        n_actions: The number of actions. By default, `fit` takes it from the actions it sees.
        seed: Seeds the random choices of a map that makes any.

    Attributes:
        actions_seen: One more than the highest action that the map knows.
        restarts: How often the map has begun its graph afresh, with new ids.
    """

    max_nodes: int = 100_000
    n_actions: int | None = None
    seed: int | None = None

    has_action_links: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self.max_nodes = check_integer("max_nodes", self.max_nodes, 2, MAX_NODES)
        if self.n_actions is not None:
            self.n_actions = check_integer("n_actions", self.n_actions, 1, MAX_ACTIONS)
        if self.seed is not None:
            self.seed = check_integer("seed", self.seed)
        self._forget()

    def _forget(self) -> None:
        self._graph: Graph | None = None
        self._sensors: int | None = None
        self.actions_seen = self.n_actions or 0
        self._context = Context(0)
        self._contexts_made = 0
        self._pending = START
        self.restarts = 0

    def fit(self, observations: Any, actions: Any = None, episode_starts: Any = None) -> Self:
        """Forgets what was learned, and learns from this stream."""
        stream = self._check(observations, actions, episode_starts, None, self.n_actions, START)
        if not len(stream.arrivals):
            raise ValueError("fit needs at least one observation, got none")
        self._forget()
        return self._fit(stream)

    def partial_fit(
        self, observations: Any, actions: Any = None, episode_starts: Any = None
    ) -> Self:
        """Goes on with the same stream. The result does not depend on how it is cut into calls."""
        limits = self._sensors, self.n_actions
        return self._fit(self._check(observations, actions, episode_starts, *limits, self._pending))

    def predict(self, observations: Any, actions: Any = None, episode_starts: Any = None) -> Array:
        """Returns the id of a node for each step of a new stream, and learns nothing.

        The node at step t depends on nothing after `observations[t]`.
        """
        return self._nodes_of(self._check_new_stream(observations, actions, episode_starts))

    def belief(
        self, observations: Any, actions: Any = None, episode_starts: Any = None
    ) -> "csr_array":
        """Returns the chance of each node at each step, as a sparse array. It is causal.

        The columns are in the order of `node_ids`. A map that commits to a winner gives it 1.
        """
        from scipy.sparse import csr_array

        ids, chances = self.trace(self._check_new_stream(observations, actions, episode_starts))
        steps, ranks = np.nonzero(chances)
        columns = np.searchsorted(self.node_ids, ids[steps, ranks])
        return csr_array((chances[steps, ranks], (steps, columns)), (len(ids), self.n_nodes))

    def forecast(self, observations: Any, actions: Any, episode_starts: Any = None) -> Array:
        """Returns, for each action, the mean prototype that the links lead to. It is causal.

        `guesses[t]` is for `observations[t + 1]`. An action with no link is expected to stay.
        """
        belief = self.belief(observations, actions, episode_starts)[: len(actions)].tocoo()
        slots = live_slots(self.graph)[belief.col]
        if self.has_action_links:
            taken = np.asarray(actions, np.int64)[belief.row]
            expected = expected_prototypes(self.graph, slots, taken)
        else:
            expected = self.graph.vectors[slots]
        guesses = np.zeros((len(actions), expected.shape[1]))
        np.add.at(guesses, belief.row, belief.data[:, None] * expected)
        return guesses

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the map, with where its stream stands, to one file."""
        saving.save(path, type(self), vars(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Returns a saved map, which goes on exactly as the original would have."""
        loaded: Self = saving.restore(cls, saving.load(path, cls))
        return loaded

    def new_context(self) -> Context:
        """Returns the context of a new stream, for `step`."""
        self._contexts_made += 1
        return Context(self._contexts_made)

    def step(
        self, context: Context, observation: Any, action: int | None, learn: bool = True
    ) -> int:
        """Follows a stream by one observation, and returns the id of its node.

        Args:
            context: The stream's context, from `new_context`.
            observation: A flat array of sensor values.
            action: The action that led to the observation, or None at the start of an episode.
            learn: Whether the map may change.
        """
        observations, arrivals, nodes = context.as_stream(observation, self._sensors)
        if action is None:
            action = START
        elif type(action) is not int or not 0 <= action < self.actions_seen:
            action = int(check_actions([action], self.n_actions or MAX_ACTIONS)[0])
            self.actions_seen = max(self.actions_seen, action + 1 if learn else 0)
        arrivals[0] = action
        if learn:
            self._sensors = observations.shape[1]
            self._learn(context, observations, arrivals, nodes)
        else:
            self._track(context, observations, arrivals, nodes)
        node: int = nodes.item()
        return node

    def trace(self, stream: Stream) -> tuple[Array, Array]:
        """Returns the ids and the chances of each checked step's best few nodes, best first."""
        return self._nodes_of(stream)[:, None], np.ones((len(stream.arrivals), 1))

    def guesses(self, context: Context) -> list[tuple[int, float]]:
        """Returns the slots in `graph` that a stream may be at, with their chances, best first."""
        raise NotImplementedError

    @property
    def has_unsplit_places(self) -> bool:
        """Whether the map knows that some of its nodes still stand for several places."""
        return False

    @property
    def may_restart(self) -> bool:
        """Whether the map may yet learn its steps afresh, under new ids. `restarts` counts that."""
        raise NotImplementedError

    def estimate(self, context: Context) -> Array:
        """Returns the clean observation that the map takes a stream to be at."""
        raise NotImplementedError

    @property
    def graph(self) -> Graph:
        """The arrays that hold the map."""
        if self._graph is None:
            raise ValueError(f"this {type(self).__name__} has learned nothing yet; call fit first")
        return self._graph

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return 0 if self._graph is None else int(self._graph.tally["nodes"][0])

    @property
    def n_links(self) -> int:
        """The number of links."""
        return 0 if self._graph is None else len(self._links()[0])

    @property
    def node_ids(self) -> Array:
        """The ids of the nodes, in rising order."""
        ids: Array = self.graph.nodes["id"][live_slots(self.graph)]
        return ids

    @property
    def prototypes(self) -> Array:
        """The observation that each node stands for, in the order of `node_ids`."""
        return self.graph.vectors[live_slots(self.graph), : self._sensors]

    @property
    def links(self) -> Array:
        """A row `(source id, target id, action)` for each link, sorted. No action is -1."""
        sources, records = self._links()
        ids = self.graph.nodes["id"]
        rows = np.column_stack([ids[sources], ids[records["target"]], records["action"]])
        return rows[np.lexsort(rows.T[::-1])]

    def is_outgrown_by(self, by_id: Sized) -> bool:
        """Says whether a table by node id is mostly of nodes that have gone, and worth a purge."""
        return len(by_id) > 2 * self.n_nodes + 64

    def to_networkx(self) -> "nx.MultiDiGraph[int]":
        """Returns the map on the ids of `predict`. Nodes carry `prototype` and links `action`."""
        import networkx as nx

        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        for node, prototype in zip(self.node_ids.tolist(), self.prototypes, strict=True):
            graph.add_node(node, prototype=prototype)
        for source, target, action in self.links.tolist():
            graph.add_edge(source, target, **({} if action == NONE else {"action": action}))
        return graph

    def _learn(self, context: Context, observations: Array, arrivals: Array, nodes: Array) -> None:
        """Learns from checked steps, and writes the id of each one's node to `nodes`."""
        raise NotImplementedError

    def _track(self, context: Context, observations: Array, arrivals: Array, nodes: Array) -> None:
        """Like `_learn`, but changes only the context."""
        raise NotImplementedError

    def _start(self, origin: Array, units: Array) -> None:
        """Replaces the graph by an empty one, whose ids go on from the old one's."""
        old = self._graph
        self._graph = new_graph(origin, 1 / units, self._emphasis(), self.max_nodes)
        if old is not None:
            self._graph.tally[["next_id", "refusal"]] = old.tally[["next_id", "refusal"]]
        self.restarts += 1

    def _emphasis(self) -> Array:
        """Returns the weight of each part of a node's vector in the search for the winner."""
        return np.ones(1)

    def _nodes_of(self, stream: Stream) -> Array:
        nodes = np.empty(len(stream.arrivals), np.int64)
        self._track(Context(NONE), stream.observations, stream.arrivals, nodes)
        return nodes

    def _make_room(self) -> Graph:
        """Does what a kernel has stopped for, and returns the graph to go on with."""
        self._graph = with_room(self.graph)
        self._warn_of_limit()
        return self._graph

    def _warn_of_limit(self) -> None:
        message = f"{type(self).__name__} reached max_nodes={self.max_nodes} and wanted more"
        warn_of_limit(self.graph.tally, f"{message}; raise max_nodes to let it grow")

    def _links(self) -> tuple[Array, Array]:
        return live_links(self.graph)

    def _fit(self, stream: Stream) -> Self:
        if len(stream.arrivals):
            self._sensors = stream.observations.shape[1]
            highest = max(int(stream.arrivals.max()), stream.pending)
            self.actions_seen = max(self.actions_seen, highest + 1)
            self._pending = stream.pending
            nodes = np.empty(len(stream.arrivals), np.int64)
            self._learn(self._context, stream.observations, stream.arrivals, nodes)
            self._warn_of_limit()
        return self

    def _check_new_stream(self, observations: Any, actions: Any, episode_starts: Any) -> Stream:
        sensors = len(self.graph.gains)
        known = max(self.actions_seen, 1)
        return self._check(observations, actions, episode_starts, sensors, known, START)

    def _check(
        self,
        observations: Any,
        actions: Any,
        episode_starts: Any,
        sensors: int | None,
        n_actions: int | None,
        pending: int,
    ) -> Stream:
        if hasattr(observations, "stream") and isinstance(observations, tuple):
            raise TypeError("a map takes a walk's arrays, as in fit(*walk.stream)")
        table = check_observations(observations, sensors)
        if actions is None:
            if self.has_action_links:
                raise ValueError(f"{type(self).__name__} needs the actions that were taken")
            actions = np.zeros(len(table), np.int64)
        if not self.has_action_links:
            n_actions = self.n_actions
        taken = check_actions(actions, n_actions or MAX_ACTIONS)
        return to_stream(table, taken, episode_starts, pending)


def check_map(learner: Any, motors: Motors) -> SensorimotorMap:
    """Returns `learner` if it is a map that can tell these motors' actions apart."""
    if not isinstance(learner, SensorimotorMap):
        raise TypeError(f"the learner must be a map, such as TMGWR(), got {learner!r:.80}")
    motors.check_count(learner.n_actions)
    return learner

"""The interface that every map has."""

import os
import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from sensorimotor_agents import saving
from sensorimotor_agents.maps.graph import (
    NONE,
    Graph,
    link_shares,
    live_links,
    live_slots,
    most_used_target,
    new_graph,
)
from sensorimotor_agents.maps.stream import (
    MAX_ACTIONS,
    MAX_MAGNITUDE,
    START,
    Stream,
    check_actions,
    check_observations,
    to_stream,
)
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.compiling import kernel

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array

MAX_NODES = 2**22


class NodeLimitWarning(UserWarning):
    """A learner wanted more nodes than it is allowed."""


@dataclass(eq=False)
class Context:
    """Where one stream stands in a map. A map serves any number of these.

    Attributes:
        key: Tells this stream's steps from those of others.
        place: The map's own record of the position, made on the first step.
    """

    key: int
    place: Any = None
    _rows: Any = field(default=None, repr=False)


@kernel
def in_range(values: Array) -> bool:
    """Says whether a table holds no NaN and nothing huge."""
    fine = True
    for value in values.flat:
        fine &= abs(value) <= MAX_MAGNITUDE
    return fine


@dataclass(kw_only=True, eq=False)
class SensorimotorMap:
    """A graph of the places in a world, learned from a stream of observations and actions.

    `actions[t]` is an integer, taken after seeing `observations[t]`. Leaving out the last one ends
    the episode there. `episode_starts` marks further breaks, across which nothing is linked.

    Args:
        max_nodes: The most nodes to grow. Wanting more gives a `NodeLimitWarning`.
        n_actions: The number of actions. By default, `fit` takes it from the actions it sees.
        seed: Seeds the random choices of a map that makes any.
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
        self._context, self._contexts_made = Context(0), 0
        self._pending = START
        self._warned = False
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
        stream = self._check_new_stream(observations, actions, episode_starts)
        nodes = np.empty(len(stream.arrivals), np.int64)
        self._track(Context(NONE), stream.observations, stream.arrivals, nodes)
        return nodes

    def belief(
        self, observations: Any, actions: Any = None, episode_starts: Any = None
    ) -> "csr_array":
        """Returns the chance of each node at each step, as a sparse array. It is causal.

        The columns are in the order of `node_ids`. A map that commits to a winner gives it 1.
        """
        from scipy.sparse import csr_array

        ids, chances = self._beliefs(self._check_new_stream(observations, actions, episode_starts))
        steps, ranks = np.nonzero(chances)
        columns = np.searchsorted(self.node_ids, ids[steps, ranks])
        return csr_array((chances[steps, ranks], (steps, columns)), (len(ids), self.n_nodes))

    def forecast(self, observations: Any, actions: Any, episode_starts: Any = None) -> Array:
        """Returns, for each action, the mean prototype that the links lead to. It is causal.

        `guesses[t]` is for `observations[t + 1]`. An action with no link is expected to stay.
        """
        belief = self.belief(observations, actions, episode_starts)[: len(actions)].tocoo()
        taken = np.asarray(actions, np.int64)[belief.row]
        expected = self._expected(live_slots(self.graph)[belief.col], taken)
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
        try:
            observations, arrivals, nodes, shape = context._rows
            observations[0] = observation
            fine = observation.shape == shape and shape[0] == self._sensors
        except (AttributeError, TypeError, ValueError):
            fine = False
        if not (fine and in_range(observations)):
            observations = check_observations([observation], self._sensors).copy()
            arrivals, nodes = np.zeros((2, 1), np.int64)
            context._rows = observations, arrivals, nodes, observations.shape[1:]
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

    def guesses(self, context: Context) -> list[tuple[int, float]]:
        """Returns the slots in `graph` that a stream may be at, with their chances, best first."""
        raise NotImplementedError

    def usual_target(self, context: Context, action: int) -> int:
        """Returns the id of the node that an action most often leads to from a stream's, or -1."""
        guesses = self.guesses(context)
        return (
            most_used_target(self.graph.nodes, self.graph.links, guesses[0][0], action)
            if guesses
            else NONE
        )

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
        first_id = 0 if self._graph is None else self._graph.tally["next_id"][0]
        self._graph = new_graph(origin, 1 / units, self._emphasis(), self.max_nodes, first_id)
        self.restarts += 1

    def _emphasis(self) -> Array:
        """Returns the weight of each part of a node's vector in the search for the winner."""
        return np.ones(1)

    def _beliefs(self, stream: Stream) -> tuple[Array, Array]:
        """Returns the ids and the chances of each step's best few nodes."""
        nodes = np.empty(len(stream.arrivals), np.int64)
        self._track(Context(NONE), stream.observations, stream.arrivals, nodes)
        return nodes[:, None], np.ones((len(nodes), 1))

    def _expected(self, slots: Array, actions: Array) -> Array:
        """Returns the mean prototype that each action leads to from each node."""
        prototypes, (sources, links) = (
            self.graph.vectors[:, : self._sensors],
            live_links(self.graph),
        )
        if not (self.has_action_links and len(links)):
            return prototypes[slots]
        pairs, pair_of_link = np.unique(sources << 16 | links["action"], return_inverse=True)
        means = np.zeros((len(pairs), prototypes.shape[1]))
        shares = link_shares(sources, links)[:, None]
        np.add.at(means, pair_of_link, shares * prototypes[links["target"]])
        wanted = slots << 16 | actions
        found = np.searchsorted(pairs, wanted).clip(max=len(pairs) - 1)
        return np.where((pairs[found] == wanted)[:, None], means[found], prototypes[slots])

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
        return self

    def _warn_of_limit(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"{type(self).__name__} reached max_nodes={self.max_nodes} and wanted more; "
                "raise max_nodes to let it grow",
                NodeLimitWarning,
                stacklevel=5,
            )

    def _check_new_stream(self, observations: Any, actions: Any, episode_starts: Any) -> Stream:
        sensors, known = len(self.graph.gains), max(self.actions_seen, 1)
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
        table = check_observations(observations, sensors)
        if actions is None:
            if self.has_action_links:
                raise ValueError(f"{type(self).__name__} needs the actions that were taken")
            actions = np.zeros(len(table), np.int64)
        if not self.has_action_links:
            n_actions = self.n_actions
        taken = check_actions(actions, n_actions or MAX_ACTIONS)
        return to_stream(table, taken, episode_starts, pending)

"""What a map shows of its graph."""

from collections.abc import Sized
from typing import Any

import numpy as np
lazy import networkx as nx

from sensorimotor_agents.core.sketching import MOST_VALUES
from sensorimotor_agents.maps.graph.links import live_links
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, live_slots
from sensorimotor_agents.maps.graph.projection import flatten_to_plane, lay_out_by_links
from sensorimotor_gym.arrays import Array, SharedArrayOwner, locked

_DISTINCT_SHARE = 0.75


class GraphView(SharedArrayOwner):
    """The nodes and links of a map, as copies that are safe to edit."""

    _graph: Graph | None
    _sensors: Any

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        graph = self._graph
        return 0 if graph is None else int(graph.tally["nodes"].item())

    @property
    @locked
    def n_links(self) -> int:
        """The number of links."""
        return 0 if self._graph is None else len(self._links()[0])

    @property
    @locked
    def node_ids(self) -> Array:
        """The ids of the nodes, in rising order."""
        graph = graph_of(self)
        ids: Array = graph.nodes["id"][live_slots(graph)]
        return ids

    @property
    @locked
    def prototypes(self) -> Array:
        """The observation that each node stands for, in the order of `node_ids`."""
        return self._prototypes(live_slots(graph_of(self)))

    @property
    @locked
    def links(self) -> Array:
        """A row `(source id, target id, action)` for each link, sorted. No action is -1."""
        sources, records = self._links()
        ids = graph_of(self).nodes["id"]
        rows = np.column_stack([ids[sources], ids[records["target"]], records["action"]])
        return rows[np.lexsort(rows.T[::-1])]

    def is_outgrown_by(self, by_id: Sized) -> bool:
        """Says whether a table by node id is mostly of nodes that have gone, and worth a purge."""
        return len(by_id) > 2 * self.n_nodes + 64

    @locked
    def to_networkx(self) -> nx.MultiDiGraph[int]:
        """Returns the map on the ids of `predict`. Nodes carry `prototype` and links `action`."""
        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        for node, prototype in zip(self.node_ids.tolist(), self.prototypes, strict=True):
            graph.add_node(node, prototype=prototype)
        for source, target, action in self.links.tolist():
            graph.add_edge(source, target, **({} if action == NONE else {"action": action}))
        return graph

    def _prototypes(self, slots: Any) -> Array:
        graph = graph_of(self)
        return np.array(graph.vectors[slots, : len(graph.gains)])

    def _links(self) -> tuple[Array, Array]:
        return live_links(graph_of(self))


def graph_of(learner: GraphView) -> Graph:
    """Returns the arrays that hold a map, for this package's kernels. They trust what is there."""
    if learner._graph is None:
        raise ValueError(f"this {type(learner).__name__} has learned nothing yet; call fit first")
    return learner._graph


def layout_of(learner: GraphView) -> tuple[Array, bool]:
    """Returns a point on a plane for each node, and whether those follow its links.

    They do if its prototypes are no places: if they are pictures, or many of them are the same.
    """
    ids = learner.node_ids
    if learner._sensors <= MOST_VALUES:
        prototypes = learner.prototypes
        if len(np.unique(prototypes, axis=0)) > _DISTINCT_SHARE * len(ids):
            return flatten_to_plane(prototypes), False
    return lay_out_by_links(len(ids), np.searchsorted(ids, learner.links[:, :2])), True

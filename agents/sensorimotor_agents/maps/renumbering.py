"""Follows a map's nodes when it learns its steps afresh, under new ids."""

from collections.abc import Mapping

import numpy as np

from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_gym.arrays import Array

SURE = 0.9
"""The chance from which a node counts as known."""


class Renumbering(dict[int, int]):
    """The present id of each node that has had another.

    One old node may become several, when look-alikes are split. The dict gives the one that took
    most of its steps, and `nodes_of` the node of each step.

    Args:
        ids: The new id of each old one.
        streams: The key of the stream of each step that was last learned afresh.
        nodes: The new node of each of those steps, or NONE where that is not sure.
    """

    def __init__(self, ids: Mapping[int, int], streams: Array, nodes: Array) -> None:
        super().__init__(ids)
        self._streams, self._nodes = streams, nodes

    def nodes_of(self, context: StreamState) -> Array:
        """Returns the new node of each of a stream's last steps before the latest restart.

        It is -1 where the map is not sure.
        """
        nodes: Array = self._nodes[self._streams == context._key]
        return nodes

    def then(self, later: Renumbering) -> Renumbering:
        """Returns the result of this renumbering followed by another."""
        earlier = {old: later.get(new, new) for old, new in self.items()}
        return Renumbering(earlier | later, later._streams, later._nodes)

    def among(self, node_ids: Array) -> Renumbering:
        """Returns it without the nodes that have since been removed."""
        present = set(node_ids.tolist())
        ids = {old: new for old, new in self.items() if new in present}
        return Renumbering(ids, self._streams, self._nodes)


def from_ids(ids: Mapping[int, int]) -> Renumbering:
    """Returns a renumbering that knows no steps."""
    return Renumbering(ids, *np.zeros((2, 0), np.int64))


def by_majority(old: Array, new: Array) -> dict[int, int]:
    """Returns the new node that most of each old node's steps went to, given both for each step."""
    known = (old != NONE) & (new != NONE)
    span = new.max(initial=0) + 1
    pairs, counts = np.unique(old[known] * span + new[known], return_counts=True)
    olds, news = np.divmod(pairs[np.argsort(counts, kind="stable")], span)
    return dict(zip(olds.tolist(), news.tolist(), strict=True))  # The commonest comes last.

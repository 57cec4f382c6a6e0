"""The interface that every map has."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array

from sensorimotor_agents.core.interrupts import postponed_interrupt
from sensorimotor_agents.core.motors import Motors
from sensorimotor_agents.core.progress import progress
from sensorimotor_agents.core.streams import (
    MAX_ACTIONS,
    START,
    Stream,
    check_observations,
    check_stream,
)
from sensorimotor_agents.maps.forecasting import expected_observations
from sensorimotor_agents.maps.graph.nodes import live_slots
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.maps.online import OnlineMap
from sensorimotor_agents.maps.regression import squared_lengths
from sensorimotor_agents.maps.routing import Route, find_route
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_agents.maps.summary import describe_size
from sensorimotor_gym.arrays import Array, locked

_ALIKE = 0.05
"""Prototypes that are nearer to each other than this, in map units, look the same."""


@dataclass(kw_only=True, eq=False)
class SensorimotorMap(OnlineMap):
    """A graph of the places in a world, learned from a stream of observations and actions.

    An observation is a number, a vector or a picture. `actions[t]` is an integer, taken after
    seeing `observations[t]`. Leaving out the last one ends the episode there. `episode_starts`
    marks further breaks, across which nothing is linked.

    Args:
        max_nodes: The most nodes to grow. Wanting more gives a `NodeLimitWarning`. It may be
            assigned later.
        n_actions: The number of actions. By default, `fit` takes it from the actions it sees.
        seed: For a subclass that draws at random. None of this project's maps does.
    """

    @locked
    def fit(
        self,
        observations: Any,
        actions: Any = None,
        episode_starts: Any = None,
        *,
        progress_bar: bool = False,
    ) -> Self:
        """Forgets what was learned, and learns from this stream, with a `progress_bar` if asked."""
        stream = self._check(observations, actions, episode_starts, None, self.n_actions, START)
        if not len(stream.previous_actions):
            raise ValueError("fit needs at least one observation, got none")
        with postponed_interrupt():
            self._n_fits += 1
            self._forget()
        with progress(type(self).__name__, len(stream.observations), progress_bar) as report:
            return self._fit(stream, report)

    @locked
    def partial_fit(
        self, observations: Any, actions: Any = None, episode_starts: Any = None
    ) -> Self:
        """Goes on with the same stream. The result does not depend on how it is cut into calls."""
        limits = self._sensors, self.n_actions
        return self._fit(self._check(observations, actions, episode_starts, *limits, self._pending))

    @locked
    def predict(self, observations: Any, actions: Any = None, episode_starts: Any = None) -> Array:
        """Returns the id of a node for each step of a new stream, and learns nothing.

        The node at step t depends on nothing after `observations[t]`.
        """
        return self._nodes_of(self._check_new_stream(observations, actions, episode_starts))

    @locked
    def belief(
        self, observations: Any, actions: Any = None, episode_starts: Any = None
    ) -> csr_array:
        """Returns the chance of each node at each step, as a sparse array. It is causal.

        The columns are in the order of `node_ids`. A map that commits to a winner gives it 1.
        """
        ids, chances = self._trace(self._check_new_stream(observations, actions, episode_starts))
        chances /= chances.sum(axis=1, keepdims=True)
        steps, ranks = np.nonzero(chances)
        columns = np.searchsorted(self.node_ids, ids[steps, ranks])
        return csr_array((chances[steps, ranks], (steps, columns)), (len(ids), self.n_nodes))

    @locked
    def forecast(self, observations: Any, actions: Any, episode_starts: Any = None) -> Array:
        """Returns, for each action, the mean prototype that the links lead to. It is causal.

        Row t is for `observations[t + 1]`. An action with no link is expected to stay.
        """
        belief = self.belief(observations, actions, episode_starts)[: len(actions)]
        taken = np.asarray(actions, np.int64) if self.has_action_links else None
        return expected_observations(graph_of(self), self._prototypes(slice(None)), belief, taken)

    @locked
    def route(self, observation: Any, goal_observation: Any) -> Route:
        """Returns the ids of the nodes on the best way between two observations, and the actions.

        Among look-alikes it starts from the most visited, and ends at the nearest. A map whose
        links hold no actions gives -1 for each.

        Raises:
            ValueError: If the map knows no way.
        """
        graph, starts = graph_of(self), self._slots_like(observation)
        start = int(starts[graph.nodes["wins"][starts].argmax()])
        return find_route(graph, start, self._slots_like(goal_observation))

    @locked
    def summary(self) -> str:
        """Returns a few sentences on what the map holds."""
        return describe_size(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the map, with where its stream stands, to one file."""
        from sensorimotor_agents.saving.learners import save  # It imports every map.

        save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Returns a saved map, which goes on exactly as the original would have."""
        from sensorimotor_agents.saving.learners import load_map

        loaded: Self = load_map(cls, path)
        return loaded

    def _fit(self, stream: Stream, report: Callable[[int], Any] = int) -> Self:
        observations, previous_actions, pending, shape = stream
        steps, sensors = observations.shape
        left, is_new = steps, self._graph is None
        for readings, part in stream.parts():  # Ctrl-C gets a turn after each.
            with postponed_interrupt():
                if left == steps:
                    self.expect_actions(max(int(previous_actions.max()), pending) + 1)
                if self._stream._map is not self:
                    self._adopt(self._stream)
                if self._graph is None:
                    self._shape = shape
                self._sensors, self._hides_ids = sensors, is_new  # No one has seen a new map's.
                try:
                    self._learn(self._stream, readings, part, part.copy())
                finally:
                    self._hides_ids = False
                    self._stream._follow.release()
                # An interrupted stream ends where it was cut, so that nothing is linked to it.
                left -= len(part)
                self._pending = START if left else pending
                if not left and pending == START:
                    self._end_episode(self._stream)
            report(len(part))
        if steps:
            self._warn_of_limit()
        return self

    def _slots_like(self, observation: Any) -> Array:
        """Returns the slot of the node nearest to an observation, and any that look the same."""
        graph = graph_of(self)
        slots, (reading,) = (
            live_slots(graph),
            self._read(check_observations([observation], self._sensors)),
        )
        vectors = graph.vectors[slots, : len(reading)]
        nearest = vectors[squared_lengths(vectors - reading, graph.gains).argmin()]
        return np.asarray(slots[squared_lengths(vectors - nearest, graph.gains) < _ALIKE**2])

    def _read(self, observations: Array) -> Array:
        """Returns what the graph's vectors are made of: by default, the observations themselves."""
        return observations

    def _end_episode(self, state: StreamState) -> None:
        """Learns whatever has been waiting for later steps of a stream."""

    def _looks(self) -> tuple[Array, float]:
        """Returns a number for each slot's look, and the chance that a reading shows another."""
        return np.arange(len(graph_of(self).nodes)), 0.0

    @property
    def _is_blurred(self) -> bool:
        """Whether the map has found that its places are not distinct."""
        return False

    def _kept_steps(self, state: StreamState) -> tuple[Array, Array] | None:
        """Returns a stream's readings and previous actions, if the map keeps them."""
        return None

    def _check_new_stream(self, observations: Any, actions: Any, episode_starts: Any) -> Stream:
        graph_of(self)
        limits = self._sensors, max(self._actions_seen, 1)
        return self._check(observations, actions, episode_starts, *limits, START)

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
        if actions is None and self.has_action_links:
            raise ValueError(f"{type(self).__name__} needs the actions that were taken")
        limit = (n_actions if self.has_action_links else self.n_actions) or MAX_ACTIONS
        return check_stream(observations, actions, episode_starts, sensors, limit, pending)


def check_map(learner: Any, motors: Motors) -> SensorimotorMap:
    """Returns `learner` if it is a map that can tell these motors' actions apart."""
    if not isinstance(learner, SensorimotorMap):
        raise TypeError(f"the learner must be a map, such as TMGWR(), got {learner!r:.80}")
    motors.check_count(learner.n_actions)
    return learner

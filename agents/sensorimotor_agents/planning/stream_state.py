"""Where one of MapAgent's streams stands."""

from dataclasses import dataclass, field
from typing import Any

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.renumbering import SURE
from sensorimotor_agents.maps.stream_state import StreamState as MapState

_FAILURES_THAT_BLOCK = 3


@dataclass
class StreamState:
    """A stream's belief, and what it has found that the map does not know yet.

    Attributes:
        map_state: Where it stands in the map.
        belief: The slots that it may be at, with their chances, best first.
        node: The id of its node if that is known for sure, or else NONE.
        action: The last action taken.
        expected: The id of the node that the plan expects the action to lead to, or NONE.
        failures: For a node and an action, how often in a row it has not led there.
        steps: The steps taken in this episode.
    """

    map_state: MapState
    belief: list[tuple[int, float]] = field(default_factory=list)
    node: int = NONE
    action: int = 0
    expected: int = NONE
    failures: dict[tuple[int, int], int] = field(default_factory=dict)
    steps: int = 0

    @property
    def blocked(self) -> tuple[tuple[int, int], ...]:
        """The pairs of a node and an action that it plans round."""
        if not self.failures:
            return ()
        return tuple(sorted(k for k, n in self.failures.items() if n >= _FAILURES_THAT_BLOCK))

    def follow(
        self, learner: SensorimotorMap, reading: Any, start: bool, learn: bool, steady: bool
    ) -> None:
        """Moves on by one observation, and notes whether the action did as expected.

        Args:
            learner: The map.
            reading: The flat observation.
            start: Whether it begins an episode.
            learn: Whether the map may change.
            steady: Whether actions mostly do the same each time, so that a failure is news.
        """
        node = learner.step(self.map_state, reading, None if start else self.action, learn)
        self.belief = learner.hypotheses(self.map_state)
        if not self.belief or self.belief[0][1] <= SURE:
            node = NONE
        self.steps += 1
        if start:
            self.failures, self.steps = {}, 0
        elif NONE not in (self.node, self.expected, node):
            count = self.failures.pop((self.node, self.action), 0) + 1
            if steady and node != self.expected:
                self.failures[self.node, self.action] = count
        self.node, self.expected = node, NONE

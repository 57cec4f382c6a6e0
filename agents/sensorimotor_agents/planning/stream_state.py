"""Where one of MapAgent's streams stands."""

from dataclasses import dataclass, field
from typing import Any

from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.renumbering import SURE
from sensorimotor_agents.maps.stream_state import StreamState as MapState

LEAST_MISS, _IMPLAUSIBLE = 0.02, 1e-5
"""The least chance that an action fails, and that of a run of failures which blocks it."""


@dataclass(slots=True)
class StreamState:
    """A stream's place, and what it has found in this episode that its plan does not know.

    Attributes:
        map_state: Where it stands in the map.
        observation: Its latest, as the map takes it.
        slot: Its likeliest node's, or NONE at a place that has no node.
        chance: That of being there.
        action: The last action taken.
        steps: The steps taken in this episode.
        attempt: The state and action that the plan last chose, where that should lead, and the
            chance that it does not. Or None.
        failures: For a state and an action, the chance of as many failures in a row as it has had.
        blocked: The pairs that have failed implausibly often, which it plans round.
        repeats: How often it has come to a state or an anchor, and taken an action there.
        anchor: The state or the nearest anchor at its last choice.
        stay: For how many choices before that it was the same.
        has_strayed: Whether this episode of `predict` has left the best episode's course.
    """

    map_state: MapState
    observation: Any = None
    slot: int = NONE
    chance: float = 0.0
    action: int = 0
    steps: int = 0
    attempt: tuple[int, int, int, float] | None = None
    failures: dict[tuple[int, int], float] = field(default_factory=dict)
    blocked: tuple[tuple[int, int], ...] = ()
    repeats: dict[tuple[int, int], int] = field(default_factory=dict)
    anchor: int = NONE
    stay: int = 0
    has_strayed: bool = False

    def begin(self) -> None:
        """Starts an episode."""
        self.steps, self.has_strayed = -1, False
        self.forgive()

    def forgive(self) -> None:
        """Forgets what has failed."""
        self.attempt, self.failures, self.blocked, self.repeats = None, {}, (), {}

    def arrive(self, observation: Any, slot: int, chance: float) -> None:
        """Moves on by one step, and notes whether the action did as expected."""
        self.observation, self.slot, self.chance = observation, slot, chance
        self.steps += 1
        attempt, self.attempt = self.attempt, None
        if attempt is None or (slot == attempt[2] and not self.failures) or chance < SURE:
            return
        pair = attempt[:2]
        run = self.failures.pop(pair, 1.0) * attempt[3]
        if slot != attempt[2]:
            self.failures[pair] = run
        self.block()

    def block(self) -> None:
        """Finds the pairs that have failed implausibly often."""
        self.blocked = tuple(sorted(k for k, p in self.failures.items() if p < _IMPLAUSIBLE))

"""A plan on the links of a map whose places are distinct."""

from functools import cached_property

import numpy as np

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.maps.renumbering import SURE
from sensorimotor_agents.planning.beliefs import Sight, Vectors, plan_over_beliefs
from sensorimotor_agents.planning.mdp import Mdp, iterate_values
from sensorimotor_agents.planning.stream_state import LEAST_MISS, StreamState

_MOST_DETOURS = 64
_UNTRIED_LOSS = 0.1
"""An untried action is taken to lose this share of the value of the best that is known."""
_MOST_HIDDEN_STATES = 2**14


class LinkPlan:
    """Chooses the action that is worth most under a stream's belief.

    Args:
        mdp: The map and its rewards.
        discount: The weight of a reward one step later.
        sight: What is seen of the states, if it is to plan over beliefs.
        blocked: Pairs of a state and an action to leave out.
    """

    def __init__(
        self,
        mdp: Mdp,
        discount: float,
        sight: Sight | None = None,
        blocked: tuple[tuple[int, int], ...] = (),
    ) -> None:
        self._mdp, self._discount, self._sight = mdp, discount, sight
        self._detours: dict[tuple[tuple[int, int], ...], LinkPlan] = {}
        payoffs = np.where(mdp.tries > 0, mdp.mean(mdp.rewards), -np.inf)
        for state, action in blocked:
            payoffs[state : state + 1, action] = -np.inf
        # Where nothing is known, each step is taken to cost what steps usually do.
        usual = min(float(np.median(mdp.rewards)), 0) if len(mdp.rewards) else 0
        values = np.full(len(payoffs), usual / (1 - discount))
        q_values = iterate_values(mdp, payoffs, discount, values)
        untried = (values - _UNTRIED_LOSS * np.abs(values))[:, None]
        self.q_values = np.where(payoffs > -np.inf, q_values, untried)
        self._payoffs = np.where(payoffs > -np.inf, payoffs, untried)
        actions = self.q_values.argmax(axis=1)
        links = mdp.starts[np.arange(len(actions)) * payoffs.shape[1] + actions]
        has_way = (payoffs.max(axis=1) > -np.inf) & (np.ptp(self.q_values, axis=1) > 0)
        targets, chances = np.append(mdp.targets, NONE)[links], np.append(mdp.chances, 0)[links]
        self._ends = np.append(mdp.endings, 1)[links] > 0.5
        columns = np.where(has_way, actions, NONE), targets, np.maximum(1 - chances, LEAST_MISS)
        self._attempts = list(zip(range(len(links)), *(x.tolist() for x in columns), strict=True))

    def best_action(self, learner: SensorimotorMap, stream: StreamState) -> int | None:
        """Returns the action to take, or None if all are worth the same."""
        plan = self._detour(stream) if stream.blocked else self
        is_sure = stream.chance > SURE and 0 <= stream.slot < len(plan._attempts)
        attempt = plan._attempts[stream.slot] if is_sure else None
        if attempt and attempt[1] != NONE and stream.chance > 1 - LEAST_MISS and not plan._sight:
            stream.attempt = attempt
            return int(attempt[1])
        action = plan._weigh(learner.hypotheses(stream.map_state))
        if action is None:
            stream.forgive()
        elif attempt and attempt[1] == action:
            stream.attempt = attempt
        return action

    def route(self, learner: SensorimotorMap, stream: StreamState) -> list[int]:
        """Returns the ids of the nodes that the best actions most likely lead through."""
        plan, belief = self._detour(stream), learner.hypotheses(stream.map_state)
        slot, passed = belief[0][0] if belief else NONE, dict[int, None]()
        while 0 <= slot < len(plan._attempts) and slot not in passed:
            passed[slot] = None
            _, action, target, _ = plan._attempts[slot]
            if action != NONE and plan._ends[slot]:
                passed[target] = None
            slot = NONE if action == NONE else target
        ids = graph_of(learner).nodes["id"]
        return [n for n in ids[[s for s in passed if s < len(ids)]].tolist() if n != NONE]

    def _weigh(self, belief: list[tuple[int, float]]) -> int | None:
        known = [(slot, chance) for slot, chance in belief if slot < len(self._attempts)]
        if not known:
            return None
        slots, chances = map(np.array, zip(*known, strict=True))
        q_values = np.einsum("s,sa->a", chances, self.q_values[slots]).tolist()
        if max(q_values) == min(q_values):
            return None
        action = self._vectors.best_action(slots, chances) if self._sight else None
        return q_values.index(max(q_values)) if action is None else action

    @cached_property
    def _vectors(self) -> Vectors:
        assert self._sight
        settings = self._payoffs, self.q_values, self._sight, self._discount
        return plan_over_beliefs(self._mdp, *settings)

    def _detour(self, stream: StreamState) -> LinkPlan:
        if not stream.blocked:
            return self
        if stream.blocked not in self._detours:
            if len(self._detours) > _MOST_DETOURS:
                self._detours.clear()
            self._detours[stream.blocked] = LinkPlan(
                self._mdp, self._discount, None, stream.blocked
            )
        return self._detours[stream.blocked]


def sight_of(learner: SensorimotorMap) -> Sight | None:
    """Returns what is seen of a map's nodes, or None if a reading says which one it is."""
    looks, misread_share = learner._looks()
    nodes = graph_of(learner).nodes
    live = nodes["id"] != NONE
    visits, starts = (nodes[name] * live for name in ("wins", "starts"))
    has_clones = len(np.unique(looks[live])) < live.sum()
    if not (has_clones or misread_share > LEAST_MISS) or len(nodes) > _MOST_HIDDEN_STATES:
        return None
    shares = np.bincount(looks, visits + live)
    starts = starts + LEAST_MISS * (starts.sum() + 1) * (visits + live) / shares.sum()
    return Sight(looks, misread_share * shares / shares.sum(), starts / starts.sum())

"""A plan on the links of a map whose places are distinct."""

from functools import cached_property

import numpy as np

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.maps.renumbering import SURE
from sensorimotor_agents.planning.beliefs import Sight, Vectors, plan_over_beliefs
from sensorimotor_agents.planning.forks import LEAST_STICKINESS
from sensorimotor_agents.planning.mdp import Mdp, iterate_values
from sensorimotor_agents.planning.stream_state import LEAST_MISS, StreamState
from sensorimotor_gym.arrays import Array

_MOST_DETOURS = 64
_UNTRIED_LOSS = 0.1
"""An untried action is taken to lose this share of the value of the best that is known."""
_MOST_HIDDEN_STATES = 2**14
_TOLL, _ROUGH = 5, 1e-4
"""A toll is worth so many steps. Values with tolls are found to this tolerance."""


class LinkPlan:
    """Chooses the action that is worth most under a stream's belief.

    Args:
        mdp: The map and its rewards.
        discount: The weight of a reward one step later.
        sight: What is seen of the states, if it is to plan over beliefs.
        blocked: Pairs of a state and an action to leave out.
        stickiness: How far the forks are places that look alike, rather than matters of luck.
    """

    def __init__(
        self,
        mdp: Mdp,
        discount: float,
        sight: Sight | None = None,
        blocked: tuple[tuple[int, int], ...] = (),
        stickiness: float = 0,
    ) -> None:
        self._mdp, self._discount, self._sight = mdp, discount, sight
        self._detours: dict[tuple[tuple[int, int], ...], LinkPlan] = {}
        payoffs = np.where(mdp.tries > 0, mdp.mean(mdp.rewards), -np.inf)
        for state, action in blocked:
            payoffs[state : state + 1, action] = -np.inf
        # Where nothing is known, each step is taken to cost what steps usually do.
        usual = min(float(np.median(mdp.rewards)), 0) if len(mdp.rewards) else 0
        self._least_value = usual / (1 - discount)
        values = np.full(len(payoffs), self._least_value)
        q_values = iterate_values(mdp, payoffs, discount, values)
        self.q_values = _with_untried(q_values, payoffs, values)
        self._payoffs = _with_untried(payoffs, payoffs, values)
        self._stickiness = stickiness
        self._has_tolls = stickiness > LEAST_STICKINESS and bool(mdp.endings.any())
        self._delay = max(values.max(initial=-np.inf) * (1 - discount) - usual, 0)
        self._latest_tolls: tuple[tuple[tuple[int, int, int], ...], Array] = (), self.q_values
        actions = self.q_values.argmax(axis=1)
        links = mdp.starts[np.arange(len(actions)) * payoffs.shape[1] + actions]
        has_way = (payoffs.max(axis=1) > -np.inf) & (np.ptp(self.q_values, axis=1) > 0)
        targets, chances = np.append(mdp.targets, NONE)[links], np.append(mdp.chances, 0)[links]
        self._ends = np.append(mdp.endings, 1)[links] > 0.5
        columns = np.where(has_way, actions, NONE), targets, np.maximum(1 - chances, LEAST_MISS)
        self._attempts = list(zip(range(len(links)), *(x.tolist() for x in columns), strict=True))

    def wary_of_forks(self) -> LinkPlan:
        """Returns the plan in which an action pays two tolls times the chance that tries differ.

        A sticky fork may be a false shortcut.
        """
        if not self._has_tolls:
            return self
        mdp = self._mdp
        tolls = 2 * _TOLL * self._delay * (1 - mdp.mean(mdp.chances).ravel()[mdp.pairs])
        mdp = mdp._replace(rewards=mdp.rewards - tolls)
        return LinkPlan(mdp, self._discount, self._sight, stickiness=self._stickiness)

    def best_action(self, learner: SensorimotorMap, stream: StreamState) -> int | None:
        """Returns the action to take, or None if all are worth the same."""
        if self._has_tolls:
            return self._without_loops(learner, stream)
        return self._follow(learner, stream)

    def _without_loops(self, learner: SensorimotorMap, stream: StreamState) -> int | None:
        """A fork may be two places that look alike. Then trying it again is no new draw.

        So an action pays a toll for each time that the episode has come back to it.
        """
        repeats, belief = stream.repeats, learner.hypotheses(stream.map_state)
        tolls = tuple((*pair, count - 1) for pair, count in repeats.items() if count > 1)
        if tolls:
            action = _best_under(self._tolled(tolls), belief)
        else:
            action = self._follow(learner, stream)
        is_known = 0 <= stream.slot < len(self.q_values)
        if action is not None and is_known:
            stream.stay = stream.stay + 1 if stream.slot == stream.anchor else 0
            if not stream.stay or stream.stay > _TOLL:
                repeats[stream.slot, action] = repeats.get((stream.slot, action), 0) + 1
        stream.anchor = stream.slot
        return action

    def _tolled(self, tolls: tuple[tuple[int, int, int], ...]) -> Array:
        if tolls != self._latest_tolls[0]:
            payoffs = np.where(self._mdp.tries > 0, self._payoffs, -np.inf)
            for state, action, count in tolls:
                payoffs[state : state + 1, action : action + 1] -= _TOLL * self._delay * count
            values = np.full(len(payoffs), self._least_value)  # They rise sooner than they fall.
            q_values = iterate_values(self._mdp, payoffs, self._discount, values, _ROUGH)
            self._latest_tolls = tolls, _with_untried(q_values, payoffs, values)
        return self._latest_tolls[1]

    def _follow(self, learner: SensorimotorMap, stream: StreamState) -> int | None:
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
        action = _best_under(self.q_values, belief)
        if action is None or not self._sight:
            return action
        states, chances = _known(belief, len(self.q_values))
        worth = np.einsum("s,sa->a", chances, self.q_values[states])
        stalls = self._stalls(states, chances, worth, self._sight.looks)
        wiser = self._vectors.best_action(states, chances, stalls)
        return int(np.where(stalls, -np.inf, worth).argmax()) if wiser is None else wiser

    def _stalls(self, states: Array, chances: Array, worth: Array, looks: Array) -> Array:
        """Marks the actions that leave the belief as it is, unless those pay best for ever.

        Such an action would be chosen again at each step, however good the plan that it puts off.
        """
        alike = chances * (looks[states] == looks[states[0]]) / chances.sum()
        is_idle = np.einsum("s,sa->a", alike, self._stays[states]) > 1 - LEAST_MISS
        for_ever = np.einsum("s,sa->a", chances, self._payoffs[states]) / (1 - self._discount)
        return np.asarray(is_idle & (for_ever < worth[~is_idle].max(initial=-np.inf)))

    @cached_property
    def _stays(self) -> Array:
        mdp = self._mdp
        return mdp.mean((mdp.targets == mdp.pairs // mdp.tries.shape[1]) * (1 - mdp.endings))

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


def _known(belief: list[tuple[int, float]], states: int) -> tuple[Array, Array]:
    known = [pair for pair in belief if pair[0] < states]
    return np.array([pair[0] for pair in known], int), np.array([pair[1] for pair in known])


def _best_under(q_values: Array, belief: list[tuple[int, float]]) -> int | None:
    slots, chances = _known(belief, len(q_values))
    worth = np.einsum("s,sa->a", chances, q_values[slots]).tolist()
    return None if max(worth) == min(worth) else int(worth.index(max(worth)))


def _with_untried(worth: Array, payoffs: Array, values: Array) -> Array:
    return np.where(payoffs > -np.inf, worth, (values - _UNTRIED_LOSS * np.abs(values))[:, None])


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

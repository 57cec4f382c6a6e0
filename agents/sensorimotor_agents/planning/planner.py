"""Chooses the actions that lead to reward, or to a goal."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_agents.planning.stream_state import StreamState
from sensorimotor_agents.planning.values import Plan, make_plan
from sensorimotor_gym.arrays import Array

Plans: TypeAlias = dict[tuple[tuple[int, int], ...], Plan]
"""A plan for each set of blocked actions."""

MOST_PLANS = 64


@dataclass
class Planner:
    """Makes plans on a map, and keeps them until `plans` is cleared.

    Attributes:
        learner: The map.
        rewards: What has been learned of reward.
        n_actions: The number of actions.
        discount: The weight of a reward one step later.
        goal: An observation to head for in place of reward, or None.
        plans: Those made so far.
    """

    learner: SensorimotorMap
    rewards: Rewards
    n_actions: int
    discount: float
    goal: Array | None = None
    plans: Plans = field(default_factory=dict)

    def check_actions(self) -> None:
        """Refuses a map with links of actions that the env does not have."""
        if self.learner.actions_seen > self.n_actions:
            raise ValueError(
                f"the map has {self.learner.actions_seen} actions, the env {self.n_actions}"
            )

    def best_action(self, stream: StreamState) -> int | None:
        """Returns the action worth most under the belief, or None if all are worth the same."""
        if not stream.belief:
            return None
        plan = self._plan(stream)
        (slot, _), *others = stream.belief
        if others:
            slots, chances = zip(*stream.belief, strict=True)
            q_values = np.dot(chances, plan.q_values.take(slots, axis=0)).tolist()
        else:
            q_values = plan.q_values[slot].tolist()
        if max(q_values) == min(q_values):
            stream.failures = {}
            return None
        action: int = q_values.index(max(q_values))
        target = plan.leads_to[slot, action]
        stream.expected = (
            NONE if target == NONE else int(graph_of(self.learner).nodes["id"][target])
        )
        return action

    def route(self, stream: StreamState) -> list[int]:
        """Returns the ids of the nodes that the best actions most likely lead through."""
        belief = self.learner.hypotheses(stream.map_state)
        if not belief:
            return []
        plan = self._plan(stream)
        goals = self._goal_slots()
        slot = belief[0][0]
        passed: dict[int, None] = {}
        while slot != NONE and slot not in passed:
            passed[slot] = None
            if not plan.q_values[slot].any() or (goals is not None and slot in goals):
                break
            slot = plan.leads_to[slot, plan.q_values[slot].argmax()]
        return list(graph_of(self.learner).nodes["id"][list(passed)].tolist())

    def _plan(self, stream: StreamState) -> Plan:
        graph, blocked = graph_of(self.learner), stream.blocked
        plan = self.plans.get(blocked)
        if plan is None or len(plan.q_values) != len(graph.nodes):
            if len(self.plans) > MOST_PLANS:
                self.plans.clear()
            settings = self.n_actions, self.discount, self._goal_slots(), blocked
            plan = self.plans[blocked] = make_plan(graph, self.rewards, *settings)
        return plan

    def _goal_slots(self) -> Array | None:
        """Returns the node nearest to the goal, with any that look just like it."""
        return None if self.goal is None else self.learner._slots_like(self.goal)

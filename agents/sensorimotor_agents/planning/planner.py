"""Chooses the actions that lead to reward, or to a goal."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph import NONE, live_slots
from sensorimotor_agents.planning.journey import Journey
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_agents.planning.values import Plan, make_plan
from sensorimotor_gym.arrays import Array

Plans: TypeAlias = dict[tuple[tuple[int, int], ...], Plan]
"""A plan for each set of blocked actions."""

_MOST_PLANS = 64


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
    goal: Array | None
    plans: Plans

    def best_action(self, journey: Journey) -> int | None:
        """Returns the action worth most under the belief, or None if all are worth the same."""
        if not journey.guesses:
            return None
        plan = self._plan(journey)
        (slot, _), *others = journey.guesses
        if others:
            slots, chances = zip(*journey.guesses, strict=True)
            worth = np.dot(chances, plan.worth.take(slots, axis=0)).tolist()
        else:
            worth = plan.worth[slot].tolist()
        if max(worth) == min(worth):
            journey.failures = {}
            return None
        action: int = worth.index(max(worth))
        target = plan.leads_to[slot, action]
        journey.expected = NONE if target == NONE else int(self.learner.graph.nodes["id"][target])
        return action

    def route(self, journey: Journey) -> list[int]:
        """Returns the ids of the nodes that the best actions most likely lead through."""
        guesses = self.learner.guesses(journey.context)
        if not guesses:
            return []
        plan = self._plan(journey)
        goals = self._goal_slots()
        slot = guesses[0][0]
        passed: dict[int, None] = {}
        while slot != NONE and slot not in passed:
            passed[slot] = None
            if not plan.worth[slot].any() or (goals is not None and slot in goals):
                break
            slot = plan.leads_to[slot, plan.worth[slot].argmax()]
        return list(self.learner.graph.nodes["id"][list(passed)].tolist())

    def _plan(self, journey: Journey) -> Plan:
        graph, blocked = self.learner.graph, journey.blocked
        plan = self.plans.get(blocked)
        if plan is None or len(plan.worth) != len(graph.nodes):
            if len(self.plans) > _MOST_PLANS:
                self.plans.clear()
            settings = self.n_actions, self.discount, self._goal_slots(), blocked
            plan = self.plans[blocked] = make_plan(graph, self.rewards, *settings)
        return plan

    def _goal_slots(self) -> Array | None:
        """Returns the node nearest to the goal, with any that look just like it."""
        if self.goal is None:
            return None
        graph = self.learner.graph
        gaps = np.linalg.norm((self.learner.prototypes - self.goal) * graph.gains, axis=1)
        slots: Array = live_slots(graph)[gaps < gaps.min() + 0.05]
        return slots

"""MapAgent's behaviour policy: what it learns from a step, and whether it explores or exploits."""

from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.planning.best_episode import BestEpisode
from sensorimotor_agents.planning.explorer import Explorer
from sensorimotor_agents.planning.journey import Journey
from sensorimotor_agents.planning.link_plan import LinkPlan
from sensorimotor_agents.planning.mdp import Mdp, mdp_of, towards
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_agents.planning.smooth_plan import SmoothPlan, plan_smoothly
from sensorimotor_agents.planning.stream_state import StreamState
from sensorimotor_agents.planning.uncertainty import Uncertainty
from sensorimotor_gym.arrays import Array

_PERSISTENCE = 0.7
_STRETCH = 100
"""The fewest steps for which it keeps to exploring or to exploiting, unless the episode ends."""
_LEAST_EXPLORING, _EXPLORING_IF_UNSPLIT = 0.3, 0.8
_RANDOM_SHARE, _SURE_ENOUGH_TO_TRAVEL = 0.1, 0.5
_GROWTH, _SMOOTH_GROWTH, _LONGEST_WAIT = 0.05, 0.1, 2**14
"""It plans anew when its steps have grown by this share, or by this many."""
_LEAST_DOUBT = 0.2
"""It waits longer as its doubt falls, down to this."""


class BehaviorPolicy:
    """Tries every action once, and then explores for as large a share of its steps as it doubts.

    Attributes:
        stream: Where the agent stands in its env.
        rewards: What it has learned of reward.
        goal: An observation to head for in place of reward, or None.
        explorer: Finds what has never been tried.
        journey: Leads far, while the map is still telling look-alikes apart.
        uncertainty: Finds what is least sure, where places are distinct.
        smooth: The plan for a smooth world, or None.
        best_episode: The best that its plans have achieved.
        n_steps: The steps taken.
        replan_at: The step at which it next plans.
        rejudge_at: The step from which it next asks whether the world is smooth.
        share: The share of steps that it means to explore.
        credit: The steps of exploring that it owes.
        exploiting: Whether this stretch goes for reward.
        stretch_ends: The step at which it next decides that.
    """

    def __init__(
        self,
        learner: SensorimotorMap,
        n_actions: int,
        discount: float,
        generator: np.random.Generator,
    ) -> None:
        self._map, self.n_actions, self._discount = learner, n_actions, discount
        self._generator = generator
        self.stream, self.rewards = (
            StreamState(learner.new_context()),
            Rewards(learner.graph_number),
        )
        self.stream.map_state._evidence = self.rewards
        self.goal: Array | None = None
        self.explorer = Explorer(n_actions)
        self.journey = Journey()
        self.uncertainty: Uncertainty | None = None
        self.smooth: SmoothPlan | None = None
        self.best_episode = BestEpisode(discount)
        self.n_steps = self.replan_at = self.rejudge_at = self.stretch_ends = 0
        self.share, self.credit, self.exploiting = 1.0, 0.0, False
        self._link_plan: LinkPlan | None = None
        self._node = NONE

    @property
    def plan(self) -> LinkPlan | SmoothPlan | None:
        """What it follows when it exploits."""
        if self._link_plan is None and self.uncertainty:
            self._link_plan = LinkPlan(
                self.uncertainty.mdp, self._discount, stickiness=self.rewards.stickiness
            )
        return self.smooth or self._link_plan

    def aim(self, goal: Array | None) -> None:
        """Sets the goal."""
        self.goal, self.replan_at, self.rejudge_at = goal, 0, 0

    def learn(
        self, observation: Any, action: int, reward: float, ended: bool, is_last: bool
    ) -> None:
        """Shows a step to the map and to the rewards. At a start the action is START."""
        learner, stream, rewards = self._map, self.stream, self.rewards
        if rewards.graph_number != learner.graph_number:
            self.follow_restart()  # Another stream has caused one.
        if action == START:
            stream.begin()
            self.stretch_ends = self.explorer.rests_until = 0
        rewards.steps.fromlist([action, reward, ended])
        try:
            learner.step(stream.map_state, observation, None if action == START else action)
        except BaseException:
            del rewards.steps[-3:]
            raise
        if is_last:
            learner._end_episode(stream.map_state)
        slot, node, chance = learner.likeliest(stream.map_state)
        rewards.places.fromlist([node, chance])
        stream.arrive(observation, slot, chance)
        self._node = node
        if rewards.graph_number != learner.graph_number:
            self.follow_restart()
        if ended and node != NONE:
            self.explorer.avoid(node)
        if (best := self.best_episode).current and action != START:
            best.note(action, observation, reward)
            if ended and best.current:
                best.end(rewards.usual)

    def follow_restart(self) -> bool:
        """Catches up if the map has been rebuilt, and says whether it has."""
        if self.rewards.graph_number == self._map.graph_number:
            return False
        self.rewards.renumber(self._map, self.stream.map_state)
        self.explorer, self.replan_at = Explorer(self.n_actions), 0
        self.stream.forgive()
        return True

    def choose(self) -> int:
        """Returns the next action."""
        step = self.n_steps = self.n_steps + 1
        stream = self.stream
        if step >= self.replan_at:
            self._replan()
        if step >= self.stretch_ends:
            self.exploiting = self.share < 1 and self.credit < -_STRETCH / 2
            self.stretch_ends = step + max(_STRETCH, 0 if self.smooth else self._map.n_nodes // 2)
        self.credit += self.share - (not self.exploiting)
        best = self.best_episode
        if not stream.steps:
            best.begin(stream.observation, self.exploiting and self.goal is None)
        if best.current and (action := best.replayed_action()) is not None:
            return action
        action = self._in_smooth_world(self.smooth) if self.smooth else self._among_places()
        return wander(stream.action, self.n_actions, self._generator) if action is None else action

    def plan_smoothly(self, explores: bool) -> SmoothPlan | None:
        """Returns a plan for a smooth world. One that has proved smooth needs no blurred map."""
        if not (self.smooth or self._map._is_blurred):
            return None
        settings = self.rewards, self.n_actions, self._discount, self.goal
        return plan_smoothly(self._map, self.stream, *settings, explores)

    def current_mdp(self) -> Mdp:
        """Returns the map with its rewards, or with those of reaching the goal."""
        self.rewards.settle()
        mdp = mdp_of(graph_of(self._map), self.rewards, self.n_actions)
        has_goal = self.goal is not None and self._map.n_nodes
        return towards(mdp, self._map._slots_like(self.goal)) if has_goal else mdp

    def _in_smooth_world(self, plan: SmoothPlan) -> int | None:
        if self.stream.steps % plan.hold:
            return self.stream.action
        if self._generator.random() < _RANDOM_SHARE:
            return int(self._generator.integers(self.n_actions))
        return (plan.best_action if self.exploiting else plan.explore)(self._map, self.stream)

    def _among_places(self) -> int | None:
        stream, explorer, action = self.stream, self.explorer, None
        if self.exploiting and (plan := self._link_plan or self.plan):
            action = plan.best_action(self._map, stream)
            if action is not None:
                return action
        slot = stream.slot
        if slot == NONE:
            return None
        unsplit = self._map.has_unsplit_places
        if unsplit and self._generator.random() < _RANDOM_SHARE:
            return int(self._generator.integers(self.n_actions))
        if self.n_steps >= explorer.rests_until and stream.chance > 0.5:
            place = graph_of(self._map), slot, self._node, stream.action
            if (action := explorer.next_action(*place, self.n_steps)) is not None:
                self.credit = max(self.credit, 0.0)  # What is untried comes before reward.
                return action
        if self.uncertainty is None or slot >= len(self.uncertainty.values):
            return None
        if self._generator.random() < _RANDOM_SHARE:
            return None
        if unsplit and self.uncertainty.doubt < _SURE_ENOUGH_TO_TRAVEL:
            mdp = self.uncertainty.mdp
            action = self.journey.next_action(mdp, slot, self.n_steps, self._generator)
        return self.uncertainty.next_action(slot) if action is None else action

    def _replan(self) -> None:
        learner, step, old = self._map, self.n_steps, self.uncertainty
        self.rewards.tidy(learner)
        self._link_plan, self.journey = None, Journey()
        if step >= self.rejudge_at:
            self.smooth = self.plan_smoothly(explores=True)
            self.rejudge_at = step + _STRETCH + min(int(_SMOOTH_GROWTH * step), _LONGEST_WAIT)
            self.stream.repeats = {}
        doubt, growth = 0.0, _GROWTH
        if not self.smooth:
            nodes, mdp = graph_of(learner).nodes, self.current_mdp()
            starts = nodes["starts"] * (nodes["id"] != NONE)
            self.uncertainty = Uncertainty(mdp, old.restart if old else 0.0).plan(starts)
            doubt = max(self.uncertainty.doubt, _EXPLORING_IF_UNSPLIT * learner.has_unsplit_places)
            growth /= min(max(doubt, _LEAST_DOUBT), 1)
        wait = max(_STRETCH, learner.n_nodes // 2, min(int(growth * step), _LONGEST_WAIT))
        self.replan_at = step + wait
        is_aimless = self.rewards.are_alike and self.goal is None
        self.share = 1.0 if is_aimless else min(max(doubt, _LEAST_EXPLORING), 1.0)


def wander(last_action: int, n_actions: int, generator: np.random.Generator) -> int:
    """Returns a random action, which is more often than not the last one again."""
    persist = generator.random() < _PERSISTENCE
    return last_action if persist else int(generator.integers(n_actions))

"""MapAgent's behaviour policy: what it learns from a step, and whether it explores or exploits."""

from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.graph.links import usual_target
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.planning.explorer import Explorer
from sensorimotor_agents.planning.planner import Planner
from sensorimotor_agents.planning.stream_state import StreamState
from sensorimotor_gym.compiling import Direct

_PERSISTENCE = 0.7
_RANDOM_STEPS_AFTER_A_ROUTE = 20
_LEVEL_TO_EXPLOIT, _EPISODES_AN_EXPLORATION = 3, 4
_NODES_PLANNED_A_STEP = 8
_SURPRISE_HORIZON = 100
_TRUSTED, _UNTRUSTED, _UNSTEADY = 0.1, 0.2, 0.25
"""Shares of steps that the map did not foresee. From the first to the second it is followed ever
less often in exploring; from the third, a failed action is the way of this world, and no news."""


class BehaviorPolicy:
    """Heads for what has not been tried. Once all has, three episodes in four go for reward.

    Attributes:
        planner: Holds the map and the rewards, and plans for this policy alone.
        stream: Where the agent stands in its env.
        explorer: Finds what has not been tried.
        n_episodes: The episodes begun.
        exploiting: Whether this episode goes for reward.
        usual_target: The id of the node that the last action has mostly led to, or NONE.
        surprise_rate: How often of late an action has led elsewhere than that.
        rewarded_at: The step of the episode that was last rewarded.
        plans_are_stale: Whether the map or the rewards may have changed since the last plan.
        replan_at: The agent's step before which no new plan is made.
    """

    def __init__(self, planner: Planner, generator: np.random.Generator) -> None:
        self.planner = planner
        self.stream = StreamState(planner.learner.new_context())
        self.explorer = Explorer(planner.n_actions)
        self.n_episodes = 0
        self.exploiting = False
        self.usual_target = NONE
        self.surprise_rate = 0.0
        self.rewarded_at = 0
        self.plans_are_stale = False
        self.replan_at = 0
        self._map, self._rewards = planner.learner, planner.rewards
        self._generator = generator
        self._find_usual_target = Direct(usual_target)

    @property
    def is_steady(self) -> bool:
        """Whether actions mostly do the same each time, so that a failure is news."""
        return self.surprise_rate < _UNSTEADY

    def begin(self, reading: Any) -> None:
        """Starts an episode."""
        self.follow_restart()
        self.n_episodes += 1
        explored = self.explorer.level >= _LEVEL_TO_EXPLOIT and not self._map.has_unsplit_places
        self.exploiting = explored and self.n_episodes % _EPISODES_AN_EXPLORATION > 0
        self.learn(reading, START, 0.0, False)

    def learn(self, reading: Any, action: int, reward: float, ended: bool) -> None:
        """Shows a step to the map and to the rewards."""
        self.follow_restart()  # Another stream may have caused one.
        stream, start = self.stream, action == START
        source, usual = stream.node, NONE if start else self.usual_target
        stream.follow(self._map, reading, start, True, self.is_steady)
        if NONE not in (source, usual, stream.node):
            self.surprise_rate += ((stream.node != usual) - self.surprise_rate) / _SURPRISE_HORIZON
        if start or reward > 0:
            self.rewarded_at = stream.steps
        if start or not self.exploiting or stream.node not in (usual, NONE):
            self.plans_are_stale = True
        if self._rewards.learn(self._map, (source, action, stream.node), reward, ended):
            self.follow_restart()

    def follow_restart(self) -> bool:
        """Catches up if the map's nodes are all new, and says whether they are."""
        if self._rewards.graph_number == self._map.graph_number:
            return False
        self.explorer = Explorer(self.planner.n_actions)
        self.surprise_rate = 0.0
        self.planner.plans.clear()
        self._rewards.renumber(self._map, self.stream.map_state)
        return True

    def choose(self, n_steps: int) -> int:
        """Returns the next action. `n_steps` counts those that the agent has taken."""
        stream = self.stream
        action = self._exploit(n_steps) if self.exploiting else None
        if action is None:
            action = self._explore()
        if action is None:
            action = wander(stream.action, self.planner.n_actions, self._generator)
        self.usual_target = NONE
        if stream.belief:
            graph, slot = graph_of(self._map), stream.belief[0][0]
            self.usual_target = self._find_usual_target.call(graph.nodes, graph.links, slot, action)
        return action

    def _exploit(self, n_steps: int) -> int | None:
        nodes = self._map.n_nodes
        if self.stream.steps >= self.rewarded_at + 2 * nodes:
            self.exploiting = False  # A route that has not paid by now is going round in circles.
            return None
        # A plan takes time in proportion to the map, so a larger one is planned on less often.
        if self.plans_are_stale and n_steps >= self.replan_at:
            self.planner.plans.clear()
            self.plans_are_stale = False
            self.replan_at = n_steps + nodes // _NODES_PLANNED_A_STEP
        return self.planner.best_action(self.stream)

    def _explore(self) -> int | None:
        belief = self.stream.belief
        chance = self._generator.random()
        if self._map.has_unsplit_places and not self.explorer.route:
            # Take random actions after each route, since splitting states needs varied paths.
            trusted = chance < 1 / _RANDOM_STEPS_AFTER_A_ROUTE
        else:
            # A map that often misleads, as where places look alike, is no guide to what is untried.
            trusted = chance > (self.surprise_rate - _TRUSTED) / (_UNTRUSTED - _TRUSTED)
        if not (trusted and belief and belief[0][1] > 0.5):
            return None
        self.planner.check_actions()  # The map may have learned elsewhere since.
        graph, ends = graph_of(self._map), self._rewards.ends
        return self.explorer.next_action(graph, belief[0][0], ends, self.stream.action)


def wander(last_action: int, n_actions: int, generator: np.random.Generator) -> int:
    """Returns a random action, which is more often than not the last one again."""
    persist = generator.random() < _PERSISTENCE
    return last_action if persist else int(generator.integers(n_actions))

"""An agent that explores, maps and plans."""

import array
import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.agent import Agent
from sensorimotor_agents.core.motors import DEFAULT_MOTOR_BINS
from sensorimotor_agents.core.overlay import Overlay
from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.base import SensorimotorMap, check_map
from sensorimotor_agents.maps.belief.map import BeliefMap
from sensorimotor_agents.planning.behavior import BehaviorPolicy, wander
from sensorimotor_agents.planning.history import EpisodeHistory
from sensorimotor_agents.planning.link_plan import LinkPlan, sight_of
from sensorimotor_agents.planning.smooth_plan import SmoothPlan
from sensorimotor_agents.planning.stream_state import StreamState
from sensorimotor_gym.arrays import Array, locked, read_only
from sensorimotor_gym.checks import check_number
from sensorimotor_gym.settings import guard_settings
lazy from sensorimotor_agents.drawing.maps import floor_plan, paint_map


@guard_settings()
class MapAgent(Agent):
    """Learns a map and where reward is, and plans on the map from its belief.

    `learn` heads for what it has not tried, and then for what it is least sure of. The surer it
    is, the more of its steps go for reward. `predict` always does, or goes to the goal given to
    `set_goal`. docs/agent.md has the method.

    Args:
        env: The env to learn in.
        map: Any map with action links. By default a new `BeliefMap`.
        discount: The weight of a reward one step later.
        motor_bins: For a Box of actions, the number of levels of each motor. By default those that
            the space declares, or else 3.
        seed: Seeds the agent and the env's episodes.
    """

    _BORROWED = (*Agent._BORROWED, "map", "_overlay")
    _SETTINGS = ("discount", "motor_bins", "seed")
    _DEFAULT_BINS = DEFAULT_MOTOR_BINS
    _STEPS_A_SEED = 1000

    def __init__(
        self,
        env: gym.Env[Any, Any],
        map: SensorimotorMap | None = None,
        *,
        discount: float = 0.99,
        motor_bins: int | Sequence[int] | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, motor_bins, seed)
        self.map = check_map(BeliefMap() if map is None else map, self.motors)
        if not self.map.has_action_links:
            raise ValueError(
                f"{type(map).__name__}'s links hold no actions, so it cannot be planned on; "
                "use BeliefMap, TMGWR or TGNG"
            )
        self.discount = check_number("discount", discount, 0, 0.999999)
        self._check_actions()
        self._behavior = BehaviorPolicy(self.map, self.motors.count, self.discount, self._generator)
        self._plan: LinkPlan | SmoothPlan | None = None  # For `predict`, made when it is needed.
        self._is_map_wrong = False  # Whether it has forks, in a world that repeats itself.
        self._episodes, self._return = array.array("d"), 0.0
        is_picture = len(env.observation_space.shape or ()) > 1 and isinstance(
            env.observation_space, gym.spaces.Box
        )
        self._take_in = np.asarray if is_picture else self._read
        self._latest = self._behavior.stream
        self._overlay = Overlay(env, self._paint)

    @property
    def goal(self) -> Array | None:
        """The flat observation that was given to `set_goal`, or None. Assigning one calls that."""
        return None if self._behavior.goal is None else read_only(self._behavior.goal)

    @goal.setter
    def goal(self, observation: Any) -> None:
        self.set_goal(observation)

    @property
    def max_nodes(self) -> int:
        """The map's limit, which a `NodeLimitWarning` asks to have raised."""
        return self.map.max_nodes

    @max_nodes.setter
    def max_nodes(self, limit: int) -> None:
        self.map.max_nodes = limit

    @locked
    def set_goal(self, observation: Any) -> None:
        """Makes the agent head for the place that looks like `observation`; None, for reward."""
        self._aim(None if observation is None else self.sensors.read_all([observation])[0].copy())

    @property
    def history(self) -> EpisodeHistory:
        """The return and the length of each episode of learning, and the size of the map."""
        with self._lock:
            step, total, length, nodes = np.array(self._episodes).reshape(-1, 4).T
        return EpisodeHistory(step.astype(int), total, length.astype(int), nodes.astype(int))

    @property
    def route(self) -> list[int]:
        """The ids of the nodes that the agent means to pass, after its latest step."""
        with self._lock, self.map._lock:
            behavior, stream = self._behavior, self._latest
            if stream.observation is None or not self.map.n_nodes:
                return []
            if stream is not behavior.stream:
                return self._current_plan().route(self.map, stream)
            self._follow_restart()
            if behavior.exploiting and behavior.plan:
                return behavior.plan.route(self.map, stream)
            return [node for node, _ in reversed(behavior.explorer.route)]

    def render(self) -> Any:
        """Returns the env's frame with the map, the belief and the planned route on it."""
        with self._lock, self.map._lock:
            return self._overlay.render()

    def _aim(self, goal: Array | None) -> None:
        self._behavior.aim(goal)
        self._plan = None

    def _follow_restart(self) -> None:
        if self._behavior.follow_restart():
            self._plan = None

    def _check_actions(self) -> None:
        if (seen := self.map.actions_seen) > self.motors.count:
            raise ValueError(f"the map has {seen} actions, the env {self.motors.count}")

    def _current_plan(self) -> LinkPlan | SmoothPlan:
        """Returns the plan from all that has been learned. Making it changes nothing in `learn`."""
        self._follow_restart()
        behavior = self._behavior
        if self._plan is None:
            self._plan = behavior.plan_smoothly(explores=False)
            self._is_map_wrong = False
        if self._plan is None:
            mdp = behavior.current_mdp()
            model = mdp, self.discount, sight_of(self.map)
            self._plan = LinkPlan(*model, stickiness=behavior.rewards.stickiness).wary_of_forks()
            is_repeatable = behavior.goal is None and behavior.best_episode.trusted
            self._is_map_wrong = bool(is_repeatable and (mdp.chances < 1).any())
        return self._plan

    def _run(self, steps: int, interrupts: list[Any]) -> int:
        with self.map._lock:
            self._check_actions()
            self._plan = None
            return super()._run(steps, interrupts)

    def _begin(self, observation: Any) -> Any:
        behavior, self._return = self._behavior, 0.0
        behavior.learn(self._take_in(observation), START, 0.0, False, False)
        return self._take(behavior.stream, behavior.choose())

    def _advance(self, observation: Any, reward: Any, terminated: bool, truncated: bool) -> Any:
        if not math.isfinite(reward := float(reward)):
            raise ValueError(f"the env's reward must be a finite number, got {reward}")
        behavior, is_last = self._behavior, bool(terminated or truncated)
        stream = behavior.stream
        behavior.learn(self._take_in(observation), stream.action, reward, bool(terminated), is_last)
        self._return += reward
        if not is_last:
            return self._take(stream, behavior.choose())
        self._episodes.extend(
            (self.num_timesteps + 1, self._return, stream.steps, self.map.n_nodes)
        )
        return self._take(stream, stream.action)

    def _new_stream(self) -> StreamState:
        return StreamState(self.map._new_state())

    def _decide(self, stream: StreamState, reading: Any, start: bool, deterministic: bool) -> Any:
        if type(stream) is not StreamState or stream.action >= len(self._actions):
            raise ValueError("this state comes from another kind of agent, or env")
        learner = self.map
        with learner._lock:
            if learner._graph is None:
                raise ValueError("this MapAgent has learned nothing yet; call learn first")
            plan = self._current_plan()
            learner.step(stream.map_state, reading, None if start else stream.action, False)
            if start:
                stream.begin()
            slot, _, chance = learner.likeliest(stream.map_state)
            stream.arrive(reading, slot, chance)
            action = self._trusted_action(stream) if self._is_map_wrong else None
            if action is None:
                action = plan.best_action(learner, stream)
            if action is None:
                # With no way known it wanders; deterministically, by the number of the step.
                generator = self._prediction_generator
                if deterministic:
                    generator = np.random.default_rng(stream.steps)
                action = wander(stream.action, self.motors.count, generator)
            return self._take(stream, action)

    def _trusted_action(self, stream: StreamState) -> int | None:
        if stream.has_strayed:
            return None
        action = self._behavior.best_episode.trusted_action(stream.steps, stream.observation)
        stream.has_strayed = action is None
        return action

    def _take(self, stream: StreamState, action: int) -> Any:
        stream.action = action
        self._latest = stream
        if self._overlay.is_live:
            self._overlay.show()
        return self._actions[action]

    def _paint(self, frame: Array) -> Array:
        caption = f"{self.map.n_nodes} nodes; belief in black, route in green"
        state = self._latest.map_state
        route = self.route if self.map.n_nodes and self.map.hypotheses(state) else []
        return paint_map(frame, floor_plan(self.env), self.map, state, caption, route)

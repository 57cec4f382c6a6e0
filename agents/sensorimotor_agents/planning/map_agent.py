"""An agent that explores, maps and plans."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.agent import Agent
from sensorimotor_agents.core.motors import DEFAULT_MOTOR_BINS
from sensorimotor_agents.core.overlay import Overlay
from sensorimotor_agents.maps.base import SensorimotorMap, check_map
from sensorimotor_agents.maps.belief.map import BeliefMap
from sensorimotor_agents.planning.behavior import BehaviorPolicy, wander
from sensorimotor_agents.planning.planner import Planner
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_agents.planning.stream_state import StreamState
from sensorimotor_gym.arrays import Array, locked, read_only
from sensorimotor_gym.checks import check_number
from sensorimotor_gym.settings import guard_settings


@guard_settings()
class MapAgent(Agent):
    """Learns a map and where reward is, and plans on the map from its belief.

    `learn` heads for what it has not tried. Once all has been tried twice, three episodes in four
    go for reward. `predict` always does, or goes to the goal given to `set_goal`.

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
        settings = self.map, Rewards(self.map.graph_number), self.motors.count, self.discount
        # With a planner each, `predict` never changes what `learn` does next.
        self._planner = Planner(*settings)
        self._planner.check_actions()
        self._behavior = BehaviorPolicy(Planner(*settings), self._generator)
        self._latest = self._behavior.stream
        self._overlay = Overlay(env, self._paint)

    @property
    def goal(self) -> Array | None:
        """The flat observation that was given to `set_goal`, or None. Assigning one calls that."""
        return None if self._planner.goal is None else read_only(self._planner.goal)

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
    def route(self) -> list[int]:
        """The ids of the nodes that the agent means to pass, after its latest step."""
        with self._lock, self.map._lock:
            self._follow_restart()
            behavior = self._behavior
            if self._latest is behavior.stream and not behavior.exploiting:
                return [node for node, _ in reversed(behavior.explorer.route)]
            return self._planner.route(self._latest)

    def render(self) -> Any:
        """Returns the env's frame with the map, the belief and the planned route on it."""
        with self._lock, self.map._lock:
            return self._overlay.render()

    def _aim(self, goal: Array | None) -> None:
        for planner in (self._planner, self._behavior.planner):
            planner.goal = goal
            planner.plans.clear()

    def _follow_restart(self) -> None:
        if self._behavior.follow_restart():
            self._planner.plans.clear()

    def _run(self, steps: int, interrupts: list[Any]) -> int:
        with self.map._lock:
            self._planner.check_actions()
            return super()._run(steps, interrupts)

    def _begin(self, observation: Any) -> Any:
        self._behavior.begin(self._read(observation))
        return self._go_on()

    def _advance(self, observation: Any, reward: Any, terminated: bool) -> Any:
        if not math.isfinite(reward := float(reward)):
            raise ValueError(f"the env's reward must be a finite number, got {reward}")
        behavior, reading = self._behavior, self._read(observation)
        behavior.learn(reading, behavior.stream.action, reward, bool(terminated))
        return self._go_on()

    def _go_on(self) -> Any:
        self._planner.plans.clear()
        return self._take(self._behavior.stream, self._behavior.choose(self.num_timesteps))

    def _new_stream(self) -> StreamState:
        return StreamState(self.map._new_state())

    def _decide(self, stream: StreamState, reading: Any, start: bool, deterministic: bool) -> Any:
        if type(stream) is not StreamState or stream.action >= len(self._actions):
            raise ValueError("this state comes from another kind of agent, or env")
        learner = self.map
        with learner._lock:
            if learner._graph is None:
                raise ValueError("this MapAgent has learned nothing yet; call learn first")
            self._follow_restart()
            stream.follow(learner, reading, start, False, self._behavior.is_steady)
            action = self._planner.best_action(stream)
            if action is None:
                # With no way known it wanders; deterministically, by the number of the step.
                generator = self._prediction_generator
                if deterministic:
                    generator = np.random.default_rng(stream.steps)
                action = wander(stream.action, self.motors.count, generator)
            return self._take(stream, action)

    def _take(self, stream: StreamState, action: int) -> Any:
        stream.action = action
        self._latest = stream
        if self._overlay.is_live:
            self._overlay.show()
        return self._actions[action]

    def _paint(self, frame: Array) -> Array:
        from sensorimotor_agents.drawing.maps import floor_plan, paint_map

        caption = f"{self.map.n_nodes} nodes; belief in black, route in green"
        state = self._latest.map_state
        route = self.route if self.map.n_nodes and self.map.hypotheses(state) else []
        return paint_map(frame, floor_plan(self.env), self.map, state, caption, route)

"""What a wrapper does with one stream's steps, whether it wraps one env or many."""

from collections.abc import Sequence
from typing import Any, Protocol

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.motors import DEFAULT_MOTOR_BINS, Motors
from sensorimotor_agents.core.sensors import Sensors
from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.maps.base import SensorimotorMap, check_map
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.wrappers.bonus import Bonus, CountBonus
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_choice
lazy from sensorimotor_agents.drawing.curiosity import paint_curves
lazy from sensorimotor_agents.drawing.maps import paint_map

BELIEF_SIZE = 512
"""The length of a belief as a policy sees it. Past that many nodes, some share an entry."""


class Follower(Protocol):
    """Follows one stream."""

    def follow(
        self, observation: Any, action: Any, reward: Any, info: dict[str, Any], learn: bool
    ) -> tuple[Any, Any]:
        """Returns the observation and reward for the policy. A start has None for its action."""

    def paint(self, frame: Array, plan: Any) -> Array:
        """Returns the frame, which it may change, with the learner's drawing."""

    def describe(self) -> str:
        """Returns a line on the learner."""


class MapFollower:
    """Shows steps to a map.

    Attributes:
        space: The space of the observations that it returns.
    """

    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        learner: SensorimotorMap,
        use_estimate: bool,
        use_belief: bool,
        motor_bins: int | Sequence[int] | None,
        bonus: CountBonus,
    ) -> None:
        sensors = Sensors(observation_space)
        # A picture keeps its shape, which tells a map the pixels that are neighbours.
        self._read = np.asarray if isinstance(observation_space, gym.spaces.Box) else sensors.read
        self._motors = Motors(action_space, motor_bins, DEFAULT_MOTOR_BINS)
        self._plain_count = self._motors.count * self._motors.is_plain  # Those need no lookup.
        self._learner = check_map(learner, self._motors)
        self.context = learner.new_context()
        self._use_estimate = check_choice("use_estimate", use_estimate, [False, True])
        self._use_belief = check_choice("use_belief", use_belief, [False, True])
        if use_estimate and use_belief:
            raise ValueError("the policy sees either the estimate or the belief; choose one")
        self._bonus = bonus
        self.space = observation_space
        self._seen: dict[int, int] = {}
        if use_estimate:
            flat = sensors.flat_space
            dtype: Any = np.float64 if flat.dtype == np.float64 else np.float32
            self.space = gym.spaces.Box(
                flat.low.astype(dtype), flat.high.astype(dtype), dtype=dtype
            )
        if use_belief:
            self.space = gym.spaces.Box(0, 1, (BELIEF_SIZE,), np.float32)

    def follow(
        self, observation: Any, action: Any, reward: Any, info: dict[str, Any], learn: bool
    ) -> tuple[Any, Any]:
        """Reports the node, and returns what the policy is to see, with any count bonus."""
        learner, reading = self._learner, self._read(observation)
        node = NONE  # A frozen map that has learned nothing passes readings through.
        if learn or learner.n_nodes:
            if not (action is None or (type(action) is int and 0 <= action < self._plain_count)):
                action = self._motors.number(action)
            node = learner.step(self.context, reading, action, learn)
        info["node"] = node
        if self._bonus.scale:
            bonus = self._count(node, action is None) if learn else 0.0
            reward = _pay(reward, "count_reward", bonus, info)
        if self._use_estimate:
            estimate = reading if node == NONE else learner.estimate(self.context)
            estimate = np.asarray(estimate, self.space.dtype).ravel()
            observation = np.minimum(np.maximum(estimate, self.space.low), self.space.high)
        elif self._use_belief:
            observation = np.zeros(BELIEF_SIZE, np.float32)
            for slot, chance in learner.hypotheses(self.context) if node != NONE else ():
                observation[slot % BELIEF_SIZE] += chance
            np.minimum(observation, 1, out=observation)
        return observation, reward

    def paint(self, frame: Array, plan: Any) -> Array:
        """Draws the map and the stream's belief."""
        with self._learner._lock:
            return paint_map(frame, plan, self._learner, self.context, self.describe())

    def describe(self) -> str:
        """Gives the size of the map."""
        learner = self._learner
        return f"{type(learner).__name__}: {learner.n_nodes} nodes, {learner.n_links} links"

    def _count(self, node: int, start: bool) -> float:
        interest = self._bonus.visit(self._learner, node)
        if start:
            self._seen.clear()
        return 0.0 if start else self._bonus.pay(interest, node, self._seen)


class CuriosityFollower:
    """Shows steps to a curious agent."""

    def __init__(
        self, observation_space: Any, action_space: Any, agent: CBIM, bonus: Bonus
    ) -> None:
        if not isinstance(agent, CBIM):
            raise TypeError(f"the agent must be a curious one, like CBIM(env), got {agent!r:.80}")
        agent.check_spaces(observation_space, action_space)
        self._agent = agent
        self._bonus = bonus
        self.context = agent.new_context()
        self._seen: dict[int, int] = {}

    def follow(
        self, observation: Any, action: Any, reward: Any, info: dict[str, Any], learn: bool
    ) -> tuple[Any, Any]:
        """Adds the bonus to the reward, and reports both parts."""
        self._agent.observe(self.context, observation, action, learn)
        if action is None:
            self._seen.clear()
        paid = learn and action is not None
        bonus = self._bonus.pay(*self.context._appeal_and_place(), self._seen) if paid else 0.0
        return observation, _pay(reward, "curiosity_reward", bonus, info)

    def paint(self, frame: Array, plan: Any) -> Array:
        """Plots the error and the progress."""
        return paint_curves(frame, self._agent, self.describe())

    def describe(self) -> str:
        """Gives the agent's age, regions and recent error."""
        history = self._agent.latest(100)
        steps = history.step[-1] + 1 if len(history.step) else 0
        error = history.error.mean() if steps else 0.0
        name, regions = type(self._agent).__name__, self._agent.n_regions
        return f"{name}: {steps:,} steps, {regions} regions, error {error:.2f}"


def _pay(reward: Any, name: str, bonus: float, info: dict[str, Any]) -> float:
    """Returns the reward with a bonus, and reports that beside those of any wrappers inside."""
    total = float(reward)
    if "count_reward" in info or "curiosity_reward" in info:
        info[name] = info.get(name, 0.0) + bonus
    else:
        info["task_reward"], info[name] = total, bonus
    return total + bonus

"""What a wrapper does with one stream's steps, whether it wraps one env or many."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

import gymnasium as gym
import numpy as np

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.maps.base import SensorimotorMap, check_map
from sensorimotor_agents.motors import DEFAULT_MOTOR_BINS, Motors
from sensorimotor_agents.sensors import Sensors
from sensorimotor_agents.wrappers.bonus import Bonus, CountBonus


class Follower(Protocol):
    """Follows one stream."""

    def follow(
        self, observation: Any, action: Any, reward: Any, info: dict[str, Any], learn: bool
    ) -> tuple[Any, Any]:
        """Returns the observation and reward for the policy. A start has None for its action."""


class MapFollower:
    """Shows steps to a map.

    Attributes:
        space: The space of the observations that it returns.
    """

    def __init__(
        self,
        env: Any,
        learner: SensorimotorMap,
        use_estimate: bool,
        motor_bins: int | Sequence[int] | None,
        bonus: CountBonus,
    ) -> None:
        self._sensors = Sensors(env.observation_space)
        self._motors = Motors(env.action_space, motor_bins, DEFAULT_MOTOR_BINS)
        self._learner = check_map(learner, self._motors)
        self.context = learner.new_context()
        self._use_estimate = use_estimate
        self._bonus = bonus
        self.space = env.observation_space
        self._seen: Counter[int] = Counter()
        if use_estimate:
            flat = self._sensors.flat_space
            dtype: Any = np.float64 if flat.dtype == np.float64 else np.float32
            self.space = gym.spaces.Box(
                flat.low.astype(dtype), flat.high.astype(dtype), dtype=dtype
            )

    def follow(
        self, observation: Any, action: Any, reward: Any, info: dict[str, Any], learn: bool
    ) -> tuple[Any, Any]:
        """Reports the node, and returns the observation or its estimate, with any count bonus."""
        arrival = None if action is None else self._motors.number(action)
        reading = self._sensors.read(observation)
        node = info["node"] = self._learner.step(self.context, reading, arrival, learn)
        if self._bonus.scale:
            info["task_reward"] = reward = float(reward)
            reward += self._count(node, action is None) if learn else 0.0
        if self._use_estimate:
            estimate = self._learner.estimate(self.context).astype(self.space.dtype)
            observation = np.minimum(np.maximum(estimate, self.space.low), self.space.high)
        return observation, reward

    def _count(self, node: int, start: bool) -> float:
        interest = self._bonus.visit(self._learner, node)
        if start:
            self._seen.clear()
        return 0.0 if start else self._bonus.pay(interest, node, self._seen)


class CuriosityFollower:
    """Shows steps to a curious agent."""

    def __init__(self, env: Any, agent: CBIM, bonus: Bonus) -> None:
        if not isinstance(agent, CBIM):
            raise TypeError(f"the agent must be a curious one, like CBIM(env), got {agent!r:.80}")
        agent.check_spaces(env.observation_space, env.action_space)
        self._agent = agent
        self._bonus = bonus
        self.context = agent.new_context()
        self._seen: Counter[int] = Counter()

    def follow(
        self, observation: Any, action: Any, reward: Any, info: dict[str, Any], learn: bool
    ) -> tuple[Any, Any]:
        """Adds the bonus to the reward, and reports both parts."""
        _, progress, region = self._agent.observe(self.context, observation, action, learn)
        if action is None:
            self._seen.clear()
        paid = learn and action is not None
        bonus = self._bonus.pay(progress, region, self._seen) if paid else 0.0
        info["task_reward"] = float(reward)
        info["curiosity_reward"] = bonus
        return observation, float(reward) + bonus

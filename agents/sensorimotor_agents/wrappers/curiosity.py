"""A wrapper that adds curiosity."""

from typing import Any, SupportsFloat

import gymnasium as gym

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.wrappers.base import LearningWrapper
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_number


def check_curious(agent: Any, observation_space: Any, action_space: Any) -> CBIM:
    """Returns `agent` if it is a curious agent that was made for these spaces."""
    if not isinstance(agent, CBIM):
        raise TypeError(f"the agent must be a curious one, such as CBIM(env), got {agent!r:.80}")
    agent.check_spaces(observation_space, action_space)
    return agent


class CuriosityWrapper(LearningWrapper):
    """Trains a curious agent under any policy, and adds its learning progress to the reward.

    The reward is `info["task_reward"] + info["curiosity_reward"]`. A frozen agent makes no
    progress, so the reward is then the task's alone. The frame gains plots of error and progress.

    Args:
        env: The env.
        agent: The curious agent, which is used and not copied. One can serve many wrappers.
        scale: The weight of the curiosity reward.
    """

    def __init__(self, env: gym.Env[Any, Any], agent: CBIM, *, scale: float = 1.0) -> None:
        super().__init__(env, agent=agent, scale=scale)
        self.agent = check_curious(agent, env.observation_space, env.action_space)
        self.scale = check_number("scale", scale)
        self.context = agent.new_context()
        self._started = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Starts an episode, with an empty memory."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._started, self._ended = True, False
        self._follow(observation, None, 0.0, info)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Takes an action, and shows the outcome to the agent."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        total = self._follow(observation, None if self._ended else action, float(reward), info)
        self._ended = terminated or truncated
        return observation, total, terminated, truncated, info

    def curious_action(self) -> Any:
        """Returns the action that the agent would take now."""
        if not self._started:
            raise gym.error.ResetNeeded("call reset() before curious_action()")
        return self.agent.choose(self.context)

    def _follow(self, observation: Any, action: Any, reward: float, info: dict[str, Any]) -> float:
        _, progress = self.agent.observe(self.context, observation, action, not self.frozen)
        bonus = self.scale * progress
        info["task_reward"], info["curiosity_reward"] = reward, bonus
        self._show()
        return reward + bonus

    def _paint(self, frame: Array) -> Array:
        from sensorimotor_agents.drawing.curiosity import paint_curves

        return paint_curves(frame, self.agent.history, self._describe())

    def _describe(self) -> str:
        history = self.agent.latest(100)
        steps = history.step[-1] + 1 if len(history.step) else 0
        error = history.error.mean() if steps else 0.0
        name, regions = type(self.agent).__name__, self.agent.n_regions
        return f"{name}: {steps:,} steps, {regions} regions, error {error:.2f}"

"""A wrapper that adds curiosity."""

from typing import Any

import gymnasium as gym

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.wrappers.base import LearningWrapper
from sensorimotor_agents.wrappers.bonus import Bonus
from sensorimotor_agents.wrappers.followers import CuriosityFollower
from sensorimotor_gym.arrays import Array

_PLOTTED_STEPS = 6000


class CuriosityWrapper(LearningWrapper):
    """Trains a curious agent under any policy, and adds its learning progress to the reward.

    The reward is `info["task_reward"] + info["curiosity_reward"]`. A frozen agent makes no
    progress, so the reward is then the task's alone. The frame gains plots of error and progress.

    Args:
        env: The env.
        agent: The curious agent, which is used and not copied. One can serve many wrappers.
        scale: The weight of the curiosity reward. At 1 it averages 0.001 a step; at 0 it is gone.
    """

    def __init__(self, env: gym.Env[Any, Any], agent: CBIM, *, scale: float = 1.0) -> None:
        super().__init__(env, agent=agent, scale=scale)
        self._follower = follower = CuriosityFollower(env, agent, Bonus(scale))
        self.agent = agent
        self.context = follower.context

    def curious_action(self) -> Any:
        """Returns the action that the agent would take now."""
        if not self._started:
            raise gym.error.ResetNeeded("call reset() before curious_action()")
        return self.agent.choose(self.context)

    def _paint(self, frame: Array) -> Array:
        from sensorimotor_agents.drawing.curiosity import paint_curves

        history = self.agent.latest(self.agent.history_size, _PLOTTED_STEPS)
        return paint_curves(frame, history, self._describe())

    def _describe(self) -> str:
        history = self.agent.latest(100)
        steps = history.step[-1] + 1 if len(history.step) else 0
        error = history.error.mean() if steps else 0.0
        name, regions = type(self.agent).__name__, self.agent.n_regions
        return f"{name}: {steps:,} steps, {regions} regions, error {error:.2f}"

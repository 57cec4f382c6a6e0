"""A wrapper that adds curiosity."""

from typing import Any

import gymnasium as gym

from sensorimotor_agents.core.agent import check_env
from sensorimotor_agents.core.motors import action_space_of
from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.wrappers.base import LearningWrapper
from sensorimotor_agents.wrappers.bonus import Bonus
from sensorimotor_agents.wrappers.followers import CuriosityFollower
from sensorimotor_agents.wrappers.spec import LearnerSpec, learner_from
from sensorimotor_gym.settings import guard_settings


@guard_settings(context="each wrapper has its own")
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
        spaces = check_env(env).observation_space, action_space_of(env)
        self.agent: CBIM = learner_from(agent, env)
        self._bonus = Bonus(scale)
        self.scale = self._bonus.scale
        follower = CuriosityFollower(*spaces, self.agent, self._bonus)
        super().__init__(env, follower, agent=LearnerSpec.of(self.agent), scale=self.scale)
        self.context = follower.context

    def curious_action(self) -> Any:
        """Returns the action that the agent would take now."""
        if not self._started:
            raise gym.error.ResetNeeded("call reset() before curious_action()")
        return self.agent.choose(self.context)

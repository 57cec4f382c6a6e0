"""A wrapper that learns a map."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym

from sensorimotor_agents.core.agent import check_env
from sensorimotor_agents.core.description import describe
from sensorimotor_agents.core.motors import action_space_of
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.wrappers.base import LearningWrapper
from sensorimotor_agents.wrappers.bonus import CountBonus
from sensorimotor_agents.wrappers.followers import MapFollower
from sensorimotor_agents.wrappers.spec import LearnerSpec, learner_from
from sensorimotor_gym.settings import guard_settings


@guard_settings(context="each wrapper has its own")
class MapWrapper(LearningWrapper):
    """Learns a map under any policy, reports `info["node"]`, and draws the map on the frame.

    Args:
        env: The env.
        learner: The map, which is used and not copied. One map can serve many wrappers.
        use_estimate: Whether to return the map's estimate of the clean observation, in place of
            the raw one. Its space stays the same while the map grows.
        use_belief: Whether to return the chance of each node, in a vector of 512. A node keeps its
            entry for as long as it keeps its id. With look-alikes, this gives a policy its memory.
        motor_bins: For a Box of actions, how many levels of each motor the links tell apart. By
            default those that the space declares, or else 3.
        scale: The weight of a count bonus for seldom-visited nodes; at 1 it averages 0.001 a step.
            It is reported as `info["count_reward"]`, beside `info["task_reward"]`.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        learner: SensorimotorMap,
        *,
        use_estimate: bool = False,
        use_belief: bool = False,
        motor_bins: int | Sequence[int] | None = None,
        scale: float = 0.0,
    ) -> None:
        spaces = check_env(env).observation_space, action_space_of(env)
        self.learner: SensorimotorMap = learner_from(learner)
        self.use_estimate, self.use_belief, self.motor_bins = use_estimate, use_belief, motor_bins
        self._bonus = bonus = CountBonus(scale)
        self.scale = bonus.scale
        follower = MapFollower(*spaces, self.learner, use_estimate, use_belief, motor_bins, bonus)
        settings = {"use_estimate": bool(use_estimate), "use_belief": bool(use_belief)}
        settings["motor_bins"] = describe(motor_bins)
        super().__init__(
            env, follower, learner=LearnerSpec.of(self.learner), scale=self.scale, **settings
        )
        self.context = follower.context
        self.observation_space = follower.space

"""A wrapper that learns a map."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.wrappers.base import LearningWrapper
from sensorimotor_agents.wrappers.bonus import CountBonus
from sensorimotor_agents.wrappers.followers import MapFollower
from sensorimotor_gym.arrays import Array


class MapWrapper(LearningWrapper):
    """Learns a map under any policy, reports `info["node"]`, and draws the map on the frame.

    Args:
        env: The env.
        learner: The map, which is used and not copied. One map can serve many wrappers.
        use_estimate: Whether to return the map's estimate of the clean observation, in place of
            the raw one. Its space stays the same while the map grows.
        motor_bins: For a Box of actions, how many levels of each motor the links tell apart. By
            default those that the space declares, or else 3.
        scale: The weight of a count bonus for seldom-visited nodes; at 1 it averages 0.001 a step.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        learner: SensorimotorMap,
        *,
        use_estimate: bool = False,
        motor_bins: int | Sequence[int] | None = None,
        scale: float = 0.0,
    ) -> None:
        settings: Any = {"use_estimate": use_estimate, "motor_bins": motor_bins}
        super().__init__(env, learner=learner, scale=scale, **settings)
        self._follower = follower = MapFollower(env, learner, bonus=CountBonus(scale), **settings)
        self.learner = learner
        self.context = follower.context
        self.observation_space = follower.space

    def _paint(self, frame: Array) -> Array:
        from sensorimotor_agents.drawing.maps import paint_map

        guesses = self.learner.guesses(self.context)
        return paint_map(frame, self.env, self.learner, guesses, self._describe())

    def _describe(self) -> str:
        learner = self.learner
        return f"{type(learner).__name__}: {learner.n_nodes} nodes, {learner.n_links} links"

"""A wrapper that learns a map."""

from collections.abc import Sequence
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.spaces import Motors, Sensors
from sensorimotor_agents.wrappers.base import LearningWrapper
from sensorimotor_gym.arrays import Array

DEFAULT_MOTOR_BINS = 3


def check_map(learner: Any, motors: Motors) -> SensorimotorMap:
    """Returns `learner` if it is a map that can tell these motors' actions apart."""
    if not isinstance(learner, SensorimotorMap):
        raise TypeError(f"the learner must be a map, such as TMGWR(), got {learner!r:.80}")
    motors.check_count(learner.n_actions)
    return learner


def estimate_space(sensors: Sensors) -> gym.spaces.Box:
    """Returns the space of a map's estimates: that of the flat observations, in floats."""
    space = sensors.flat_space
    dtype: Any = np.float64 if space.dtype == np.float64 else np.float32
    return gym.spaces.Box(space.low.astype(dtype), space.high.astype(dtype), dtype=dtype)


class MapWrapper(LearningWrapper):
    """Learns a map under any policy, reports `info["node"]`, and draws the map on the frame.

    Args:
        env: The env.
        learner: The map, which is used and not copied. One map can serve many wrappers.
        use_estimate: Whether to return the map's estimate of the clean observation, in place of
            the raw one. Its space stays the same while the map grows.
        motor_bins: For a Box of actions, how many levels of each motor the links tell apart. By
            default those that the space declares, or else 3.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        learner: SensorimotorMap,
        *,
        use_estimate: bool = False,
        motor_bins: int | Sequence[int] | None = None,
    ) -> None:
        super().__init__(env, learner=learner, use_estimate=use_estimate, motor_bins=motor_bins)
        self._sensors = Sensors(env.observation_space)
        self._motors = Motors(env.action_space, motor_bins, DEFAULT_MOTOR_BINS)
        self.learner = check_map(learner, self._motors)
        self.context = learner.new_context()
        self._estimates = estimate_space(self._sensors) if use_estimate else None
        if self._estimates is not None:
            self.observation_space = self._estimates

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Starts an episode, which is not linked to the last."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._ended = False
        return self._follow(observation, None, info), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Takes an action, and shows the outcome to the map."""
        arrival = None if self._ended else self._motors.number(action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._ended = terminated or truncated
        return self._follow(observation, arrival, info), reward, terminated, truncated, info

    def _follow(self, observation: Any, arrival: int | None, info: dict[str, Any]) -> Any:
        reading = self._sensors.read(observation)
        info["node"] = self.learner.step(self.context, reading, arrival, not self.frozen)
        if self._screen is not None:
            self._show()
        space = self._estimates
        if space is None:
            return observation
        return self.learner.estimate(self.context).astype(space.dtype).clip(space.low, space.high)

    def _paint(self, frame: Array) -> Array:
        from sensorimotor_agents.drawing.maps import paint_map

        guesses = [] if self.context.place is None else self.learner.guesses(self.context)
        return paint_map(frame, self.env, self.learner, guesses, self._describe())

    def _describe(self) -> str:
        learner = self.learner
        return f"{type(learner).__name__}: {learner.n_nodes} nodes, {learner.n_links} links"

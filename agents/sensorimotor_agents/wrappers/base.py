"""What the learning wrappers share."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from sensorimotor_agents.agent import check_env
from sensorimotor_agents.wrappers.followers import Follower
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rendering.screen import attach_overlay


class LearningWrapper(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Feeds an env's steps to a learner, and draws what that has learned on the env's frames.

    Attributes:
        frozen: Whether learning is paused.
    """

    _follower: Follower

    def __init__(self, env: gym.Env[Any, Any], **arguments: Any) -> None:
        # A copy of the learner would leave the user's own untrained.
        gym.utils.RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        gym.Wrapper.__init__(self, check_env(env))
        self.frozen = False
        # True between episodes. A step that comes then is an inner wrapper's automatic reset.
        self._started, self._ended = False, True
        self._screen = attach_overlay(env, self, self._paint)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Starts an episode, which the learner does not link to the last."""
        observation, info = self.env.reset(seed=seed, options=options)
        observation, _ = self._follower.follow(observation, None, 0.0, info, not self.frozen)
        self._started, self._ended = True, False
        self._show()
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Takes an action, and shows the outcome to the learner."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        observation, reward = self._follower.follow(
            observation, None if self._ended else action, reward, info, not self.frozen
        )
        self._ended = terminated or truncated
        if self._screen is not None:
            self._show()
        return observation, reward, terminated, truncated, info

    def freeze(self) -> None:
        """Stops learning. The learner still follows the stream."""
        self.frozen = True

    def unfreeze(self) -> None:
        """Goes on learning."""
        self.frozen = False

    def render(self) -> Any:
        """Returns the env's picture with the learner's added."""
        picture = self.env.render()
        if isinstance(picture, str):
            return f"{picture}{self._describe()}\n"
        if isinstance(picture, np.ndarray):
            return self._paint(np.array(picture, np.uint8, order="C"))
        return picture

    def _show(self) -> None:
        if self._screen is not None and self._screen.owner is self:
            self.env.render()

    def _paint(self, frame: Array) -> Array:
        """Returns the frame, which it may change, with the learner's drawing."""
        raise NotImplementedError

    def _describe(self) -> str:
        """Returns a line on the learner."""
        raise NotImplementedError

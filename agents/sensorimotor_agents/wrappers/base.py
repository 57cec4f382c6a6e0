"""What the learning wrappers share."""

from typing import Any, SupportsFloat

import gymnasium as gym

from sensorimotor_agents.core.agent import check_env
from sensorimotor_agents.core.overlay import Overlay
from sensorimotor_agents.wrappers.bonus import Bonus
from sensorimotor_agents.wrappers.followers import Follower
from sensorimotor_gym.arrays import Array
lazy from sensorimotor_agents.drawing.maps import floor_plan


class Learning:
    """The switches of every wrapper, of one env or of many.

    Attributes:
        frozen: Whether learning is paused.
        scale: The weight of the bonus. It may be assigned later.
    """

    frozen = False
    _bonus: Bonus

    def freeze(self) -> None:
        """Stops learning, and with it any bonus. The learner still follows the stream."""
        self.frozen = True

    def unfreeze(self) -> None:
        """Goes on learning."""
        self.frozen = False

    def _change_scale(self, scale: float) -> float:
        return self._bonus.rescale(scale)


class LearningWrapper(Learning, gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Feeds an env's steps to a learner, and draws what that has learned on the env's frames."""

    def __init__(self, env: gym.Env[Any, Any], follower: Follower, **arguments: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, **arguments)
        gym.Wrapper.__init__(self, check_env(env))
        self.frozen = False
        self._follower = follower
        self._started = self._ended = False
        self._inner = env
        self._linked = False  # Whether the learner has seen the env's latest observation.
        self._overlay = Overlay(env, self._paint, follower.describe)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Starts an episode, which the learner does not link to the last."""
        self._linked = False
        observation, info = self.env.reset(seed=seed, options=options)
        info = dict(info)
        observation, _ = self._follower.follow(observation, None, 0.0, info, not self.frozen)
        self._started, self._ended, self._linked = True, False, True
        self._overlay.show()
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Takes an action, and shows the outcome to the learner."""
        linked, self._linked = self._linked, False  # It stays so after an error, or Ctrl-C.
        observation, reward, terminated, truncated, info = self._inner.step(action)
        ended = terminated or truncated
        # After an end, a step that is no end is taken for an inner wrapper's automatic reset.
        moved = linked and (ended or not self._ended)
        info = {**info}  # An env may reuse its own.
        observation, reward = self._follower.follow(
            observation, action if moved else None, reward, info, not self.frozen
        )
        self._ended, self._linked = ended, True
        if self._overlay.is_live:
            self._overlay.show()
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        """Returns the env's picture with the learner's added."""
        return self._overlay.render()

    def _paint(self, frame: Array) -> Array:
        return self._follower.paint(frame, floor_plan(self.env))

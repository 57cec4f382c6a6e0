"""What a saved agent keeps of its unfinished episode."""

from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.sensors import Sensors
from sensorimotor_gym.arrays import Array

LONGEST_RESUMED_EPISODE = 200_000


@dataclass
class Episode:
    """Enough of an episode to bring another env to the same point.

    Attributes:
        seed: What the env was reset with.
        action: The action to take next, or None if the episode cannot go on.
        taken: The actions so far, or None if they have grown too many to keep.
        reading: The flat observation that the last of them led to.
    """

    seed: int
    action: Any
    taken: list[Any] | None = field(default_factory=list)
    reading: Array | None = None

    def replay(self, env: gym.Env[Any, Any], sensors: Sensors) -> bool:
        """Takes the same steps in `env`, and says whether they led to the same observation."""
        if self.action is None or not self.taken:
            return False
        env.reset(seed=self.seed)
        for action in self.taken:
            observation, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                return False
        return np.array_equal(sensors.read(observation), np.asarray(self.reading))

    def __getstate__(self) -> dict[str, Any]:
        """Packs the actions into one array."""
        return vars(self) | {"taken": None if self.taken is None else np.array(self.taken)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        taken = state["taken"]
        vars(self).update(state, taken=None if taken is None else list(taken))

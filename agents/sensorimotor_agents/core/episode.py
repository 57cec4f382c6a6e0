"""An agent's unfinished episode."""

import copy
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.sensors import Sensors
from sensorimotor_agents.core.tripwire import Tripwire
from sensorimotor_gym.arrays import Array

LONGEST_RESUMED_EPISODE = 200_000


@dataclass
class Episode:
    """Enough of an episode to go on with it, or to bring another env to the same point.

    Attributes:
        seed: What the env was last seeded with.
        action: The action to take next, or None if the episode cannot go on.
        taken: The actions since, in all episodes, or None if they have grown too many to keep.
        reading: The flat observation that the last of them led to.
        wires: What watches the env while the episode is paused. A loaded episode has none.
    """

    seed: int = 0
    action: Any = None
    taken: list[Any] | None = field(default_factory=list)
    reading: Array | None = None
    wires: list[Tripwire] = field(default_factory=list)

    @property
    def can_go_on(self) -> bool:
        """Whether it has not ended, and no one else has used the env since."""
        return self.action is not None and all(wire.is_intact for wire in self.wires)

    def pause(self, env: gym.Env[Any, Any], action: Any, reading: Any) -> None:
        """Keeps what `resume` needs."""
        self.reading = np.array(reading)
        if len(self.taken or ()) > LONGEST_RESUMED_EPISODE:
            self.taken = None
        if action is not None:
            self.wires = [Tripwire(env, "reset"), Tripwire(env, "step")]
        self.action = action

    def resume(self, env: gym.Env[Any, Any], sensors: Sensors) -> Any:
        """Returns the next action, or None if a new episode is needed.

        Until `pause`, the episode counts as over: if the env raises, it may be a step ahead.
        """
        goes_on, action, wires = self.can_go_on, self.action, self.wires
        self.action, self.wires = None, []
        for wire in wires:
            wire.remove()
        return action if goes_on and (wires or self._replay(env, sensors)) else None

    def _replay(self, env: gym.Env[Any, Any], sensors: Sensors) -> bool:
        """Takes the same steps in `env`, and says whether they led to the same observation."""
        if not self.taken:
            return False
        env.reset(seed=self.seed)
        for action in self.taken:
            observation, _, terminated, truncated, _ = env.step(copy.copy(action))
            if terminated or truncated:
                observation = env.reset()[0]
        return np.array_equal(sensors.read(observation), np.asarray(self.reading))

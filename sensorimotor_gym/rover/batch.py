"""Many rovers."""

from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.batch import MazeBatch
from sensorimotor_gym.maze.layouts import Layouts


class RoverBatch(MazeBatch):
    """Copies of a maze whose motion is `Wheels`."""

    def __init__(self, source: Layouts, count: int, step_limit: int) -> None:
        super().__init__(source, count, step_limit)
        self.run = self.run._replace(motion=self.run.motion._replace(speeds=np.zeros((count, 2))))

    def step(self, actions: Array) -> bool:
        """Steps each copy, or resets one that has ended. With a bad action it moves none."""
        if not self.run.motion.is_continuous:
            return super().step(actions)
        if not np.abs(actions).max() <= 1:
            return False
        self.run.motion.speeds[...] = actions
        return self.advance()

    def whereabouts(self) -> Array:
        """Returns the pose `(x, y, dx, dy)` of each copy."""
        poses: Array = self.run.agents.poses.T.copy()
        poses[:, :2] += self.run.atlas.positions[self.copies.rows]
        return poses

    def attribute(self, name: str) -> tuple[Any, ...] | None:
        """Returns an attribute of each copy, or None if they all have the single env's."""
        return tuple(self.whereabouts()) if name == "pose" else super().attribute(name)

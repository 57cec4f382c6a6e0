"""Many copies of a maze that tells the agent its goal."""

from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.batch import MazeBatch
from sensorimotor_gym.maze.layouts import Layouts


class GoalBatch(MazeBatch):
    """Adds the true position and the goal's to each reading."""

    def __init__(self, source: Layouts, count: int, step_limit: int) -> None:
        super().__init__(source, count, step_limit)
        atlas = self.run.atlas
        self._places = atlas.positions.astype(np.float32)
        self._marked = atlas.marked[atlas.slots["first_goal"]]

    def observations(self, chosen: Array | None = None) -> Any:
        """Returns the observations of the copies with these numbers, or of all, in new arrays."""
        cells, goals = self.copies.rows, self.run.agents.goals
        if len(self.run.atlas.marked) > 1:
            goals = np.where(goals < 0, self._marked[self.copies.variants], goals)
        if chosen is not None:
            cells, goals = cells[chosen], goals[chosen]
        return {
            "achieved_goal": self._places.take(cells, axis=0),
            "desired_goal": self._places.take(goals, axis=0),
            "observation": super().observations(chosen),
        }

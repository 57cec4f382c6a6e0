"""A maze that tells the agent its goal."""

from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.env import MazeEnv
from sensorimotor_gym.maze.episodes import MARKED
from sensorimotor_gym.maze.sensors import Position
lazy from sensorimotor_gym.batch import Batch
lazy from sensorimotor_gym.maze.goal_batch import GoalBatch


class GoalMazeEnv(MazeEnv):
    """A goal-conditioned maze, for hindsight experience replay (Andrychowicz et al.).

    An observation holds the sensor's reading as `observation`, the true `(x, y)` as
    `achieved_goal`, and the goal's as `desired_goal`. The settings are those of every maze.
    """

    def __init__(self, layout: Any = None, **settings: Any) -> None:
        if settings.get("task") == "explore":
            raise ValueError('a goal maze needs a goal; for task="explore", use Maze15-v0')
        super().__init__(layout, **settings)
        if self._is_rewired:
            raise ValueError("a goal maze computes its own rewards, and so takes no world_for")
        self._check_one_goal(self._source)
        places = {
            key: Position(False).space(self._source.shape, 0)
            for key in ("achieved_goal", "desired_goal")
        }
        self.observation_space = gym.spaces.Dict(places | {"observation": self.observation_space})
        self._course: Any = None

    def compute_reward(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        """Returns the reward of a step that ends at `achieved_goal`, or of each in a batch."""
        return self.compute_terminated(achieved_goal, desired_goal) - self._rules.step_cost

    def compute_terminated(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        """Says whether `achieved_goal` is in the goal's cell, or whether each in a batch is."""
        return (np.abs(np.subtract(achieved_goal, desired_goal)) < 0.5).all(axis=-1)

    def compute_truncated(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        """Says no, since only the step limit truncates."""
        return self.compute_terminated(achieved_goal, desired_goal) & False

    def make_batch(self, count: int, step_limit: int) -> Batch:
        """Returns compiled copies of this maze."""
        return GoalBatch(self._source, count, step_limit)

    def picture(self, scene: Any, trail: Any, observation: Any) -> Any:
        """Returns the frame or the text of a moment, as the render mode asks."""
        is_whole = isinstance(observation, dict)
        return super().picture(
            scene, trail, observation["observation"] if is_whole else observation
        )

    @property
    def floor_plan(self) -> None:
        """Nothing, since these observations are not places."""

    def _plan(self, options: Any) -> Any:
        source, chances = super()._plan(options)
        if options:
            self._check_one_goal(source)
        return source, chances

    def _begin(self, plan: Any, draw: float) -> int:
        state, course = super()._begin(plan, draw), self._episode.course
        if course is not self._course:
            self._course, self._places = course, course.positions.astype(np.float32)
        self._desired: Array = self._places[self._episode.goals[0] * self._headings]
        return state

    def _observe(self, state: int, tick: int) -> Any:
        return {
            "achieved_goal": self._places[state].copy(),
            "desired_goal": self._desired.copy(),
            "observation": MazeEnv._observe(self, state, tick),
        }

    def _check_one_goal(self, source: Any) -> None:
        if any(goal == MARKED and len(source.marked(n)) > 1 for n, *_, goal in source.ends.choices):
            raise ValueError(
                'the layout marks several goals, and desired_goal holds one; pass goal="random" '
                "or goal=(x, y)"
            )

"""A new maze in each episode."""

from typing import Any

from sensorimotor_gym.base import REMAKE
from sensorimotor_gym.maze.env import MazeEnv
from sensorimotor_gym.maze.episodes import Source
from sensorimotor_gym.maze.levels import Levels
from sensorimotor_gym.settings import guard_settings


@guard_settings(REMAKE)
class RandomMazeEnv(MazeEnv):
    """Numbered mazes, for training on some and testing on others, as in Procgen (Cobbe et al.).

    A level fixes the walls and the goal, and the start is random. `info["level"]` names it, and
    the option `level` of `reset` chooses it.

    Args:
        size: The cells across, inside the outer wall.
        start_level: The first level.
        num_levels: The number of levels to draw from, or 0 for all that follow the first.
        **settings: Those of every maze, but for `layout`.
    """

    def __init__(
        self, *, size: int = 9, start_level: int = 0, num_levels: int = 0, **settings: Any
    ) -> None:
        self.size, self.start_level, self.num_levels = size, start_level, num_levels
        super().__init__(**settings)

    def _source_of(self, layout: Any) -> Source:
        if layout is not None:
            raise ValueError(
                "this maze makes its own layouts; give yours, or a list of them, to CustomMaze-v0"
            )
        return Levels(self.size, self.start_level, self.num_levels)

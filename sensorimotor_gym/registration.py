"""The table of ids and their settings."""

from typing import Any

import gymnasium as gym

_MAZE = "sensorimotor_gym.maze.env:MazeEnv"
_ROBOT = "sensorimotor_gym.robot"

# id: (entry point, step limit, settings)
_TABLE: dict[str, tuple[str, int | None, dict[str, Any]]] = {
    "Maze7-v0": (_MAZE, 200, {"layout": "maze7"}),
    "Maze15-v0": (_MAZE, 500, {"layout": "maze15"}),
    "Maze7-noisy-v0": (_MAZE, 200, {"layout": "maze7", "noise_variance": 1 / 6}),
    "Maze15-noisy-v0": (_MAZE, 500, {"layout": "maze15", "noise_variance": 1 / 3}),
    "Maze15-aliased-v0": (_MAZE, 500, {"layout": "maze15", "sensor": "walls"}),
    "CustomMaze-v0": (_MAZE, None, {}),
    "ColorVision-v0": (f"{_ROBOT}.color_vision:ColorVisionEnv", 1000, {}),
    "Bluebot-v0": (f"{_ROBOT}.bluebot:BluebotEnv", 1000, {}),
    "JumpingRobot-v0": (f"{_ROBOT}.jumping:JumpingRobotEnv", 1000, {}),
    "OverheatingToy-v0": (f"{_ROBOT}.toy:OverheatingToyEnv", 1000, {}),
}

ENV_IDS = tuple(_TABLE)


def register_envs() -> None:
    """Adds every id to Gymnasium's registry."""
    for env_id, (entry_point, step_limit, settings) in _TABLE.items():
        gym.register(
            env_id,
            entry_point=entry_point,
            vector_entry_point=f"sensorimotor_gym.vector:{entry_point.partition(':')[2]}",
            max_episode_steps=step_limit,
            kwargs=settings,
            # The env makes both checks itself, and each wrapper would slow a step by a fifth.
            order_enforce=False,
            disable_env_checker=True,
        )

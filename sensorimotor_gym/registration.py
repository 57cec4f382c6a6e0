"""The table of ids and their settings."""

from typing import Any

import gymnasium as gym

_MAZE = "sensorimotor_gym.maze.env:MazeEnv"
_ROBOT = "sensorimotor_gym.robot"


def _episodes(step_limit: int) -> dict[str, Any]:
    """Returns a random start, and a cost at which all the steps cost as much as the goal pays."""
    return {"start": "random", "step_cost": 1 / step_limit}


_FIRST_PERSON = {"motion": "turning", "noise_probability": 1.0}
_RANGES = _FIRST_PERSON | {"sensor": "ranges", "noise_variance": 0.01, "slip_probability": 0.05}
_CAMERA = _FIRST_PERSON | {"sensor": "camera", "noise_variance": 0.0025}
_SYMBOLS = {"sensor": "symbols", "misread_probability": 0.1}

# id: (entry point, step limit, settings)
_TABLE: dict[str, tuple[str, int | None, dict[str, Any]]] = {
    "Maze7-v0": (_MAZE, 200, {"layout": "maze7"}),
    "Maze15-v0": (_MAZE, 500, {"layout": "maze15"}),
    "Maze7-noisy-v0": (_MAZE, 200, {"layout": "maze7", "noise_variance": 1 / 6}),
    "Maze15-noisy-v0": (_MAZE, 500, {"layout": "maze15", "noise_variance": 1 / 3}),
    "Maze15-aliased-v0": (_MAZE, 500, {"layout": "maze15", "sensor": "walls"}),
    "CustomMaze-v0": (_MAZE, None, {}),
    "SymbolRoom-v0": (_MAZE, 50, {"layout": "room6x8", **_SYMBOLS, **_episodes(50)}),
    "Maze7-ranges-v0": (_MAZE, 200, {"layout": "rooms7", **_RANGES, **_episodes(200)}),
    "Maze15-ranges-v0": (_MAZE, 500, {"layout": "maze15", **_RANGES, **_episodes(500)}),
    "Maze7-camera-v0": (_MAZE, 200, {"layout": "maze7", **_CAMERA, **_episodes(200)}),
    "Maze15-camera-v0": (_MAZE, 500, {"layout": "maze15", **_CAMERA, **_episodes(500)}),
    "TMaze-v0": ("sensorimotor_gym.maze.tmaze:TMazeEnv", 1000, {}),
    "RandomMaze-v0": (
        "sensorimotor_gym.maze.random_env:RandomMazeEnv",
        500,
        {"sensor": "grid", **_episodes(500)},
    ),
    "GoalMaze15-v0": (
        "sensorimotor_gym.maze.goal_env:GoalMazeEnv",
        200,
        {"layout": "maze15", "goal": "random", **_episodes(200)},
    ),
    "Rover-v0": (
        "sensorimotor_gym.rover.env:RoverEnv",
        500,
        {"layout": "rooms7", **_episodes(500)},
    ),
    "ColorVision-v0": (f"{_ROBOT}.color_vision:ColorVisionEnv", 1000, {}),
    "Bluebot-v0": (f"{_ROBOT}.bluebot:BluebotEnv", 1000, {}),
    "JumpingRobot-v0": (f"{_ROBOT}.jumping:JumpingRobotEnv", 1000, {}),
    "OverheatingToy-v0": (f"{_ROBOT}.toy:OverheatingToyEnv", 1000, {}),
}

ENV_IDS = tuple(_TABLE)

# name: (module, step limit)
_PLAYGROUND = {
    "Dials": ("zones", 200),
    "FarRoom": ("places", 80),
    "Machine": ("buttons", 200),
    "Change": ("zones", 200),
    "Hills": ("zones", 200),
    "Scrambler": ("zones", 200),
    "Gallery": ("places", 100),
    "Lock": ("buttons", 50),
    "Echo": ("zones", 200),
    "Mosaic": ("places", 100),
}

PLAYGROUND_IDS = tuple(f"Playground-{name}-v0" for name in _PLAYGROUND)
"""The worlds that test curiosity. MemoryCBIM was developed on the first five."""


def register_world(
    env_id: str, entry_point: Any, max_episode_steps: int | None = None, **settings: Any
) -> None:
    """Adds a `WorldEnv` to Gymnasium's registry, with its native vector env.

    Args:
        env_id: The id, such as `Ring-v0`.
        entry_point: The class or, so that worker processes can find it too, `"module:Class"`.
        max_episode_steps: The step limit, if any.
        **settings: The keyword arguments of the class.
    """
    gym.register(
        env_id,
        entry_point=entry_point,
        vector_entry_point=f"sensorimotor_gym.vector:{env_id}",
        max_episode_steps=max_episode_steps,
        kwargs=settings,
        # The env makes both checks itself, and each wrapper would slow a step by a fifth.
        order_enforce=False,
        disable_env_checker=True,
    )


def register_envs() -> None:
    """Registers every id in the tables."""
    for env_id, (name, (module, limit)) in zip(PLAYGROUND_IDS, _PLAYGROUND.items(), strict=True):
        entry_point = f"sensorimotor_gym.playground.{module}:{name}Env"
        gym.register(env_id, entry_point, max_episode_steps=limit, disable_env_checker=True)
    for env_id, (entry_point, step_limit, settings) in _TABLE.items():
        register_world(env_id, entry_point, step_limit, **settings)

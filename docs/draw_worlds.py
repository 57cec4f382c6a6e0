"""Draws the picture of docs/worlds.md."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

from sensorimotor_agents.drawing.panels import extend, side_by_side

# id: (where it starts, the actions that it then takes)
ROWS = [
    {"Maze7-camera-v0": ((6, 1), [2, 2, 0, 0]), "Rover-v0": ((1, 1), [2] * 4 + [0] * 6)},
    {"RandomMaze-v0": ((1, 1), [1, 2, 2]), "Maze7-ranges-v0": ((1, 1), [2, 2, 0, 1, 0, 0])},
]


def frame(env_id: str, start: tuple[int, int], actions: list[int]) -> np.ndarray:
    """Returns a world's frame after some actions."""
    env = gym.make(f"sensorimotor_gym:{env_id}", render_mode="rgb_array", start=start)
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    return extend(env.render(), 960, 590)


rows = [side_by_side([frame(env_id, *how) for env_id, how in row.items()]) for row in ROWS]
picture = Image.fromarray(np.concatenate(rows)).resize((1280, 787), Image.Resampling.LANCZOS)
picture.save(Path(__file__).parent / "images" / "worlds.png", optimize=True)

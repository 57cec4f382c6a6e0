import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym

import sensorimotor_gym

ROOT = Path(__file__).parent.parent
SMALL = "#######\n#S..#.#\n#.#...#\n#...#G#\n#######"
ROBOT_IDS = [i for i in sensorimotor_gym.ENV_IDS if "Maze" not in i]


def make(env_id, **settings):
    if env_id == "CustomMaze-v0":
        settings.setdefault("layout", SMALL)
    return gym.make(env_id, **settings)


def open_maze(layout="maze15", variance=0.0, **settings):
    """A maze with no goal and no step limit, as in the paper."""
    settings = {"task": "explore", "max_episode_steps": -1, "noise_variance": variance} | settings
    return gym.make("CustomMaze-v0", layout=layout, **settings)


def python(*arguments, cwd=None, check=True, **environment):
    environment = {k: v for k, v in (os.environ | environment).items() if v is not None}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert not check or done.returncode == 0, done.stderr
    return done


def cli(*arguments, **options):
    return python("-m", "sensorimotor_agents.cli", *arguments, **options)

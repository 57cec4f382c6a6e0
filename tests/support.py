import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from scipy import ndimage
from scipy.sparse import csgraph

import sensorimotor_gym  # noqa: F401

ROOT = Path(__file__).parent.parent
SMALL = "#######\n#S..#.#\n#.#...#\n#...#G#\n#######"
ROBOT_IDS = ["ColorVision-v0", "Bluebot-v0", "JumpingRobot-v0", "OverheatingToy-v0"]
WHEELED_IDS = [*ROBOT_IDS, "Rover-v0"]
THIN = "o---o---o---o\n| S |       |\no   o   o   o\n|       | G |\no---o---o---o"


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


def random_maze(seed, side=15):
    """A connected maze of scattered blocks and walls, as an array."""
    rng = np.random.default_rng(seed)
    while True:
        walls = rng.random((side, side)) < 0.07
        for x, y, length, across in rng.integers([1, 1, 3, 0], [side - 1, side - 1, 9, 2], (5, 4)):
            (walls if across else walls.T)[y, x : x + length] = True
        if ndimage.label(~walls)[1] == 1:
            return walls


def rewire(env, changes):
    """Makes some (state, action) pairs of a running env lead elsewhere."""
    for (state, action), target in changes.items():
        env.unwrapped.world.next_states[state, action] = target
    return env


def assert_close(ours, theirs):
    """Compares observations, or batches of them. NumPy and Numba may round noise differently."""
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        for key in theirs:
            assert_close(ours[key], theirs[key])
    else:
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert np.array_equal(ours, theirs) or np.allclose(ours, theirs, rtol=0, atol=1e-5)


def distances(world):
    moves = np.zeros((world.n_states, world.n_states))
    moves[np.arange(world.n_states)[:, None], world.next_states] = 1
    return csgraph.shortest_path(moves, unweighted=True)

"""Steps batches through odd mazes, with every index checked."""

import gymnasium as gym
import numpy as np
import pytest

from sensorimotor_agents import bayes_accuracy, random_walk
from support import THIN

CHANCES = {"slip_probability": 0.3, "misread_probability": 0.3, "noise_variance": 0.5}
KINDS = [
    ("CustomMaze-v0", {"sensor": "grid", "motion": "turning"}),
    ("CustomMaze-v0", {"sensor": "camera", "motion": "turning"}),
    ("RandomMaze-v0", {"motion": "turning"}),
    ("Rover-v0", {"motion_error": 1, "continuous": True}),
]


@pytest.mark.parametrize(("env_id", "kind"), KINDS)
def test_any_maze_under_any_settings(env_id, kind):
    generator = np.random.default_rng(0)
    for seed in range(12):
        walls = generator.random(generator.integers(2, 9, 2)) < 0.3
        walls[0, :2] = False
        own = {"layout": [walls, "..", THIN][: 1 + seed % 3]}
        own = {"size": 5 + seed} if env_id == "RandomMaze-v0" else own
        own |= {"view_radius": 1 + seed} if env_id != "Rover-v0" else {"rays": 1 + seed}
        settings = kind | own | CHANCES | {"start": "random", "goal": "random"}
        settings |= {"image_size": 8 + seed, "max_episode_steps": 6}
        envs = gym.make_vec(env_id, 1 + seed, **settings)
        envs.reset(seed=seed)
        envs.action_space.seed(seed)
        for _ in range(40):
            assert envs.step(envs.action_space.sample())[0] in envs.observation_space
        env = gym.make(env_id, **settings)
        assert 0 <= bayes_accuracy(env.unwrapped.world, random_walk(env, 20, seed)) <= 1

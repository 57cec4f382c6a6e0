"""Trains DQN on a noisy maze. Needs the `sb3` extra."""

import argparse

import numpy as np
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=60_000)
steps = parser.parse_args().steps

envs = VecNormalize(make_vec_env("sensorimotor_gym:Maze7-noisy-v0", 4), norm_reward=False)
model = DQN(
    "MlpPolicy",
    envs,
    learning_rate=1e-3,
    batch_size=64,
    gamma=0.95,
    train_freq=1,
    target_update_interval=500,
    exploration_fraction=0.5,
    seed=0,
).learn(steps)

envs.training = False
returns, lengths = evaluate_policy(model, envs, 40, return_episode_rewards=True)
print(f"goal in {np.mean(returns):.0%} of episodes, {np.mean(lengths):.1f} steps each")

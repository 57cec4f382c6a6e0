"""Trains PPO on a map's estimate and on raw readings, with noise on every step. Needs `sb3`."""

import argparse

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from sensorimotor_agents import BeliefMap, MapWrapper

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=60_000)
steps = parser.parse_args().steps
belief_map = BeliefMap()  # All the copies of the env share it, and it learns while PPO does.


def raw() -> gym.Env:
    return gym.make("sensorimotor_gym:Maze7-noisy-v0", noise_probability=1, noise_variance=1 / 2)


def estimated() -> gym.Env:
    return MapWrapper(raw(), belief_map, use_estimate=True)


for new_env in (raw, estimated):
    envs = VecNormalize(make_vec_env(new_env, 8), norm_reward=False)
    model = PPO("MlpPolicy", envs, n_steps=128, batch_size=256, gamma=0.95, seed=0).learn(steps)
    envs.training = False
    if new_env is estimated:
        envs.env_method("freeze")
    _, lengths = evaluate_policy(model, envs, 200, return_episode_rewards=True)
    print(f"{new_env.__name__}: {np.mean(lengths):.1f} steps to the goal; the shortest path is 12")

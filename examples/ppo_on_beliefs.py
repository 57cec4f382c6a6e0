"""Among look-alikes, trains PPO on readings and on a belief, and RecurrentPPO. Needs `sb3`."""

import argparse

import gymnasium as gym
import numpy as np
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecEnv

from sensorimotor_agents import BeliefMap, VecMapWrapper

LIMIT = 15  # Too few steps to find the goal by luck.

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=50_000)
steps = parser.parse_args().steps
settings = {
    "n_steps": 128,
    "batch_size": 256,
    "learning_rate": 1e-3,
    "gamma": 0.95,
    "ent_coef": 0.01,
    "seed": 0,
}


def rooms() -> VecEnv:
    return make_vec_env(
        lambda: gym.make("sensorimotor_gym:SymbolRoom-v0", max_episode_steps=LIMIT), 8, seed=0
    )


believing = VecMapWrapper(rooms(), BeliefMap(), use_belief=True)  # The map learns while PPO does.
small = {"lstm_hidden_size": 64}
for name, model, test in [
    ("PPO on readings", PPO("MlpPolicy", rooms(), **settings), rooms()),
    ("PPO on the belief", PPO("MlpPolicy", believing, **settings), believing.frozen_copy(rooms())),
    (
        "RecurrentPPO",
        RecurrentPPO("MlpLstmPolicy", rooms(), policy_kwargs=small, **settings),
        rooms(),
    ),
]:
    # A policy with no memory does better if it may act at random.
    _, lengths = evaluate_policy(model.learn(steps), test, 400, False, return_episode_rewards=True)
    reached = np.mean(np.less(lengths, LIMIT))
    print(f"{name}: the goal in {reached:.0%} of episodes, {np.mean(lengths):.1f} steps each")
print(believing.learner.summary())

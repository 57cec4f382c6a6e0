"""Trains PPO on a few mazes and on many, and tests it on others. Needs the `sb3` extra."""

import argparse

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from sensorimotor_agents import make_native_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()


def mazes(start_level: int, num_levels: int, seed: int):
    levels = {"start_level": start_level, "num_levels": num_levels}
    return make_native_vec_env("RandomMaze-v0", 100, seed, size=7, max_episode_steps=30, **levels)


def solved(model: PPO, start_level: int, num_levels: int) -> float:
    envs = mazes(start_level, num_levels, args.seed + 1000)
    returns, _ = evaluate_policy(
        model, envs, 1000, deterministic=False, return_episode_rewards=True
    )
    return np.mean(np.array(returns) > 0)


for count in (10, 400):
    settings = {"n_steps": 20, "batch_size": 500, "n_epochs": 4, "learning_rate": 1e-3}
    model = PPO("MlpPolicy", mazes(0, count, args.seed), gamma=0.9, seed=args.seed, **settings)
    model.learn(args.steps)
    own, unseen = solved(model, 0, count), solved(model, 400, 100)
    print(f"trained on {count} levels: solves {own:.0%} of its own and {unseen:.0%} of unseen ones")

"""Trains PPO to find a goal from first-person pictures. Needs the `sb3` extra."""

import argparse

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from sensorimotor_agents import make_native_vec_env, optimal_return

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=60_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

envs = make_native_vec_env("Maze7-camera-v0", 16, seed=args.seed)
model = PPO("CnnPolicy", envs, n_steps=32, batch_size=128, n_epochs=4, gamma=0.95, seed=args.seed)
model.learn(args.steps)

test_envs = make_native_vec_env("Maze7-camera-v0", 100, seed=args.seed + 1000)
returns, lengths = evaluate_policy(
    model, test_envs, 100, deterministic=False, return_episode_rewards=True
)
best = optimal_return(envs.get_attr("world", 0)[0], 200)
print(f"return {np.mean(returns):.3f} of a possible {best:.3f}, in {np.mean(lengths):.1f} steps")

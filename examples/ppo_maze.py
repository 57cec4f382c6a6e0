"""Trains PPO on a noisy maze. Needs the `sb3` extra."""

import argparse

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--id", default="Maze7-noisy-v0")
parser.add_argument("--steps", type=int, default=150_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

env_id = f"sensorimotor_gym:{args.id}"  # The prefix imports the package, in worker processes too.
model = PPO("MlpPolicy", make_vec_env(env_id, 8), n_steps=128, batch_size=256, seed=args.seed)
test_envs = make_vec_env(env_id, 10, seed=args.seed + 1000)


def report(label: str) -> None:
    returns, lengths = evaluate_policy(
        model, test_envs, 100, deterministic=False, return_episode_rewards=True
    )
    print(f"{label}: goal in {np.mean(returns):.0%} of episodes, {np.mean(lengths):.1f} steps each")


report("untrained")
model.learn(args.steps)
report("trained")

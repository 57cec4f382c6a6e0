"""Trains RecurrentPPO on the overheating toy, whose reward needs memory. Needs the `sb3` extra."""

import argparse

from sb3_contrib import RecurrentPPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=40_000)
steps = parser.parse_args().steps

envs = make_vec_env("sensorimotor_gym:OverheatingToy-v0", 8, env_kwargs={"max_episode_steps": 100})
model = RecurrentPPO(
    "MlpLstmPolicy",
    envs,
    learning_rate=2e-3,
    n_steps=32,
    batch_size=256,
    gamma=0.9,
    ent_coef=0.01,
    policy_kwargs={"lstm_hidden_size": 32},
    seed=0,
).learn(steps)

mean, _ = evaluate_policy(model, envs, 8)
print(f"return {mean:.1f} in 100 steps; a player who counts perfectly earns 50.5")

"""Trains DQN with hindsight replay to go from any cell to any other. Needs the `sb3` extra."""

import argparse

import numpy as np
from stable_baselines3 import DQN, HerReplayBuffer
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from sensorimotor_agents import make_native_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=600_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

# Short episodes make hindsight's goals near ones, which are learned first.
envs = make_native_vec_env("GoalMaze15-v0", 16, seed=args.seed, max_episode_steps=50)
envs = VecNormalize(envs, norm_reward=False)
model = DQN(
    "MultiInputPolicy",
    envs,
    replay_buffer_class=HerReplayBuffer,
    replay_buffer_kwargs={"n_sampled_goal": 1},
    learning_starts=2000,
    learning_rate=lambda left: 1.5e-3 * left,
    batch_size=256,
    train_freq=1,
    target_update_interval=2000,
    gamma=0.93,
    exploration_final_eps=0.3,
    policy_kwargs={"net_arch": [128, 128, 128]},
    seed=args.seed,
).learn(args.steps)

envs.training = False
envs.seed(args.seed + 1000)
returns, lengths = evaluate_policy(model, envs, 400, return_episode_rewards=True)
reached = np.array(returns) > 0
print(f"goal in {reached.mean():.0%} of episodes, {np.mean(lengths):.1f} steps each")

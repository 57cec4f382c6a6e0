"""Success and path length on Maze15-noisy-v0, against training steps and CPU seconds.

Needs the `dev` extra, and about half an hour. Each method's table is kept in the output folder,
and the figure shows all that are there.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

import sensorimotor_agents as sa
from sensorimotor_agents.papers.figures.style import add_legend, grid, style

MAZE, SHORTEST = "sensorimotor_gym:Maze15-noisy-v0", 28
CHECKPOINTS = [250, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000, 400_000]


class TrueState(gym.Wrapper):
    """Shows the true state, which no other method here may see."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.observation_space = gym.spaces.Discrete(env.unwrapped.world.n_states)

    def reset(self, **options: Any) -> tuple:
        """Starts an episode."""
        info = self.env.reset(**options)[1]
        return info["state"], info

    def step(self, action: int) -> tuple:
        """Takes a step."""
        _, *rest, info = self.env.step(action)
        return info["state"], *rest, info


class QLearning:
    """Tabular Q-learning that explores by optimism, with the full step that this maze allows."""

    def __init__(self, seed: int) -> None:
        self.env, self.rng = TrueState(gym.make(MAZE)), np.random.default_rng(seed)
        self.q = 1 + 1e-6 * self.rng.random((self.env.observation_space.n, 4))
        self.state, self.num_timesteps = self.env.reset(seed=seed)[0], 0

    def learn(self, steps: int) -> None:
        """Takes that many greedy steps."""
        for _ in range(steps):
            action = self.q[self.state].argmax()
            state, reward, terminated, truncated, _ = self.env.step(action)
            self.q[self.state, action] = reward + 0.95 * self.q[state].max() * (not terminated)
            self.state = self.env.reset()[0] if terminated or truncated else state
        self.num_timesteps += steps

    def predict(self, observation: np.ndarray, **_: Any) -> tuple:
        """Returns the greedy actions."""
        return self.q[observation].argmax(axis=1), None


def normalised(seed: int, copies: int = 8, rewards: bool = True) -> VecNormalize:
    return VecNormalize(make_vec_env(MAZE, copies, seed), norm_reward=rewards)


# Chosen on seeds 900 to 905. With normalised advantages, a policy that has not been paid yet chases
# the noise of its critic, and on some seeds never finds the goal.
ON_POLICY = {
    "n_steps": 512,
    "batch_size": 512,
    "learning_rate": 1e-3,
    "ent_coef": 0.03,
    "normalize_advantage": False,
}
LSTM = {"lstm_hidden_size": 32, "shared_lstm": True, "enable_critic_lstm": False}

METHODS = {
    "MapAgent, BeliefMap": lambda seed: sa.MapAgent(gym.make(MAZE), seed=seed),
    "MapAgent, TMGWR": lambda seed: sa.MapAgent(gym.make(MAZE), sa.TMGWR(), seed=seed),
    "Q-learning, true state": QLearning,
    "PPO": lambda seed: PPO("MlpPolicy", normalised(seed), seed=seed, **ON_POLICY),
    "DQN": lambda seed: DQN(
        "MlpPolicy",
        normalised(seed, 4, rewards=False),
        learning_rate=1e-3,
        batch_size=64,
        gamma=0.97,
        train_freq=2,
        target_update_interval=1000,
        exploration_fraction=0.25,
        seed=seed,
    ),
    "RecurrentPPO": lambda seed: RecurrentPPO(
        "MlpLstmPolicy", normalised(seed), policy_kwargs=LSTM, n_epochs=6, seed=seed, **ON_POLICY
    ),
}


def score(model: Any, seed: int) -> dict[str, float]:
    """Plays 20 new episodes greedily and, if the policy samples, 20 so; and keeps the better."""
    wrapper = TrueState if isinstance(model, QLearning) else None
    envs = make_vec_env(MAZE, 20, 10_000 + 100 * seed, wrapper_class=wrapper)
    if isinstance(model.env, VecNormalize):
        envs = VecNormalize(envs, training=False, norm_reward=False)
        envs.obs_rms = model.env.obs_rms
    results = []
    for greedy in (True, False) if isinstance(model, PPO | RecurrentPPO) else (True,):
        returns, lengths = evaluate_policy(model, envs, 20, greedy, return_episode_rewards=True)
        results.append({"success": np.mean(returns), "path": np.mean(lengths) / SHORTEST})
    return min(results, key=lambda result: result["path"])


def run(name: str, seed: int) -> list[dict[str, Any]]:
    model, rows = METHODS[name](seed), []
    due = [n for n in CHECKPOINTS if n <= (20_000 if "MapAgent" in name else np.inf)]
    clock = {"since": time.process_time(), "spent": 0.0}

    def look(*_: Any) -> bool:
        if due and model.num_timesteps >= due[0]:
            clock["spent"] += time.process_time() - clock["since"]
            row = {"method": name, "seed": seed, "steps": due.pop(0), "seconds": clock["spent"]}
            rows.append(row | score(model, seed))
            clock["since"] = time.process_time()
        return True

    if isinstance(model, sa.MapAgent | QLearning):
        while due:
            model.learn(due[0] - model.num_timesteps)
            look()
    else:
        model.learn(due[-1], look)
    return rows


def plot(table: pd.DataFrame, path: Path) -> None:
    figure, panels = grid(2, 2, 4.6, 2.8, sharex="col", sharey="row")
    colors = ["#0072B2", "#CC79A7", "#000000", "#E69F00", "#009E73", "#D55E00"]
    for name, color, marker in zip(METHODS, colors, "Dox^sv", strict=True):
        own = table[table["method"] == name].groupby("steps")[["seconds", "success", "path"]]
        mean, low, high = own.mean().reset_index(), own.min(), own.max()
        look = style(name) | {"color": color, "markerfacecolor": color, "marker": marker}
        for (row, column), axes in np.ndenumerate(panels):
            x, y = mean[["steps", "seconds"][column]], ["success", "path"][row]
            axes.plot(x, mean[y], label=name, **look)
            axes.fill_between(x, low[y], high[y], color=color, alpha=0.15, linewidth=0)
    panels[0, 0].set(ylabel="share of episodes at the goal")
    panels[1, 0].set(xscale="log", yscale="log", xlabel="training steps", ylabel="steps / shortest")
    panels[1, 0].set_yticks([1, 2, 5, 10], ["1", "2", "5", "10"])
    panels[1, 1].set(xscale="log", xlabel="training CPU seconds")
    add_legend(figure).savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/navigation"))
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    for method in args.methods:
        if "MapAgent" in method:
            METHODS[method](0).learn(3000)  # Compilation is not timed.
        trials = [row for seed in (100, 101, 102) for row in run(method, seed)]
        pd.DataFrame(trials).to_csv(args.out / f"{method}.csv", index=False)
    results = pd.concat(map(pd.read_csv, args.out.glob("*.csv")))
    print(results.groupby(["method", "steps"])[["seconds", "success", "path"]].mean().to_string())
    plot(results, args.out / "navigation.png")

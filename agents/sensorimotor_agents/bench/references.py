"""The returns that scores of 0 and 1 stand for, and the results that ship with the package."""

import math
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

from sensorimotor_agents.bench.tasks import VERSION, Task
from sensorimotor_agents.evaluation.limits import optimal_return
from sensorimotor_agents.evaluation.memoryless import memoryless_return
from sensorimotor_agents.evaluation.planners import planner_for
from sensorimotor_agents.evaluation.runner import Rows
from sensorimotor_gym.world import World

REFERENCES = Path(__file__).with_name(f"references-{VERSION}.csv")
BASELINE_CURVES = Path(__file__).with_name(f"baselines-{VERSION}.csv")


def with_scores(curves: pd.DataFrame) -> pd.DataFrame:
    """Returns rows of returns with their scores: 0 for random actions and 1 for the planner's."""
    references = pd.read_csv(REFERENCES, index_col="task")
    low, high = (curves["task"].map(references[name]) for name in ("random", "planner"))
    return curves.assign(score=(curves["return"] - low) / (high - low))


def measure_references(task: Task, episodes: int) -> Rows:
    """Returns the mean return of random actions, of the planner, and of two other policies.

    `bound` is the most that any agent could get if it were told the state. `memoryless` is the best
    found without memory. The planner first plays as many episodes unscored, since it improves.
    """
    env: Any = task.make(for_test=True)
    limit, scene, returns, bounds = env.spec.max_episode_steps, None, [], []
    for episode in range(2 * episodes):
        observation, total = env.reset(seed=episode)[0], 0.0
        if env.unwrapped.scene_now is not scene:
            scene, world = env.unwrapped.scene_now, env.unwrapped.world
            planner = planner_for(world, limit)
            bound = optimal_return(world, limit) if isinstance(world, World) else math.nan
        for step in range(limit):
            observation, reward, terminated, *_ = env.step(planner.act(observation, step == 0))
            total += reward
            if terminated:
                break
        returns.append(total)
        bounds.append(bound)
    row: dict[str, Any] = {
        "random": _random_return(task, 10 * episodes),
        "planner": np.mean(returns[episodes:]),
        "bound": np.mean(bounds[episodes:]),
        "memoryless": memoryless_return(world, limit) if task.group == "memory" else math.nan,
    }
    return {"references": [{"task": task.name} | {k: round(float(v), 4) for k, v in row.items()}]}


def _random_return(task: Task, episodes: int) -> float:
    settings = {**task.settings, **task.test_settings}
    if task.group == "vision":  # The path does not depend on the pictures.
        settings["sensor"] = "position"
    envs = gym.make_vec(task.env_id, episodes, **settings)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    total, playing = 0.0, np.ones(episodes, bool)
    while playing.any():
        _, rewards, terminated, truncated, _ = envs.step(envs.action_space.sample())
        total += rewards[playing].sum()
        playing &= ~(terminated | truncated)
    return total / episodes

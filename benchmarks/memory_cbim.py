"""The tables of docs/memory.md and docs/playground.md: MemoryCBIM's predictor and its curiosity."""

import argparse
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from scipy.spatial import KDTree

import sensorimotor_agents as sa
from by_error import ByError
from sensorimotor_agents.evaluation.playground import exam_of
from sensorimotor_agents.papers.protocols import TASKS
from sensorimotor_gym import PLAYGROUND_IDS

SMOOTH = "Pendulum-v1", "Acrobot-v1", "MountainCarContinuous-v0"
CONTROL = partial(sa.MemoryCBIM, random_action_rate=1.0)


class Neighbours:
    """Forecasts by the five nearest steps of a walk, with each input scaled by its deviation."""

    def __init__(self, walk: sa.Walk, of_change: bool) -> None:
        steps = np.flatnonzero(~walk.episode_starts[1:])
        inputs = np.column_stack([walk.observations, walk.actions])[steps]
        self._scale, self._of_change = inputs.std(axis=0), of_change
        self._tree = KDTree(inputs / self._scale)
        self._targets = walk.observations[steps + 1] - of_change * walk.observations[steps]

    def forecast(self, observations: Any, actions: Any, *_: Any) -> np.ndarray:
        """Returns the reading expected after each action."""
        observations = observations[: len(actions)]
        nearest = self._tree.query(np.column_stack([observations, actions]) / self._scale, 5)[1]
        return self._targets[nearest].mean(axis=1) + self._of_change * observations


def beside_neighbours(env_id: str, seed: int) -> list[float]:
    """Errors after the same 20,000 random steps, as shares of that of "nothing changes"."""
    walk, test = (sa.random_walk(gym.make(env_id), 20_000, seed + n) for n in (0, 1000))
    agent = sa.MemoryCBIM(gym.make(env_id), seed=seed)
    context, last = agent.new_context(), None
    for observation, action, is_start in zip(*walk.stream, strict=True):
        agent.observe(context, observation, None if is_start else last)
        last = action
    still = np.square(np.diff(test.observations, axis=0)[~test.episode_starts[1:]]).sum(1).mean()
    return [sa.forecast_error(each, test) / still for each in (agent, Neighbours(walk, True))]


def on_dials(seed: int) -> list[float]:
    """Exam errors after 4,000 curious steps, and of the neighbours after 4,000 random ones."""
    new_env = partial(gym.make, PLAYGROUND_IDS[0], level=seed)
    agent = sa.MemoryCBIM(new_env(), seed=seed).learn(4000)
    neighbours = Neighbours(sa.random_walk(new_env(), 4000, seed), False)
    return list(map(exam_of(PLAYGROUND_IDS[0], seed).error, (agent, neighbours)))


def predictor(seeds: range) -> None:
    """Prints the mean and the worst of each error."""
    rows = {env_id: partial(beside_neighbours, env_id) for env_id in SMOOTH} | {"dials": on_dials}
    for name, measure in rows.items():
        errors = np.array(list(map(measure, seeds)))
        print(f"| {name} |", *(f"{e:.2%} |" for e in (*errors.mean(0), errors[:, 0].max())))


def memory(seeds: range) -> None:
    """Prints the mean and the worst frozen error on each of the paper's tasks."""
    for task in TASKS:
        new_env = partial(gym.make, task.env_id, **task.settings)
        agents = {seed: sa.MemoryCBIM(new_env(), seed=seed).learn(20_000) for seed in seeds}
        errors = [
            sa.forecast_error(agent, sa.random_walk(new_env(), seed=seed + 1000))
            for seed, agent in agents.items()
        ]
        print(f"| {task.env_id} {task.settings} | {np.mean(errors):.4f} | {max(errors):.4f} |")


def playground(seeds: range, rivals: bool = False) -> None:
    """Prints the ratio for each world, error and kind of curiosity."""
    agents: dict[str, Any] = {"MemoryCBIM": sa.MemoryCBIM}
    if rivals:
        parts = {"error": ByError(1.0), "counts": ByError(0.0), "paper": sa.WindowedProgress()}
        agents |= {name: partial(sa.MemoryCBIM, progress=part) for name, part in parts.items()}
    table = sa.score_curiosity(agents, CONTROL, seeds=seeds, limit=60_000)
    print(table.round(2).to_string(index=False))


if __name__ == "__main__":
    tables = {"predictor": predictor, "memory": memory, "playground": playground}
    tables["rivals"] = partial(playground, rivals=True)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--first-seed", type=int, default=8000)
    options = parser.parse_args()
    tables[options.table](range(options.first_seed, options.first_seed + 10))

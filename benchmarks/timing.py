"""Times two jobs in turn, so that a busy machine slows both alike."""

import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

Job = Callable[[], int]
"""Does some work, and returns how many items that was."""


def rates(ours: Job, peer: Job, rounds: int = 5) -> tuple[float, float]:
    """Returns the best rate of each job, in items a second, after one round to warm up."""
    best = [0.0, 0.0]
    for round_number in range(rounds + 1):
        for which, job in enumerate([ours, peer]):
            start = time.perf_counter()
            items = job()
            if round_number:
                best[which] = max(best[which], items / (time.perf_counter() - start))
    return best[0], best[1]


def stepping(env: gym.Env[Any, Any], steps: int = 20_000, render: bool = False) -> Job:
    """Returns a job that takes random actions, with resets, through a plain Gymnasium loop."""
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(steps)]
    if isinstance(actions[0], np.integer):
        actions = list(map(int, actions))

    def job() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if render:
                env.render()
            if terminated or truncated:
                env.reset()
        return steps

    return job


def counted(items: int, work: Callable[[], object]) -> Job:
    """Returns a job that calls `work`, which handles that many items."""
    return lambda: (work(), items)[1]


def header(title: str) -> None:
    print(f"\n| {title} | A second | Peer | Peer, a second | Ratio | Target |\n{'|---' * 6}|")


def compare(
    name: str, ours: Job, peer_name: str, peer: Job, target: float | None, rounds: int = 5
) -> None:
    rate, peer_rate = rates(ours, peer, rounds)
    verdict = "" if target is None else f"{target:g}" + " (missed)" * (rate / peer_rate < target)
    cells = name, _round(rate), peer_name, _round(peer_rate), f"{rate / peer_rate:.3g}", verdict
    print(f"| {' | '.join(cells)} |", flush=True)


def _round(rate: float) -> str:
    return f"{float(f'{rate:.2g}'):,.0f}"

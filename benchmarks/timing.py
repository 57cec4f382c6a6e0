"""Times two jobs in turn, so that a busy machine slows both alike, and prints the tables."""

import gc
import time
import timeit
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


def seconds(work: Callable[[], object], rounds: int = 3) -> float:
    """Returns the shortest time that `work` took."""
    return min(timeit.repeat(work, "gc.enable()", number=1, repeat=rounds, globals={"gc": gc}))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def table(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def header(title: str, peer: str) -> None:
    table(title, "A second", peer, "Ratio", "Target")


def verdict(target: float, met: bool) -> str:
    return f"{target:g}" if met else f"{target:g} (missed)"


def compare(name: str, ours: Job, peer: Job, target: float | None = None, rounds: int = 5) -> None:
    rate, peer_rate = rates(ours, peer, rounds)
    ratio = rate / peer_rate
    met = "" if target is None else verdict(target, ratio >= target)
    row(name, _round(rate), _round(peer_rate), f"{ratio:.3g}", met)


def _round(rate: float) -> str:
    return f"{float(f'{rate:.2g}'):,.0f}"

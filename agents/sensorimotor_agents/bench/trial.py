"""Trains an agent on one task with one seed, and scores it on the way."""

import contextlib
import time
import traceback
from pathlib import Path
from typing import Any, NamedTuple

from sensorimotor_agents.bench.episodes import play
from sensorimotor_agents.bench.factory import Factory, is_installed
from sensorimotor_agents.bench.sealed import BudgetSpent, SealedEnv
from sensorimotor_agents.bench.tasks import Task
from sensorimotor_agents.evaluation.runner import Rows
from sensorimotor_gym.checks import is_ours

_TEST_SEEDS = 2**40
"""Scored episodes have seeds from here on, far from any that an agent would choose."""


class Effort(NamedTuple):
    """How much of a task's budget is used, and how closely the result is measured.

    Attributes:
        divisors: The agent is scored after the budget over each of these. The last is the end.
        episodes: The episodes of the last score. Those on the way have a third as many.
    """

    divisors: tuple[int, ...]
    episodes: int


FULL, QUICK = Effort((32, 16, 8, 4, 2, 1), 120), Effort((32, 16, 8), 30)


def run_trial(factory: Factory, task: Task, seed: int, effort: Effort) -> Rows:
    """Returns a row of `curves` for each score or, if the agent fails, one of `errors`."""
    trial = _Trial(task, seed, effort)
    try:
        trial.run(factory)
    except (Exception, SystemExit) as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:500] + _place_of(error)
        return {"errors": [{"task": task.name, "seed": seed, "reason": reason}]}
    return {"curves": trial.rows}


def _place_of(error: BaseException) -> str:
    """Names the last line of the user's own code that an error passed through, if any."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = Path(frame.f_code.co_filename)
        if not (is_ours(frame.f_globals.get("__name__", "")) or is_installed(path)):
            place = f" ({path.name}, line {line})"
    return place


class _Trial:
    """One call of `learn` with the whole budget, so that an agent's schedules span it."""

    def __init__(self, task: Task, seed: int, effort: Effort) -> None:
        self._task, self._seed, self._episodes = task, seed, effort.episodes
        *self._stops, self._budget = (task.steps // divisor for divisor in effort.divisors)
        self._envs = [task.make(for_test=True) for _ in range(effort.episodes)]
        self._agent: Any = None
        self._taken = 0
        self.rows: list[dict[str, Any]] = []

    def run(self, factory: Factory) -> None:
        env = SealedEnv(self._task.make(), self._seed, self._before_step)
        self._began = time.perf_counter()
        self._agent = factory.make(env, self._seed)
        with contextlib.suppress(BudgetSpent):
            self._agent.learn(self._budget)
        self._measure(self._budget, self._episodes)

    def _before_step(self, steps: int) -> None:
        if steps >= self._budget:
            if self._agent is None:
                raise ValueError("make_agent used up the steps; leave the learning to learn")
            raise BudgetSpent
        if steps in self._stops:
            # An agent that fits at the end cannot act yet. Any true fault shows in the last score.
            with contextlib.suppress(Exception):
                self._measure(steps, self._episodes // 3)
        self._taken = steps + 1

    def _measure(self, steps: int, episodes: int) -> None:
        """Scores the agent with random actions or without, whichever did better on other episodes.

        A policy with no memory needs them to get out of loops, while others only lose by them.
        """
        now, first = time.perf_counter(), _TEST_SEEDS + 1000 * self._seed
        try:
            some = self._envs[: episodes // 3]
            trials = {mode: play(self._agent, some, first + 500, mode) for mode in (True, False)}
            mode = bool(trials[True][:, 0].mean() >= trials[False][:, 0].mean())
            results = play(self._agent, self._envs[:episodes], first, mode).mean(axis=0)
        finally:
            seconds = now - self._began
            self._began = time.perf_counter() - seconds
        row = {"task": self._task.name, "seed": self._seed, "steps": steps, "taken": self._taken}
        means = dict(zip(["return", "length", "success"], results.tolist(), strict=True))
        self.rows.append(row | means | {"deterministic": mode, "seconds": round(seconds, 2)})

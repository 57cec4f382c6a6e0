"""Scores curiosity by the steps that it takes to learn the learnable part of a world."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import pandas as pd

from sensorimotor_agents.evaluation.runner import Rows, Runner
from sensorimotor_gym import PLAYGROUND_IDS
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_choice, check_integer
from sensorimotor_gym.playground.env import LEARNABLE

ERRORS = 0.3, 0.1, 0.03
"""The errors to reach, as shares of the error of a naive forecast."""
_EXAM_STEPS, _FIRST_CHECK, _GROWTH = 1500, 50, 1.15


class Exam(NamedTuple):
    """A guided tour of a world's learnable part, and which of its steps count."""

    observations: Array
    actions: Array
    episode_starts: Array
    counts: Array

    def error(self, agent: Any) -> float:
        """Returns the squared error of frozen forecasts, as a share of a naive forecast's.

        For each sensor that is the better of its mean and of "nothing changes".
        """
        forecasts = agent.forecast(self.observations, self.actions, self.episode_starts)
        steps = np.flatnonzero(self.counts)
        before, after = self.observations[steps], self.observations[steps + 1]
        naive = np.minimum(after.var(axis=0), np.square(after - before).mean(axis=0)).sum()
        return float(np.square(np.asarray(forecasts)[steps] - after).mean(axis=0).sum() / naive)


def exam_of(env_id: str, level: int) -> Exam:
    """Returns the exam of one level of a world, under the rules that hold in the end."""
    env = gym.make(check_choice("env_id", env_id, PLAYGROUND_IDS), level=level)
    world: Any = env.unwrapped
    world.settle()
    observation, is_start, is_last, rows = env.reset(seed=2**31 + level)[0], True, False, []
    for _ in range(_EXAM_STEPS):
        row = observation, (action := world.guide()), is_start
        if is_start := is_last:
            (observation, info), is_last = env.reset(), False
        else:
            observation, _, _, is_last, info = env.step(action)
        rows.append((*row, info["part"] == LEARNABLE))
    exam = Exam(*map(np.array, zip(*rows, strict=True)))
    exam.counts[-1] = False
    return exam


def steps_to_learn(
    make_agent: Callable[..., Any], env_id: str, seed: int, limit: int
) -> list[float]:
    """Returns the steps after which each of `ERRORS` is first reached, or infinity past the limit.

    They are counted from when the world's rules settle, and interpolated between exams.
    """
    exam, env = exam_of(env_id, seed), gym.make(env_id, level=seed)
    agent, found = make_agent(env, seed=seed), list[float]()
    if settles_at := env.get_wrapper_attr("settles_at"):
        agent.learn(settles_at)
    steps, error = 0, 1.0
    while steps < limit and len(found) < len(ERRORS):
        more = min(max(_FIRST_CHECK, round(steps * (_GROWTH - 1))), limit - steps)
        agent.learn(more)
        last, error, steps = error, exam.error(agent), steps + more
        for aim in itertools.takewhile(error.__le__, ERRORS[len(found) :]):
            found.append(
                steps - more * np.log(aim / max(error, 1e-9)) / np.log(last / max(error, 1e-9))
            )
    return [*map(float, found), *[np.inf] * (len(ERRORS) - len(found))]


def score_curiosity(
    agents: Mapping[str, Callable[..., Any]],
    control: Callable[..., Any],
    env_ids: Sequence[str] = PLAYGROUND_IDS,
    seeds: Sequence[int] = range(10),
    limit: int = 100_000,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """Returns how many times fewer steps each agent needs than the control, for each error.

    Args:
        agents: Makers of agents by name, each called as `make(env, seed=seed)`. An agent needs
            `learn(steps)` and `forecast(observations, actions, episode_starts)`, as CBIM has them.
        control: The maker of the same learner with random actions.
        env_ids: Some of `PLAYGROUND_IDS`.
        seeds: Each seeds an agent, and is the level of its world.
        limit: The most steps of a run. An error that is not reached counts as reached there.
        runner: Where the runs take place.

    Returns:
        A row for each `world`, `agent` and `error`, with the geometric means over the seeds of its
        `steps` and of the `control_steps`, their `ratio`, and the runs of each that fell short.
    """
    check_integer("limit", limit, 1)
    for env_id in env_ids:
        check_choice("env_id", env_id, PLAYGROUND_IDS)
    if not (len(agents) and len(env_ids) and len(seeds)):
        raise ValueError("agents, env_ids and seeds each need at least one entry")
    cases = itertools.product(env_ids, enumerate([control, *agents.values()]), seeds)
    trials = [partial(_trial, n, make, env_id, seed, limit) for env_id, (n, make), seed in cases]
    runs = (runner or Runner()).run(trials, "Playground", keep=False)["runs"]
    runs = runs.assign(short=runs["steps"] > limit, steps=np.log(runs["steps"].clip(upper=limit)))
    groups = runs.groupby(["world", "agent", "error"], sort=False, as_index=False)
    table = groups.agg(steps=("steps", "mean"), short=("short", "sum"))
    table["steps"] = np.exp(table["steps"])
    controls = table[table["agent"] == 0].drop(columns="agent")
    controls = controls.rename(columns={"steps": "control_steps", "short": "control_short"})
    table = table[table["agent"] > 0].merge(controls)
    names = table["agent"].map(dict(enumerate(agents, 1)))
    return table.assign(agent=names, ratio=table["control_steps"] / table["steps"])


def _trial(number: int, make_agent: Callable[..., Any], env_id: str, seed: int, limit: int) -> Rows:
    found = zip(ERRORS, steps_to_learn(make_agent, env_id, seed, limit), strict=True)
    return {"runs": [{"world": env_id, "agent": number, "error": e, "steps": n} for e, n in found]}

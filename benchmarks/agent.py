"""The table of docs/agent.md: MapAgent with its defaults, in worlds of many kinds."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import joblib
import numpy as np

import classic_worlds as classic
from belief import blocked_room
from sensorimotor_agents import MapAgent
from sensorimotor_agents.evaluation.planners import planner_for

EPISODES = 100


class Row(NamedTuple):
    """A world for each seed, the steps to learn from, and what judges the agent.

    A judge returns figures of which the lowest is the worst, and words to print them with.
    """

    name: str
    world: Callable[[int], gym.Env]
    steps: int
    judge: Callable[[Any, gym.Env], tuple[list[float], str]]


class Informed:
    """The planner that is given the world, as an agent."""

    def __init__(self, env: gym.Env) -> None:
        env.reset(seed=0)
        self._planner = planner_for(env.unwrapped.world, env.spec.max_episode_steps)

    def predict(self, observation: Any, state: Any = None, **_: Any) -> tuple[Any, bool]:
        """Returns an action."""
        return self._planner.act(observation, state is None), True


def play(agent: Any, env: gym.Env, episodes: int = EPISODES, first: int = 10_000) -> np.ndarray:
    """Returns the mean return, length, and share of episodes that ended with a reward."""
    results = []
    for seed in range(first, first + episodes):
        (observation, _), state, total, length, ends = env.reset(seed=seed), None, 0.0, 0, [False]
        while not any(ends):
            action, state = agent.predict(observation, state, deterministic=True)
            observation, reward, *ends, _ = env.step(action)
            total, length = total + reward, length + 1
        results.append((total, length, ends[0] and reward > 0))
    return np.mean(results, axis=0)


def by_paths(agent: Any, env: gym.Env) -> tuple[list[float], str]:
    """Success, and the length of paths beside the informed planner's. A failure counts in full."""
    if (env.spec.kwargs.get("step_cost") or 0) == 0:  # The planner needs one.
        informed = gym.make(env.spec, step_cost=0.002)
    else:
        informed = env
    planner = Informed(informed)
    if "Rover" not in env.spec.id:
        play(planner, informed, 300, 0)  # It improves with practice.
    (_, length, success), (_, least, _) = play(agent, env), play(planner, informed)
    return [success, -length / least], "the goal in {:.0%}, on paths {:.2f} times the planner's"


def by_success(agent: Any, env: gym.Env) -> tuple[list[float], str]:
    """The share of the best possible success within the step limit."""
    table, chances = env.unwrapped.P, np.zeros(len(env.unwrapped.P))
    for _ in range(env.spec.max_episode_steps):
        chances = [
            max(
                sum(p * (r + (not end) * chances[to]) for p, to, r, end in links)
                for links in row.values()
            )
            for row in table.values()
        ]
    return [play(agent, env, 1000)[2] / chances[0]], "{:.2f} of the best possible success"


def by_gap(agent: Any, env: gym.Env) -> tuple[list[float], str]:
    """How far its return is on the way from the best blind policy's to the informed one's."""
    policies = agent, classic.BayesPolicy(env.pomdp, blind=True), classic.BayesPolicy(env.pomdp)
    own, blind, informed = (play(policy, env, 200)[0] for policy in policies)
    return [(own - blind) / (informed - blind)], "{:.0%} of the way from blind to informed"


def by_share(agent: Any, env: gym.Env) -> tuple[list[float], str]:
    """Its share of the informed policy's return, where a blind one does about as well as that."""
    own, informed = (
        play(policy, env, 200)[0] for policy in (agent, classic.BayesPolicy(env.pomdp))
    )
    return [own / informed], "{:.0%} of the informed return"


def by_return(agent: Any, env: gym.Env) -> tuple[list[float], str]:
    """The mean return."""
    total = play(agent, env)[0]
    return [total], "a return of \N{MINUS SIGN}{:.0f}" if total < -1 else "a return of {:.2f}"


def by_coverage(agent: Any, _: gym.Env) -> tuple[list[float], str]:
    """The episodes that it takes to try every transition of a chain."""
    while len(agent.env.tried) < 100 and agent.num_timesteps < 5900:
        agent.learn(59)
    return [-len(agent.history.length)], "every transition tried in {:.0f} episodes"


def registered(env_id: str, **settings: Any) -> Callable[[int], gym.Env]:
    """The same world for each seed."""
    return lambda _: gym.make(env_id, **settings)


def scattered(env_id: str, side: int, seed: int, **settings: Any) -> gym.Env:
    """A world in a room with scattered blocks and a goal, which are new for each seed."""
    walls = blocked_room(seed, side)
    goal = np.random.default_rng(seed).choice(np.argwhere(~walls))[::-1]
    return gym.make(env_id, layout=walls, goal=tuple(goal), **settings)


class OneLayout(gym.Wrapper):
    """Resets an env with the same seed each time."""

    def __init__(self, env: gym.Env, seed: int) -> None:
        super().__init__(env)
        self._seed = seed

    def reset(self, **_: Any) -> tuple[Any, dict]:
        """Starts an episode."""
        return self.env.reset(seed=self._seed)


def minigrid(name: str, seed: int) -> gym.Env:
    """One layout of a Minigrid task, seen as its small picture."""
    from minigrid.wrappers import ImgObsWrapper

    return OneLayout(ImgObsWrapper(gym.make(f"minigrid:MiniGrid-{name}-v0")), seed)


def _pomdp(name: str, make: Callable[[], classic.Pomdp], judge: Any = by_gap) -> Row:
    return Row(name, lambda _: classic.PomdpEnv(make()), 50_000, judge)


def _own(env_id: str, steps: int, judge: Any = by_paths) -> Row:
    return Row(f"`{env_id}`", registered(env_id), steps, judge)


MINIGRID = "DoorKey-5x5", "DoorKey-6x6", "LavaGapS7", "KeyCorridorS3R1", "KeyCorridorS3R2"
ROWS = [
    _own("Maze7-camera-v0", 50_000),
    _own("Maze7-ranges-v0", 50_000),
    Row("9×9 rooms by camera", partial(scattered, "Maze7-camera-v0", 9), 50_000, by_paths),
    Row("9×9 rooms by ranges", partial(scattered, "Maze7-ranges-v0", 9), 50_000, by_paths),
    _own("Maze15-camera-v0", 200_000),
    _own("Maze15-ranges-v0", 200_000),
    _own("Maze15-aliased-v0", 200_000),
    _own("SymbolRoom-v0", 50_000),
    _own("TMaze-v0", 50_000),
    Row("`Rover-v0` by pose", registered("Rover-v0", sensor="pose"), 60_000, by_paths),
    Row("`Rover-v0` by ranges", registered("Rover-v0"), 60_000, by_paths),
    Row(
        "the rover in 7×7 rooms, by pose",
        partial(scattered, "Rover-v0", 7, sensor="pose"),
        60_000,
        by_paths,
    ),
    Row("the rover in 7×7 rooms, by ranges", partial(scattered, "Rover-v0", 7), 60_000, by_paths),
    _own("FrozenLake-v1", 50_000, by_success),
    _own("FrozenLake8x8-v1", 100_000, by_success),
    _pomdp("POMDP: Tiger", classic.tiger),
    _pomdp("POMDP: cheese maze", classic.cheese),
    _pomdp("POMDP: 4×3 grid", classic.four_by_three),
    _pomdp("POMDP: shuttle", classic.shuttle),
    _pomdp("POMDP: painting", classic.paint),
    _pomdp("POMDP: 4×4 grid", classic.four_by_four, by_share),
    _pomdp("POMDP: load and unload", classic.load_unload, by_share),
    *(Row(f"Minigrid: {name}", partial(minigrid, name), 20_000, by_return) for name in MINIGRID),
    _own("MountainCar-v0", 30_000, by_return),
    _own("Acrobot-v1", 30_000, by_return),
    Row("a shuffled chain of 50 states", classic.Chain, 59, by_coverage),
]


def measure(row: Row, seed: int) -> tuple[list[float], str, float, MapAgent]:
    """Returns a judge's figures and words, the seconds of learning, and the agent."""
    began = time.process_time()
    agent = MapAgent(row.world(seed), seed=seed).learn(row.steps)
    seconds = time.process_time() - began
    return *row.judge(agent, row.world(seed)), seconds, agent


def _figures(row: Row, seed: int) -> tuple[list[float], str, float]:
    return measure(row, seed)[:3]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[""], help="parts of the names of rows to run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[9000, 9001, 9002])
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    rows = [row for row in ROWS if any(part in row.name for part in options.rows)]
    jobs = (joblib.delayed(_figures)(row, seed) for row in rows for seed in options.seeds)
    results = joblib.Parallel(options.jobs, return_as="generator")(jobs)
    print("| World | Steps | The worst seed | Seconds |\n|---|---|---|---|")
    for row in rows:
        figures, words, seconds = zip(*(next(results) for _ in options.seeds), strict=True)
        worst = np.min(figures, axis=0)
        result = words[0].format(*(worst if row.judge is by_gap else np.abs(worst)))
        print(f"| {row.name} | {row.steps:,} | {result} | {max(seconds):.0f} |", flush=True)

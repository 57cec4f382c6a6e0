"""How time and memory grow with the maze, and with the number of steps."""

import pickle
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import sensorimotor_agents as sa
from sensorimotor_gym import generate_maze
from timing import row, seconds, table, verdict

MAZE = "Maze15-noisy-v0"
STEPS_A_CELL = {"TMGWR": 200, "BeliefMap": 200, "MapAgent": 20}


def explorable(layout: Any, limit: int = -1) -> gym.Env:
    return gym.make(MAZE, layout=layout, task="explore", max_episode_steps=limit)


def train(name: str, layout: Any, steps: int, rounds: int) -> tuple[Any, float]:
    """Returns a learner, and the seconds that it took."""
    if name in ("TMGWR", "BeliefMap"):
        # Short walks from all over, since one walk would not get far in corridors.
        stream = sa.paper_walk(explorable(layout, 1000), steps, seed=7).stream
        learner = getattr(sa, name)()
        return learner, seconds(partial(learner.fit, *stream), rounds)
    agents = [getattr(sa, name)(explorable(layout), seed=7) for _ in range(rounds)]
    return agents[0], min(seconds(partial(agent.learn, steps), 1) for agent in agents)


def growth(mazes: list[Path] | None) -> None:
    layouts = mazes or [generate_maze(side, seed=7).replace("S", ".") for side in (31, 127)]
    cells = [explorable(layout).unwrapped.world.n_states for layout in layouts]
    sizes = " and ".join(f"{count:,}" for count in cells)
    table(
        f"Mazes of {sizes} cells", "Nodes", "Bytes a node or link", "µs a step", "Ratio", "At most"
    )
    for name, share in STEPS_A_CELL.items():
        columns, costs = [], []
        for layout, count in zip(layouts, cells, strict=True):
            learner, took = train(name, layout, share * count, 2)
            graph = getattr(learner, "map", learner)
            weight = len(pickle.dumps(graph)) / (graph.n_nodes + graph.n_links)
            costs.append(took / share / count * 1e6)
            columns.append([f"{graph.n_nodes:,}", f"{weight:.0f}", f"{costs[-1]:.2f}"])
        ratio = costs[1] / costs[0]
        pairs = map(" and ".join, zip(*columns, strict=True))
        row(name, *pairs, f"{ratio:.1f}", verdict(3, ratio <= 3))
    cross(learner, layouts[1])

    table("Ten times the steps, on the 15×15 maze", "Steps", "Times as long", "At most")
    for name in [*STEPS_A_CELL, "CBIM", "MemoryCBIM"]:
        steps = 100_000 if name in ("TMGWR", "BeliefMap") else 20_000
        short, long = (train(name, "maze15", n, 2)[1] for n in (steps, 10 * steps))
        span = f"{steps:,} to {10 * steps:,}"
        row(name, span, f"{long / short:.1f}", verdict(11, long <= 11 * short))

    table("BeliefMap on awkward streams", "Steps", "Nodes", "µs a step")
    for name, (stream, steps) in AWKWARD.items():
        columns = []
        for count in (steps, 10 * steps):
            learner = sa.BeliefMap()
            took = seconds(partial(learner.fit, *stream(np.random.default_rng(7), count)), 1)
            columns.append([f"{count:,}", f"{learner.n_nodes:,}", f"{took / count * 1e6:.1f}"])
        row(name, *map(" and ".join, zip(*columns, strict=True)))


def _random_outcomes(rng: np.random.Generator, steps: int) -> tuple[Any, ...]:
    return rng.integers(8, size=(steps, 2)), rng.integers(1000, size=steps)


def _short_episodes(rng: np.random.Generator, steps: int) -> tuple[Any, ...]:
    actions = rng.integers(4, size=steps)
    moves = np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])[np.roll(actions, 1)].reshape(-1, 4, 2)
    moves[:, 0] = rng.integers(158, size=(len(moves), 2))
    return moves.cumsum(axis=1).reshape(-1, 2), actions, np.arange(steps) % 4 == 0


def _many_symbols(rng: np.random.Generator, steps: int) -> tuple[Any, ...]:
    actions = rng.integers(4, size=steps)
    places = np.cumsum(np.array([1, -1, 63, -63])[np.roll(actions, 1)]) % 4000
    return np.eye(4000, dtype=np.uint8)[places], actions


AWKWARD = {
    "1,000 actions with random outcomes": (_random_outcomes, 20_000),
    "four-step episodes on a large floor": (_short_episodes, 40_000),
    "4,000 one-hot symbols": (_many_symbols, 3000),
}


def cross(agent: sa.MapAgent, layout: Any) -> None:
    """Sends an agent that has explored a maze from its first cell to its last."""
    positions = agent.env.unwrapped.positions
    mapped = {*map(tuple, agent.map.prototypes.round().tolist())} & {
        *map(tuple, positions.tolist())
    }
    ends = {"start": positions[0], "goal": positions[-1]}
    env = gym.make(MAZE, layout=layout, max_episode_steps=len(positions), **ends)
    agent.set_goal(ends["goal"])
    observation, state, steps = env.reset(seed=7)[0], None, 0
    terminated = truncated = False
    while not (terminated or truncated):
        action, state = agent.predict(observation, state, deterministic=True)
        observation, _, terminated, truncated, _ = env.step(action)
        steps += 1
    reached, shortest = env.unwrapped.world.start_states, 0
    while not env.unwrapped.world.terminal[reached].any():
        reached, shortest = np.unique(env.unwrapped.world.next_states[reached]), shortest + 1
    outcome = f"crossed it in {steps:,} steps" if terminated else "did not cross it"
    print(
        f"\nIn {agent.num_timesteps:,} steps MapAgent mapped {len(mapped):,} cells of the larger "
        f"maze. It then {outcome};\nthe shortest path has {shortest:,}."
    )

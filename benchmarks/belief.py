"""The tables of docs/belief.md, on layouts and seeds that were not tuned on."""

import argparse
import contextlib
import itertools
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import gymnasium as gym
import joblib
import numpy as np
from scipy import ndimage

import sensorimotor_agents as sa
from sensorimotor_gym import World, WorldEnv, generate_maze

SEEDS = range(4000, 4003)
UNBROKEN = {"task": "explore", "max_episode_steps": -1}
WALLS = {"sensor": "walls", "noise_variance": 0}
FIRST_PERSON = {"motion": "turning", "noise_probability": 1, "noise_variance": 0.01}


def maze(seed: int, side: int = 15, waves: int = 0, **settings: Any) -> gym.Env:
    """The built-in maze, or a generated grid of pillars.

    With `waves`, that many slightly noisy sensors each read a plane wave across the maze.
    """
    layout = "maze15" if side == 15 and seed % 2 else generate_maze(side, loops=0.9, seed=seed)
    env = gym.make(
        "CustomMaze-v0", **{"layout": layout, "noise_variance": 1 / 3} | UNBROKEN | settings
    )
    rng = np.random.default_rng(seed)
    mixing, phases = rng.normal(0, 0.7, (2, waves)), rng.uniform(0, 2 * np.pi, waves)
    return (
        read(env, lambda x: np.cos(x @ mixing + phases) + rng.normal(0, 0.03, waves))
        if waves
        else env
    )


def blocked_room(seed: int, side: int) -> np.ndarray:
    """The walls of a connected room in which a fifth of the cells are blocked."""
    rng = np.random.default_rng(seed)
    while ndimage.label(~(walls := rng.random((side, side)) < 0.2))[1] != 1:
        pass
    return walls


def blocks(seed: int, side: int, **settings: Any) -> gym.Env:
    return gym.make("CustomMaze-v0", layout=blocked_room(seed, side), **UNBROKEN | settings)


def room(seed: int, misreads: float = 0, slip: float = 0) -> gym.Env:
    """A 6×8 room with four symbols scattered on its floor, anew for each seed."""
    moves = gym.make(
        "CustomMaze-v0", layout=np.zeros((6, 8)), **UNBROKEN
    ).unwrapped.world.next_states
    symbols = np.random.default_rng(seed).integers(4, size=48)
    return of_tables(moves, symbols, misread_probability=misreads, slip_probability=slip)


def ring(_: int) -> gym.Env:
    """Two junctions, with a corridor of the same six symbols after each."""
    moves = (np.arange(14)[:, None] + [-1, 1]) % 14
    return of_tables(moves, np.array([0, 1, 2, 3, 4, 5, 6, 7, 1, 2, 3, 4, 5, 6]))


def of_tables(moves: np.ndarray, symbols: np.ndarray, **chances: float) -> gym.Env:
    world = World(
        moves, symbols, 0.0 * moves, np.zeros(len(moves), bool), np.arange(len(moves)), **chances
    )
    return WorldEnv(world, gym.spaces.Discrete(symbols.max() + 1))


def read(env: gym.Env, sensor: Callable[[np.ndarray], np.ndarray]) -> gym.Env:
    size = len(sensor(env.observation_space.low * 0))
    return gym.wrappers.TransformObservation(
        env, sensor, gym.spaces.Box(-np.inf, np.inf, (size,), float)
    )


def registered(env_id: str, _: int) -> gym.Env:
    return gym.make(env_id, **UNBROKEN)


def with_battery(seed: int) -> gym.Env:
    steps = itertools.count()
    return read(maze(seed), lambda place: np.append(place, 100 - next(steps) / 500))


class Case(NamedTuple):
    """A world for each seed, and the walk that a map learns it from."""

    name: str
    world: Callable[[int], gym.Env]
    steps: int = 20_000
    walk: Any = sa.paper_walk


def _random(name: str, world: Callable[[int], gym.Env], steps: int) -> Case:
    return Case(name, world, steps, sa.random_walk)


LOOK_ALIKES = [
    _random("room of four symbols", room, 5000),
    _random("the room, 10% misread", partial(room, misreads=0.1), 50_000),
    _random("the room, 5% misread, 10% slip", partial(room, misreads=0.05, slip=0.1), 50_000),
    _random(
        "wall flags, 9×9, 5% misread",
        partial(blocks, side=9, sensor="walls", misread_probability=0.05),
        50_000,
    ),
    _random(
        "three noisy ranges, 7×7, 5% slip",
        partial(blocks, side=7, sensor="ranges", slip_probability=0.05, **FIRST_PERSON),
        100_000,
    ),
    _random(
        "noisy 64×64 pictures, 7×7",
        partial(blocks, side=7, sensor="camera", **FIRST_PERSON),
        30_000,
    ),
    _random("`Maze15-ranges-v0`", partial(registered, "Maze15-ranges-v0"), 500_000),
    _random("`Maze15-camera-v0`", partial(registered, "Maze15-camera-v0"), 500_000),
    Case("`Maze15-aliased-v0`", partial(registered, "Maze15-aliased-v0"), 200_000),
    Case("wall flags in the 7×7 maze", partial(maze, layout="maze7", **WALLS), 200_000),
    Case(
        "wall flags in a grid of pillars",
        partial(maze, layout=generate_maze(15, loops=0.9, seed=3000), **WALLS),
        200_000,
    ),
]
POSITIONS = [
    Case("no noise", partial(maze, noise_variance=0)),
    Case("a fifth of readings noisy, variance 1/3", maze),
    Case("a fifth of readings noisy, variance 4/3", partial(maze, noise_variance=4 / 3)),
    Case("variance 1/3, 10% slip", partial(maze, slip_probability=0.1)),
    Case("every reading noisy, 1/3", partial(maze, noise_probability=1)),
    Case("every reading noisy, 4/3", partial(maze, noise_probability=1, noise_variance=4 / 3)),
    _random(
        "turning, pose with noise 1/3, 7×7",
        partial(blocks, side=7, **FIRST_PERSON | {"noise_variance": 1 / 3}),
        20_000,
    ),
    Case("24 sensors that read waves", partial(maze, noise_variance=0, waves=24)),
    Case("256 such sensors", partial(maze, noise_variance=0, waves=256)),
    Case("31×31", partial(maze, side=31), 150_000),
]


def _nothing(*_: Any, **__: Any) -> None:
    return None


def _same(first: Any, *_: Any) -> Any:
    return first


def _no_shifts(origins: np.ndarray, *_: Any) -> tuple[np.ndarray, float]:
    return np.zeros((0, 1, origins.shape[1])), np.inf


# part: (what is replaced to turn it off, the case that it is for)
PARTS: dict[str, tuple[dict[str, Any], Case]] = {
    "splitting states": ({"belief.splitting.split_states": _nothing}, LOOK_ALIKES[4]),
    "splitting blocks": ({"belief.splitting.split_blocks": _nothing}, LOOK_ALIKES[6]),
    "merging": ({"belief.estimation.Fit.merged": _same}, LOOK_ALIKES[0]),
    "merging by evidence": ({"belief.search.merge_by_evidence": lambda *_: []}, LOOK_ALIKES[10]),
    "adding states": (
        {"belief.proposals.add_states": _nothing},
        _random("a ring of twin corridors", ring, 3000),
    ),
    "misreads": (
        {"belief.priors.MISREAD_CREDIT": 0, "belief.priors.MISREAD_SHARE": 0},
        LOOK_ALIKES[1],
    ),
    "slips": ({"belief.priors.SLIP": 0}, LOOK_ALIKES[2]),
    "the motion model": (
        {"belief.motion.fit_shifts": _no_shifts, "belief.proposals.fit_shifts": _no_shifts},
        Case("variance 1/3, after 1,000 steps", maze, 1000),
    ),
    "dead reckoning": ({"belief.proposals.dead_reckon": _nothing}, POSITIONS[4]),
    "pruning": ({"belief.installing.prune": _same}, POSITIONS[2]),
    "ignoring sensors": (
        {"sensors.informative": lambda readings, *_: np.ones(readings.shape[1], bool)},
        Case("a draining battery as a third sensor", with_battery),
    ),
}


def measure(case: Case, seed: int, changes: dict[str, Any]) -> list[float]:
    """Returns the purity, Bayes limit, link error, links found, nodes a state and seconds."""
    env = case.world(seed)
    world, train, test = (
        env.unwrapped.world,
        case.walk(env, case.steps, seed),
        case.walk(env, 20_000, seed + 100),
    )
    with contextlib.ExitStack() as stack:
        for name, value in changes.items():
            stack.enter_context(mock.patch(f"sensorimotor_agents.maps.{name}", value))
        start = time.process_time()
        learner = sa.BeliefMap().fit(*train.stream)
        seconds = time.process_time() - start
    score = sa.score_map(learner, test, world)
    limit = (
        sa.bayes_accuracy(world, test)
        if env.observation_space == env.unwrapped.observation_space
        else 1.0
    )
    return [
        score.purity,
        limit,
        score.link_error,
        score.links_found,
        score.nodes / world.n_states,
        seconds,
    ]


def run(case: Case, seeds: range, changes: dict[str, Any], jobs: int) -> np.ndarray:
    rows = joblib.Parallel(jobs)(joblib.delayed(measure)(case, seed, changes) for seed in seeds)
    return np.array(rows)


def table(cases: list[Case], seeds: range, jobs: int) -> None:
    names = "Purity | Bayes limit | Link error | Links found | Nodes a state | Seconds"
    print(f"| World | Steps | {names} |")
    print("|---" * 8 + "|")
    for case in cases:
        rows = run(case, seeds[:1] if case.steps >= 500_000 else seeds, {}, jobs)
        purity, limit = rows[np.argmin(rows[:, 0] - rows[:, 1]), :2]
        low, high = rows.min(axis=0), rows.max(axis=0)
        seconds = float(f"{np.median(rows[:, 5]):.2g}")
        print(
            f"| {case.name} | {case.steps:,} | {purity:.1%} | {limit:.1%} | {high[2]:.3f} |",
            f"{low[3]:.1%} | {low[4]:.2f} to {high[4]:.2f} | {seconds:g} |",
            flush=True,
        )


def ablations(seeds: range, jobs: int) -> None:
    print("| Part | World | Purity with it | Without | Nodes a state with it | Without |")
    print("|---" * 6 + "|")
    for part, (changes, case) in PARTS.items():
        own = seeds[:1] if case.steps >= 500_000 else seeds
        on, off = (run(case, own, each, jobs).mean(axis=0) for each in ({}, changes))
        print(
            f"| {part} | {case.name} | {on[0]:.1%} | {off[0]:.1%} |",
            f"{on[4]:.2f} | {off[4]:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["look-alikes", "positions", "parts"])
    parser.add_argument(
        "--jobs", type=int, default=1, help="processes; a camera's walk takes 13 GB"
    )
    options = parser.parse_args()
    measure(LOOK_ALIKES[0], 0, {})  # So that no figure includes the compiler's time.
    if options.table == "parts":
        ablations(SEEDS, options.jobs)
    else:
        table(POSITIONS if options.table == "positions" else LOOK_ALIKES, SEEDS, options.jobs)

"""Prints the speed of each interface beside a peer's, as Markdown. Needs the `dev` extra."""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
from minigng import MiniGNG
from stable_baselines3.common.env_util import make_vec_env

import sensorimotor_agents as sa
from sensorimotor_gym import ENV_IDS, generate_maze
from timing import Job, compare, counted, header, stepping

LAKE, MAZE, TOY = "FrozenLake8x8-v1", "Maze15-noisy-v0", "OverheatingToy-v0"
OPEN = {"task": "explore", "max_episode_steps": -1}
SETTINGS = {i: {"layout": generate_maze(41, seed=7)} if "Custom" in i else {} for i in ENV_IDS}
lake = stepping(gym.make(LAKE), 10_000)


def batch_stepping(envs: gym.vector.VectorEnv) -> Job:
    envs.reset(seed=0)
    actions = [envs.action_space.sample() for _ in range(300)]
    return counted(300 * envs.num_envs, lambda: [envs.step(action) and None for action in actions])


def worlds() -> None:
    header("Steps through `gym.make`")
    for env_id, settings in SETTINGS.items():
        compare(env_id, stepping(gym.make(env_id, **settings)), LAKE, lake, 3)
    header("Steps of 1,024 copies")
    poles = batch_stepping(gym.make_vec("CartPole-v1", 1024))
    for env_id, settings in SETTINGS.items():
        compare(
            env_id, batch_stepping(gym.make_vec(env_id, 1024, **settings)), "CartPole", poles, 3
        )
    header("Frames")
    frames = partial(stepping, steps=40, render=True)
    rooms = frames(gym.make("minigrid:MiniGrid-FourRooms-v0", render_mode="rgb_array"))
    for env_id in (MAZE, "Maze15-aliased-v0", "ColorVision-v0", TOY):
        compare(env_id, frames(gym.make(env_id, render_mode="rgb_array")), "FourRooms", rooms, 3)


def maps() -> None:
    header("Steps of a noisy 15×15 walk")
    walk = sa.paper_walk(gym.make(MAZE, **OPEN), seed=7)
    peer = counted(20_000, lambda: MiniGNG(max_units=300, n_epochs=1).fit(walk.observations))

    def against_minigng(name: str, work: Job, target: float | None) -> None:
        compare(name, counted(20_000, work), "minigng", peer, target, rounds=2)

    against_minigng("GNG(max_nodes=300).fit", partial(sa.GNG(max_nodes=300).fit, *walk.stream), 130)
    for kind, target in [(sa.TMGWR, 100), (sa.GWR, 100), (sa.TGNG, 100), (sa.BeliefMap, 2)]:
        against_minigng(f"{kind.__name__}.fit", partial(kind().fit, *walk.stream), target)
    for kind in (sa.TMGWR, sa.BeliefMap):
        against_minigng(
            f"{kind.__name__}.predict",
            partial(kind().fit(*walk.stream).predict, *walk.stream),
            None,
        )
    for sensors in (24, 256):
        wide = walk.observations @ np.random.default_rng(0).normal(size=(2, sensors))
        peer = counted(2000, partial(MiniGNG(max_units=300, n_epochs=1).fit, wide[:2000]))
        for kind in (sa.TMGWR, sa.BeliefMap):
            against_minigng(
                f"{kind.__name__}.fit, {sensors} sensors",
                partial(kind().fit, wide, walk.actions),
                None,
            )


def agents() -> None:
    header("Steps of a learner")
    compare("MapWrapper, TMGWR", stepping(sa.MapWrapper(gym.make(MAZE), sa.TMGWR())), LAKE, lake, 1)
    compare(
        "MapWrapper, BeliefMap",
        stepping(sa.MapWrapper(gym.make(MAZE), sa.BeliefMap())),
        LAKE,
        lake,
        None,
    )
    toy = gym.make(TOY)
    compare("CuriosityWrapper", stepping(sa.CuriosityWrapper(toy, sa.CBIM(toy))), LAKE, lake, None)
    for kind, target in [
        (sa.CBIM, 0.75),
        (sa.FixWinCBIM, 0.6),
        (sa.MonoCBIM, 0.6),
        (sa.MemoryCBIM, 0.1),
    ]:
        learn = partial(kind(gym.make(TOY), seed=7).learn, 5000)
        compare(f"{kind.__name__}.learn", counted(5000, learn), LAKE, lake, target)
    walk = sa.random_walk(gym.make(TOY), seed=7)
    for kind in (sa.CBIM, sa.MemoryCBIM):
        forecast = partial(kind(gym.make(TOY), seed=7).learn(2000).forecast, *walk.stream)
        compare(f"{kind.__name__}.forecast", counted(20_000, forecast), LAKE, lake, None)
    learn = partial(sa.MapAgent(gym.make(MAZE), seed=7).learn, 2000)
    compare("MapAgent.learn", counted(2000, learn), LAKE, lake, None)

    def vec_stepping(envs: object) -> Job:
        envs.reset()
        actions = np.random.default_rng(0).integers(4, size=(300, 8))
        return counted(2400, lambda: [envs.step(action) for action in actions])

    lakes = vec_stepping(make_vec_env(LAKE, 8))
    for envs in (
        sa.VecMapWrapper(make_vec_env(MAZE, 8), sa.TMGWR()),
        sa.VecCuriosityWrapper(make_vec_env(MAZE, 8), sa.CBIM(gym.make(MAZE))),
    ):
        compare(type(envs).__name__, vec_stepping(envs), "8 lakes in SB3", lakes, None)


def seconds(work: Job, rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def waits() -> None:
    def fresh(code: str) -> float:
        script = f"import gymnasium as gym; {code}"
        return seconds(partial(subprocess.run, [sys.executable, "-c", script], check=True))

    print("\n| Wait | Seconds | Target |\n|---|---|---|")
    base = fresh("pass")
    extra = fresh("gym.make('sensorimotor_gym:ColorVision-v0')") - base
    print(f"| import and `gym.make` of the largest world, beyond Gymnasium | {extra:.2f} | 0.2 |")
    for name, use in [
        ("TMGWR", "().fit([[0], [1]], [0])"),
        ("BeliefMap", "().fit([[0], [1]], [0])"),
        ("CBIM", f"(gym.make('sensorimotor_gym:{TOY}')).learn(9)"),
    ]:
        wait = fresh(f"from sensorimotor_agents import {name}; {name}{use}") - base
        print(f"| first use of {name}, cache warm, beyond Gymnasium | {wait:.2f} | 1 |")
    with tempfile.TemporaryDirectory() as folder:
        path, agent = Path(folder, "file"), sa.MapAgent(gym.make(MAZE), seed=7).learn(10_000)
        print(f"| save a MapAgent | {seconds(partial(agent.save, path)):.3f} | |")
        print(f"| load it | {seconds(partial(sa.MapAgent.load, path, agent.env)):.3f} | |")
        path.write_text(generate_maze(511, seed=7))
        wait = seconds(partial(gym.make, "CustomMaze-v0", layout=path), 1)
        print(f"| `gym.make` of a 511×511 maze file | {wait:.2f} | |")


def growth() -> None:
    print("\n| Microseconds a step | 31×31 | 127×127 | Ratio | Target |\n|---|---|---|---|---|")
    costs = {"TMGWR.fit": [], "BeliefMap.fit": [], "MapAgent.learn": []}
    for side in (31, 127):
        env = gym.make(MAZE, layout=generate_maze(side, seed=7), **OPEN)
        agent = sa.MapAgent(env, seed=7)
        costs["MapAgent.learn"].append(
            seconds(partial(agent.learn, 4 * side**2), 1) / (4 * side**2)
        )
        # Short walks from all over, since one walk would not get far in corridors.
        everywhere = generate_maze(side, seed=7).replace("S", ".")
        env = gym.make(MAZE, layout=everywhere, task="explore", max_episode_steps=1000)
        walk = sa.paper_walk(env, 500_000, seed=7)
        for kind in (sa.TMGWR, sa.BeliefMap):
            costs[f"{kind.__name__}.fit"].append(
                seconds(partial(kind().fit, *walk.stream), 1) / 500_000
            )
    for name, (small, large) in costs.items():
        print(
            f"| {name} | {small * 1e6:.2f} | {large * 1e6:.2f} | {large / small:.1f} | at most 3 |"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (worlds, maps, agents, waits, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=list(parts))
    warnings.simplefilter("ignore")
    for chosen in parser.parse_args().only:
        parts[chosen]()

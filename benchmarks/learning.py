"""The figures of docs/belief.md and docs/memory.md, on layouts and seeds that were not tuned on."""

import argparse

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import sensorimotor_agents as sa
from sensorimotor_agents.maps.projection import flatten_to_plane
from sensorimotor_gym import generate_maze

SEEDS = range(3000, 3006)
WALLS, PILLARS = {"sensor": "walls", "noise_variance": 0}, generate_maze(15, loops=0.9, seed=3000)


def maze(seed: int, side: int = 15, **settings: object) -> gym.Env:
    """A generated maze with every wall between corridors but a tenth opened."""
    layout = "maze15" if side == 15 and seed % 2 else generate_maze(side, loops=0.9, seed=seed)
    settings = {"layout": layout, "task": "explore", "noise_variance": 1 / 3} | settings
    return gym.make("CustomMaze-v0", **settings)


def belief() -> None:
    print("| Case | Purity, lowest | Link error, highest | Links found, lowest | Nodes a cell |")
    print("|---" * 5 + "|")
    for name, steps, settings in [
        ("no noise", 20_000, {"noise_variance": 0}),
        ("variance 1/3", 20_000, {}),
        ("variance 4/3", 20_000, {"noise_variance": 4 / 3}),
        ("variance 1/3, 10% slip", 20_000, {"slip_probability": 0.1}),
        ("every reading noisy, 1/3", 20_000, {"noise_probability": 1}),
        ("every reading noisy, 4/3", 20_000, {"noise_probability": 1, "noise_variance": 4 / 3}),
        ("31×31, 150,000 steps", 150_000, {"side": 31}),
        ("`Maze15-aliased-v0`, 200,000 steps", 200_000, WALLS | {"layout": "maze15"}),
        ("wall sensor in a grid of pillars, 200,000 steps", 200_000, WALLS | {"layout": PILLARS}),
    ]:
        rows = []
        for seed in SEEDS:
            env = maze(seed, **settings)
            world, test = env.unwrapped.world, sa.paper_walk(env, steps, seed + 100)
            score = sa.score_map(
                sa.BeliefMap().fit(*sa.paper_walk(env, steps, seed).stream), test, world
            )
            rows.append([*score[:3], score.nodes / world.n_states])
        low, high = np.min(rows, axis=0), np.max(rows, axis=0)
        print(
            f"| {name} | {low[0]:.1%} | {high[1]:.3f} | {low[2]:.1%} |",
            f"{low[3]:.2f} to {high[3]:.2f} |",
        )


def toy_states() -> None:
    """Draws the memory after each step of the toy, marked with the true state that it is in."""
    env = gym.make("OverheatingToy-v0")
    agent, walk = sa.MemoryCBIM(env, seed=2000).learn(20_000), sa.random_walk(env, 1000, 2001)
    context, memories = agent.new_context(), []
    for t, observation in enumerate(walk.observations):
        agent.observe(context, observation, walk.actions[t - 1] if t else None, learn=False)
        memories.append(context.memory[: agent.experts.units].copy())
    points, figure = (
        flatten_to_plane(np.array(memories[1:])),
        Figure((6.5, 4.6), layout="constrained"),
    )
    axes = figure.subplots(
        subplot_kw={"xlabel": "first axis of the memory", "ylabel": "second axis"}
    )
    for state, marker in enumerate("o^sDv" * 2):
        color = "#009E73" if state == 0 else "#D55E00" if state < 5 else "#0072B2"
        own = points[walk.states[1:] == state]
        axes.scatter(
            *own.T, 14, color, marker=marker, label=env.unwrapped.caption(state).split(": ")[1]
        )
    figure.legend(loc="outside right center", title="hidden counter", frameon=False)
    figure.savefig("toy_states.png", dpi=100)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    toy_states()
    belief()

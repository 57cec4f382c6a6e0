"""The figures of docs/belief.md and docs/memory.md, on layouts and seeds that were not tuned on."""

import argparse

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

import sensorimotor_agents as sa
from sensorimotor_agents.maps.graph.projection import flatten_to_plane
from sensorimotor_gym import generate_maze

SEEDS = range(3000, 3006)
WALLS, PILLARS = {"sensor": "walls", "noise_variance": 0}, generate_maze(15, loops=0.9, seed=3000)


def maze(seed: int, side: int = 15, waves: int = 0, **settings: object) -> gym.Env:
    """A generated maze with every wall between corridors but a tenth opened.

    With `waves`, that many slightly noisy sensors each read a plane wave across the maze.
    """
    layout = "maze15" if side == 15 and seed % 2 else generate_maze(side, loops=0.9, seed=seed)
    settings = {"layout": layout, "task": "explore", "noise_variance": 1 / 3} | settings
    env = gym.make("CustomMaze-v0", **settings)
    if not waves:
        return env
    rng = np.random.default_rng(seed)
    mixing, phases = rng.normal(0, 0.7, (2, waves)), rng.uniform(0, 2 * np.pi, waves)
    space = gym.spaces.Box(-np.inf, np.inf, (waves,), float)
    return gym.wrappers.TransformObservation(
        env, lambda place: np.cos(place @ mixing + phases) + rng.normal(0, 0.03, waves), space
    )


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
        ("24 sensors that read waves", 20_000, {"noise_variance": 0, "waves": 24}),
        ("256 such sensors", 20_000, {"noise_variance": 0, "waves": 256}),
        ("31×31, 150,000 steps", 150_000, {"side": 31}),
        ("`Maze15-aliased-v0`, 200,000 steps", 200_000, WALLS | {"layout": "maze15"}),
        ("wall sensor in the 7×7 maze, 200,000 steps", 200_000, WALLS | {"layout": "maze7"}),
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


def aliased_goal() -> None:
    """Prints the steps that MapAgent takes to a goal among look-alikes; 500 is a failure."""
    maze_id = "sensorimotor_gym:Maze15-aliased-v0"
    agents = [sa.MapAgent(gym.make(maze_id), seed=seed) for seed in SEEDS]
    for steps in (100_000, 200_000):
        lengths = []
        for agent in agents:
            agent.learn(steps - agent.num_timesteps)
            envs = make_vec_env(maze_id)
            lengths += evaluate_policy(agent, envs, 1, return_episode_rewards=True)[1]
        print(f"After {steps:,} steps:", *lengths)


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
    aliased_goal()

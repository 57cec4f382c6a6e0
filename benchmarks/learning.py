"""Draws the picture of docs/memory.md, on a seed that was not tuned on."""

import argparse

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import sensorimotor_agents as sa
from sensorimotor_agents.maps.graph.projection import flatten_to_plane


def toy_states() -> None:
    """Draws the memory after each step of the toy, marked with the true state that it is in."""
    env = gym.make("OverheatingToy-v0")
    agent, walk = sa.MemoryCBIM(env, seed=2000).learn(20_000), sa.random_walk(env, 1000, 2001)
    context, memories = agent.new_context(), []
    for t, observation in enumerate(walk.observations):
        agent.observe(context, observation, walk.actions[t - 1] if t else None, learn=False)
        memories.append(context.memory[: agent.experts.units].copy())
    settled = 20  # A memory starts blank, far from where it ever is again.
    points, figure = (
        flatten_to_plane(np.array(memories[settled:])),
        Figure((6.5, 4.6), layout="constrained"),
    )
    axes = figure.subplots(
        subplot_kw={"xlabel": "first axis of the memory", "ylabel": "second axis"}
    )
    for state, marker in enumerate("o^sDv" * 2):
        color = "#009E73" if state == 0 else "#D55E00" if state < 5 else "#0072B2"
        own = points[walk.states[settled:] == state]
        axes.scatter(
            *own.T, 14, color, marker=marker, label=env.unwrapped.caption(state).split(": ")[1]
        )
    figure.legend(loc="outside right center", title="hidden counter", frameon=False)
    figure.savefig("toy_states.png", dpi=100)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    toy_states()

"""Adds a world of your own from tables: a ring of rooms, with a prize in one."""

import argparse

import gymnasium as gym
import numpy as np

from sensorimotor_agents import MapAgent, optimal_return
from sensorimotor_gym import World, WorldEnv, register_world


class RingEnv(WorldEnv):
    """Action 0 goes to the last room and action 1 to the next. The sensors read its place."""

    def __init__(self, rooms: int = 12, render_mode: str | None = None) -> None:
        room = np.arange(rooms)
        next_states = np.column_stack([room - 1, room + 1]) % rooms
        angle = 2 * np.pi * room / rooms
        world = World(
            next_states=next_states,
            observations=np.column_stack([np.cos(angle), np.sin(angle)]),
            rewards=next_states == rooms // 3,
            terminal=room == rooms // 3,
            start_states=[0],
            slip_probability=0.1,
        )
        super().__init__(world, gym.spaces.Box(-1, 1, (2,)), render_mode=render_mode)

    def describe(self, world: World, trail: list[int], observation: np.ndarray) -> str:
        """Returns the picture of `render_mode="ansi"`. For frames, write `make_painter`."""
        marks = np.where(world.terminal, "G", ".")
        marks[trail[-1]] = "A"
        return "".join(marks)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=1000)
register_world("Ring-v0", RingEnv, max_episode_steps=50)

env = gym.make("Ring-v0", render_mode="ansi")
agent = MapAgent(env, seed=0).learn(parser.parse_args().steps)
print(env.render(), f"has {agent.map.n_nodes} nodes")
print(f"The best return in 5 steps is {optimal_return(env.unwrapped.world, 5):.2f}")
print("A batch observes", gym.make_vec("Ring-v0", 1024).reset(seed=0)[0].shape)

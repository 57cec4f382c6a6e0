"""Records a video of a map growing. Needs the `video` extra."""

import argparse

import gymnasium as gym

from sensorimotor_agents import TMGWR, MapWrapper, paper_walk

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=600)
steps = parser.parse_args().steps

maze = gym.make(
    "sensorimotor_gym:Maze7-noisy-v0", task="explore", max_episode_steps=-1, render_mode="rgb_array"
)
env = gym.wrappers.RecordVideo(MapWrapper(maze, TMGWR()), "videos", fps=30)
paper_walk(env, steps, seed=0)
env.close()
print(f"wrote {steps} frames to videos/")

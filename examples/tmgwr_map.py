"""Learns a TMGWR map of a noisy maze, scores it on a new walk, and plots it."""

import argparse

import gymnasium as gym
import networkx as nx
from matplotlib.figure import Figure

from sensorimotor_agents import TMGWR, paper_walk, score_map

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=20_000)
steps = parser.parse_args().steps

env = gym.make("sensorimotor_gym:Maze7-noisy-v0", task="explore", max_episode_steps=-1)
walk = paper_walk(env, steps, seed=0)
tmgwr = TMGWR().fit(walk.observations, walk.actions)
print(score_map(tmgwr, paper_walk(env, steps, seed=1), env.unwrapped.world))

graph = nx.Graph(tmgwr.to_networkx())
graph.remove_edges_from(nx.selfloop_edges(graph))
figure = Figure(figsize=(5, 5), layout="constrained")
axes = figure.subplots()
axes.imshow(env.unwrapped.layout.floor, cmap="gray", vmin=-1)
nx.draw(graph, dict(graph.nodes(data="prototype")), axes, node_size=25, edge_color="#56b4e9")
figure.savefig("tmgwr_map.png")
print("wrote tmgwr_map.png")

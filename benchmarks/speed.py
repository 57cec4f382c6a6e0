"""Prints the speed of each interface beside a peer's, as Markdown. Needs the `dev` extra."""

import warnings

import gymnasium as gym
from minigng import MiniGNG

import sensorimotor_agents as sa
from sensorimotor_gym import ENV_IDS
from timing import compare, counted, header, stepping

warnings.simplefilter("ignore")
LAKE = "FrozenLake8x8-v1"
lake = stepping(gym.make(LAKE))

header("Steps through `gym.make`")
for env_id in ENV_IDS:
    settings = {"layout": "maze15"} if env_id == "CustomMaze-v0" else {}
    compare(env_id, stepping(gym.make(env_id, **settings)), LAKE, lake, 3)

header("Steps of a noisy 15×15 walk")
walk = sa.paper_walk(gym.make("Maze15-noisy-v0", task="explore", max_episode_steps=-1), seed=7)
minigng = counted(20_000, lambda: MiniGNG(max_units=300, n_epochs=1).fit(walk.observations))
compare("TMGWR.fit", counted(20_000, lambda: sa.TMGWR().fit(*walk.stream)), "minigng", minigng, 30)

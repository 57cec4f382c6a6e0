"""Noisy mazes and small robots as Gymnasium environments. Importing this registers their ids."""

from sensorimotor_gym.env import WorldEnv
from sensorimotor_gym.maze.generator import generate_maze
from sensorimotor_gym.registration import ENV_IDS, PLAYGROUND_IDS, register_envs, register_world
from sensorimotor_gym.world import World

__all__ = ["ENV_IDS", "PLAYGROUND_IDS", "World", "WorldEnv", "generate_maze", "register_world"]

register_envs()

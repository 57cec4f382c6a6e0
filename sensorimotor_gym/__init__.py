"""Noisy mazes and small robots as Gymnasium environments. Importing this registers their ids."""

from sensorimotor_gym.maze.generator import generate_maze
from sensorimotor_gym.registration import ENV_IDS, register_envs

__all__ = ["ENV_IDS", "generate_maze"]

register_envs()

"""Noisy mazes and small robots as Gymnasium environments. Importing this registers their ids."""

from sensorimotor_gym.registration import ENV_IDS, register_envs

__all__ = ["ENV_IDS"]

register_envs()

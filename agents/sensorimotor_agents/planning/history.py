"""The record of an agent's episodes."""

from typing import NamedTuple

from sensorimotor_gym.arrays import Array


class EpisodeHistory(NamedTuple):
    """The episodes that an agent has finished while learning, oldest first.

    Attributes:
        step: The agent's `num_timesteps` at the end of the episode.
        episode_return: The sum of its rewards.
        length: Its steps.
        nodes: The size of the map at its end.
    """

    step: Array
    episode_return: Array
    length: Array
    nodes: Array

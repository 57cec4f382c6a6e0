"""A bounded record of the latest steps."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_gym.arrays import Array, ArrayOwner


class Steps(NamedTuple):
    """Kept steps, one stream after another, with the key of each step's stream."""

    observations: Array
    previous_actions: Array
    streams: Array

    def apart(self, key: int) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        """Returns the observations and previous actions of all other streams, then of this one."""
        own = self.streams == key
        others = self.observations.compress(~own, axis=0), self.previous_actions[~own]
        return others, (self.observations.compress(own, axis=0), self.previous_actions[own])


class Recent(ArrayOwner):
    """Steps of any number of interleaved streams, kept so that they can be learned again.

    Attributes:
        observations: One row a step; the first `size` are in use.
        previous_actions: The action before each observation, or START.
        streams: The key of the context that each step came through.
    """

    def __init__(self, sensors: int) -> None:
        self.observations = np.zeros((0, sensors))
        self.previous_actions = np.zeros(0, np.int64)
        self.streams = np.zeros(0, np.int64)
        self.size = 0

    def extend(self, observations: Array, previous_actions: Array, stream: int | Array) -> None:
        """Appends steps, given the key of their stream or of each one's."""
        end = self.size + len(previous_actions)
        if end > len(self.previous_actions):
            rows = 1 << (end - 1).bit_length()
            self.observations = np.resize(self.observations, (rows, self.observations.shape[1]))
            self.streams = np.resize(self.streams, rows)
            self.previous_actions = np.resize(self.previous_actions, rows)  # Last, for Ctrl-C.
        if end == self.size + 1 and type(stream) is int:  # Slices would take twice as long.
            self.observations[self.size], self.streams[self.size] = observations, stream
            self.previous_actions[self.size] = previous_actions.item()
        else:
            self.observations[self.size : end] = observations
            self.previous_actions[self.size : end] = previous_actions
            self.streams[self.size : end] = stream
        self.size = end

    def drop_oldest(self, count: int) -> None:
        """Forgets that many steps."""
        for column in (self.observations, self.previous_actions, self.streams):
            column[: self.size - count] = column[count : self.size]
        self.size -= count

    def by_stream(self, latest: int | None = None) -> Steps:
        """Returns the steps, or the latest few, with a start wherever another stream begins."""
        first = max(self.size - (latest or self.size), 0)
        order = first + np.argsort(self.streams[first : self.size], kind="stable")
        streams, previous_actions = self.streams[order], self.previous_actions[order]
        previous_actions[:1] = previous_actions[1:][streams[1:] != streams[:-1]] = START
        return Steps(self.observations.take(order, axis=0), previous_actions, streams)

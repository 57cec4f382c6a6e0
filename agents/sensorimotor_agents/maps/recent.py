"""A bounded record of the latest steps."""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.streams import START
from sensorimotor_gym.arrays import Array

MOST_KEPT_VALUES = 2**22
"""The most sensor values that a map keeps for review."""


class Steps(NamedTuple):
    """Kept steps, one stream after another, with the key of each step's stream."""

    observations: Array
    arrivals: Array
    streams: Array

    def apart(self, key: int) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        """Returns the observations and arrivals of all other streams, and then of this one."""
        own = self.streams == key
        others = self.observations[~own], self.arrivals[~own]
        return others, (self.observations[own], self.arrivals[own])


class Recent:
    """Steps of any number of interleaved streams, kept so that they can be learned again.

    Attributes:
        observations: One row a step; the first `size` are in use.
        arrivals: The action before each observation, or START.
        streams: The key of the context that each step came through.
    """

    def __init__(self, sensors: int) -> None:
        self.observations = np.zeros((0, sensors))
        self.arrivals = np.zeros(0, np.int64)
        self.streams = np.zeros(0, np.int64)
        self.size = 0

    def extend(self, observations: Array, arrivals: Array, stream: int) -> None:
        """Appends steps of one stream."""
        end = self.size + len(arrivals)
        if end > len(self.arrivals):
            rows = 1 << end.bit_length()
            self.observations = np.resize(self.observations, (rows, self.observations.shape[1]))
            self.arrivals = np.resize(self.arrivals, rows)
            self.streams = np.resize(self.streams, rows)
        self.observations[self.size : end] = observations
        self.arrivals[self.size : end] = arrivals
        self.streams[self.size : end] = stream
        self.size = end

    def by_stream(self) -> Steps:
        """Returns the steps, with a start wherever another stream begins."""
        order = np.argsort(self.streams[: self.size], kind="stable")
        streams, arrivals = self.streams[order], self.arrivals[order]
        arrivals[np.diff(streams, prepend=-1) != 0] = START
        return Steps(self.observations[order], arrivals, streams)

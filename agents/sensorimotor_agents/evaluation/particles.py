"""Tracks a rover's pose with a bootstrap particle filter (Gordon, Salmond and Smith)."""

import math
from typing import Any

import numpy as np

from sensorimotor_agents.evaluation.readings import check_fits_in_memory, flat_readings
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rover.world import RoverWorld, Swarm

_N_PARTICLES = 512
_TOLERANCE = 2.0
"""No particle hits a clean reading exactly. So it counts as noisy, with a variance of this many
times the squared distance of the best particle."""
_BLUR = 0.05
"""Resampling also allows each value this deviation, so that luck does not end a likely place."""


class ParticleFilter:
    """Follows a rover's stream, knowing its maze and its settings.

    Attributes:
        poses: The particles after the last reading, all equally likely.
    """

    def __init__(self, world: RoverWorld) -> None:
        self._world, self._generator = world, np.random.default_rng(0)
        self._space: Any = world.rules.sensor.space((1, 1), 0.0)
        self._swarm = Swarm(world.episode, world.rules, _N_PARTICLES)
        self._starts = self._read_at(world.poses(starts_only=True))
        self._misreads = self._read_at(world.poses()) if world.rules.chances[-1] else None

    def follow(self, observations: Any, previous_actions: Any, starts: Any) -> Array:
        """Takes some steps of a stream, and returns the likeliest state after each."""
        readings = flat_readings(observations, self._space.shape, self._space.dtype)
        likeliest, swarm = [], self._swarm
        for reading, action, is_start in zip(readings, previous_actions, starts, strict=True):
            if is_start:
                poses, states, clean = self._starts
            else:
                swarm.place(self.poses, read=False)
                swarm.step(action)
                poses, states, clean = swarm.poses, swarm.states, swarm.readings
            sharp, blurred = self._weigh(reading.astype(np.float32), clean)
            likeliest.append(np.bincount(states, sharp).argmax())
            # Systematic resampling keeps each of several likely places.
            marks = (np.arange(swarm.count) + self._generator.random()) / swarm.count
            total = blurred.cumsum()
            self.poses: Array = poses[np.searchsorted(total, marks * total[-1])]
        return np.array(likeliest)

    def _read_at(self, poses: Array) -> tuple[Array, Array, Array]:
        check_fits_in_memory(4 * len(poses) * math.prod(self._space.shape))
        swarm = Swarm(self._world.episode, self._world.rules, len(poses))
        swarm.place(poses)
        return poses, swarm.states, swarm.readings

    def _weigh(self, reading: Array, clean: Array) -> Array:
        noise_probability, variance, _, misread = self._world.rules.chances
        unit = 255**2 if self._space.dtype == np.uint8 else 1
        variance *= unit
        own = _squared_distances(reading, clean)
        others = own if self._misreads is None else _squared_distances(reading, self._misreads[2])
        closest = min(own.min(), others.min())
        width = max(_TOLERANCE * closest, 1e-12)
        if noise_probability * variance:
            width = variance if noise_probability == 1 else min(variance, width)
        widths = np.array([[width], [max(width, _BLUR**2 * unit)]])
        own, others = (np.exp((closest - each) / (2 * widths)) for each in (own, others))
        weights: Array = (1 - misread) * own + misread * others.mean(axis=1, keepdims=True)
        return weights


def _squared_distances(reading: Array, clean: Array) -> Array:
    gaps = clean - reading
    distances: Array = np.einsum("ij,ij->i", gaps, gaps).astype(float)
    return distances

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
"""For the weights that are carried on, each value has at least this deviation."""
_OUTLIER = 3.0
"""There, a value counts as at most so many deviations off, since a ray may just miss a corner."""
_TEMPER = 1 / 3
"""Particles are drawn by this power of their weight, and keep the rest of it. So an unlikely place
keeps some, and is found again if the reading that ruled it out was a misread."""


class ParticleFilter:
    """Follows a rover's stream, knowing its maze and its settings.

    Attributes:
        poses: The particles after the last reading.
        weights: Their probabilities.
    """

    poses: Array
    weights: Array

    def __init__(self, world: RoverWorld) -> None:
        self._world, self._generator = world, np.random.default_rng(0)
        self._space: Any = world.rules.sensor.space((1, 1), 0.0)
        self._chances = world.rules.chances
        self._unit = 255 if self._space.dtype == np.uint8 else 1
        self._swarm = Swarm(world.episode, world.rules, _N_PARTICLES)
        self._starts = self._read_at(world.poses(starts_only=True))
        is_misread = self._chances.misread_probability
        self._misreads = self._read_at(world.poses())[2] if is_misread else self._starts[2][:0]

    def follow(self, observations: Any, previous_actions: Any, starts: Any) -> Array:
        """Takes some steps of a stream, and returns the likeliest state after each."""
        readings = flat_readings(observations, self._space.shape, self._space.dtype)
        likeliest, swarm = [], self._swarm
        for reading, action, is_start in zip(readings, previous_actions, starts, strict=True):
            if is_start:
                poses, states, clean = self._starts
                self.weights = np.ones(len(poses))
            else:
                swarm.place(self.poses, read=False)
                swarm.step(action)
                poses, states, clean = swarm.poses, swarm.states, swarm.readings
            sharp, blurred = self._likelihoods(reading.astype(np.float32), clean)
            likeliest.append(np.bincount(states, self.weights * sharp).argmax())
            self._resample(poses, self.weights * blurred)
        return np.array(likeliest)

    def _read_at(self, poses: Array) -> tuple[Array, Array, Array]:
        check_fits_in_memory(4 * len(poses) * math.prod(self._space.shape))
        swarm = Swarm(self._world.episode, self._world.rules, len(poses))
        swarm.place(poses)
        return poses, swarm.states, swarm.readings

    def _likelihoods(self, reading: Array, clean: Array) -> list[Array]:
        """Returns those of each particle: sharp ones to name the state, and blurred ones."""
        noise_probability, variance, _, misread = self._chances
        variance *= self._unit**2
        squares = np.square(np.concatenate([clean, self._misreads]) - reading)
        distances = squares.sum(axis=1, dtype=float)
        sharp = max(_TOLERANCE * distances.min(), 1e-12)
        if noise_probability * variance:
            sharp = variance if noise_probability == 1 else min(variance, sharp)
        blurred = max(sharp, (_BLUR * self._unit) ** 2)
        capped = np.minimum(squares, _OUTLIER**2 * blurred).sum(axis=1, dtype=float)
        likelihoods = []
        for each, width in [(distances, sharp), (capped, blurred)]:
            own, others = np.split(np.exp((each.min() - each) / (2 * width)), [len(clean)])
            likelihoods.append((1 - misread) * own + misread * others.sum() / max(len(others), 1))
        return likelihoods

    def _resample(self, poses: Array, weights: Array) -> None:
        """Draws the next particles systematically, which keeps each of several likely places."""
        marks = (np.arange(_N_PARTICLES) + self._generator.random()) / _N_PARTICLES
        total = (weights**_TEMPER).cumsum()
        drawn = np.searchsorted(total, marks * total[-1])
        kept = weights[drawn] ** (1 - _TEMPER)
        self.poses, self.weights = poses[drawn], kept / kept.sum()

"""Planners that are given the world, and see the same readings as any agent.

They are optimal where the readings give the state. Elsewhere they are near it, and the best
possible return lies between theirs and `optimal_return`.
"""

from typing import Any

import numpy as np

from sensorimotor_agents.evaluation.bayes import BayesFilter
from sensorimotor_agents.evaluation.limits import action_values
from sensorimotor_agents.evaluation.particles import ParticleFilter
from sensorimotor_agents.evaluation.readings import looks_of
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.maze.motion import unit_vectors
from sensorimotor_gym.maze.sensors import Position
from sensorimotor_gym.rover.driving import SPEEDS
from sensorimotor_gym.rover.world import RoverWorld, Swarm
from sensorimotor_gym.world import World

_LEVELS, _NEGLIGIBLE = 4, 1e-12
_PLACES, _ANGLES, _SAMPLES = 8, 36, 8
"""A rover's lattice: places across a cell, directions, and sampled outcomes of each action."""


class TablePlanner:
    """Plans over beliefs by real-time dynamic programming (RTDP-Bel; Bonet and Geffner).

    A belief starts at the value that it would have were the state known from then on (QMDP), and
    each visit backs it up by one step. So the planner learns where that hope is false, and that a
    detour to find out where it is can pay. It needs a step cost, and improves over episodes.
    """

    def __init__(self, world: World, steps: int) -> None:
        self._world, self._filter, self._looks = world, BayesFilter(world), looks_of(world)
        self._shares = np.bincount(self._looks) / world.n_states
        self._hopes = action_values(world, steps)
        self._values: dict[bytes, float] = {}
        self._action = 0

    def act(self, observation: Any, is_start: bool) -> int:
        """Returns the action to take after a reading."""
        self._filter.follow([observation], [self._action], [is_start])
        world, belief = self._world, self._filter.belief * ~self._world.terminal
        belief /= belief.sum()
        arrivals = [np.bincount(to, belief, world.n_states) for to in world.next_states.T]
        slip, mix = world.slip_probability, np.full((world.n_actions,) * 2, 1 / world.n_actions)
        mix = (1 - slip) * np.eye(world.n_actions) + slip * mix
        futures = [self._value_before_reading(each) for each in mix @ arrivals * ~world.terminal]
        values = mix @ (belief @ world.rewards) + futures
        self._action = int(values.argmax())
        self._values[_keys_of(belief[None])[0]] = values.max() - (belief @ self._hopes).max()
        return self._action

    def _value_before_reading(self, weights: Array) -> float:
        """Returns the value of a weighted belief. The next reading is taken to have no noise."""
        misread = self._world.misread_probability
        looks = np.flatnonzero(np.bincount(self._looks, weights) + misread > _NEGLIGIBLE)
        is_true = self._looks == looks[:, None]
        after = weights * ((1 - misread) * is_true + misread * self._shares[looks, None])
        chances = after.sum(axis=1)
        keys = _keys_of(after / np.maximum(chances, _NEGLIGIBLE)[:, None])
        shortfalls = [self._values.get(key, 0.0) for key in keys]
        return float((after @ self._hopes).max(axis=1).sum() + chances @ shortfalls)


def _keys_of(beliefs: Array) -> list[bytes]:
    """Returns for each belief a key, which nearly equal ones share."""
    levels = np.rint(
        _LEVELS * beliefs / np.maximum(beliefs.max(axis=1, keepdims=True), _NEGLIGIBLE)
    )
    return [(np.flatnonzero(row) * (_LEVELS + 1) + row[row > 0]).tobytes() for row in levels]


class RoverPlanner:
    """Plans a rover's three discrete actions on a lattice of poses, averaged over its particles."""

    def __init__(self, world: RoverWorld, steps: int) -> None:
        self._filter = ParticleFilter(world)
        self._action: Any = 0
        self._numbers = world.episode.course.maze.numbers
        self._is_continuous = world.rules.motion.is_continuous
        self._shape = len(world.positions), _PLACES, _PLACES, _ANGLES
        outcomes = self._sample_outcomes(world)
        is_over = world.terminal[::4].repeat(_PLACES**2 * _ANGLES)
        to_go = np.zeros(len(is_over), np.float32)
        for _ in range(steps):
            self._steps_to_go = 1 + to_go[outcomes].mean(axis=1)
            to_go, before = np.where(is_over, 0, self._steps_to_go.min(axis=0)), to_go
            if np.abs(to_go - before).max() < 1e-3:
                break

    def act(self, observation: Any, is_start: bool) -> Any:
        """Returns the action to take after a reading."""
        self._filter.follow([observation], [self._action], [is_start])
        to_go = self._steps_to_go[:, self._nearest(self._filter.poses)] @ self._filter.weights
        best = int(to_go.argmin())
        self._action = SPEEDS[best].astype(np.float32) if self._is_continuous else best
        return self._action

    def _sample_outcomes(self, world: RoverWorld) -> Array:
        """Returns where each action leads from poses around each point of the lattice."""
        wheels = world.rules.motion._replace(is_continuous=False)
        cell, x, y, angle = np.indices(self._shape).reshape(4, -1)
        rules = world.rules._replace(motion=wheels, sensor=Position(True))
        swarm, generator = Swarm(world.episode, rules, len(cell)), np.random.default_rng(0)
        outcomes = np.empty((len(SPEEDS), _SAMPLES, len(cell)), np.int32)
        for sample in range(_SAMPLES):
            within = generator.uniform(0.01, 0.99, (len(cell), 3))
            places = world.positions[cell] + (np.column_stack([x, y]) + within[:, :2]) / _PLACES
            ahead = unit_vectors(100 * _ANGLES)[(100 * (angle + within[:, 2] - 0.5)).astype(int)]
            for action in range(len(SPEEDS)):
                swarm.place(np.column_stack([places - 0.5, ahead]), read=False)
                swarm.step(action)
                outcomes[action, sample] = self._nearest(swarm.poses)
        return outcomes

    def _nearest(self, poses: Array) -> Array:
        (x, y), (across, down) = np.divmod(((poses[:, :2].T + 0.5) * _PLACES).astype(int), _PLACES)
        angle = np.rint(np.arctan2(poses[:, 2], -poses[:, 3]) / (2 * np.pi) * _ANGLES).astype(int)
        nearest: Array = np.ravel_multi_index(
            (self._numbers[y, x], across, down, angle % _ANGLES), self._shape
        )
        return nearest


def planner_for(world: Any, steps: int) -> TablePlanner | RoverPlanner:
    """Returns a planner for `env.unwrapped.world`, and episodes of at most `steps`."""
    return (TablePlanner if isinstance(world, World) else RoverPlanner)(world, steps)

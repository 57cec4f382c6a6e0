"""Brings its own Gymnasium env: the three-zone experiment, with curiosity and without.

After Oudeyer, Kaplan and Hafner, "Intrinsic Motivation Systems for Autonomous Mental Development".
Their robot senses only its distance to the toy; this one senses where the toy is.
"""

import argparse
import math
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents import MemoryCBIM, random_walk


class ThreeZones(gym.Env):
    """A two-wheeled robot emits a tone. A toy moves at random, stays still, or jumps to it."""

    observation_space = gym.spaces.Box(-1, 1, (2,))  # The toy, in the robot's frame.
    action_space = gym.spaces.Box(-1, 1, (3,))  # Left wheel, right wheel, tone.

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple:
        """Puts the toy anywhere."""
        super().reset(seed=seed)
        self.toy = self.np_random.uniform(-1, 1, 2)
        return self.toy.astype(np.float32), {}

    def step(self, action: np.ndarray) -> tuple:
        """Drives the robot, and lets the toy answer the tone."""
        left, right, tone = action.tolist()
        if tone < -1 / 3:
            self.toy = self.np_random.uniform(-1, 1, 2)
        elif tone > 1 / 3:
            self.toy = np.zeros(2)
        else:
            x, y, turn = self.toy[0] - (left + right) / 4, self.toy[1], right - left
            cos, sin = math.cos(turn), math.sin(turn)
            self.toy = np.clip([cos * x + sin * y, cos * y - sin * x], -1, 1)
        return self.toy.astype(np.float32), 0.0, False, False, {}


def learning_curve(seed: int, steps: int, **settings: Any) -> np.ndarray:
    """Returns the frozen error in the middle zone after each hundred steps."""
    observations, actions, _ = random_walk(ThreeZones(), 1500, seed + 1000).stream
    middle = np.abs(actions[:-1, 2]) <= 1 / 3
    agent, curve = MemoryCBIM(ThreeZones(), seed=seed, **settings), []
    for _ in range(steps // 100):
        forecasts = agent.learn(100).forecast(observations, actions[:-1])
        curve.append(np.square(forecasts - observations[1:])[middle].sum(axis=1).mean())
    return np.array(curve)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=15_000)
    steps = parser.parse_args().steps
    curious, control = (
        np.mean(
            [learning_curve(seed, steps, random_action_rate=rate) for seed in range(10)], axis=0
        )
        for rate in (0.15, 1.0)
    )
    for due in (steps // 3, 2 * steps // 3, steps):
        error = control[due // 100 - 1]
        reached = np.flatnonzero(curious <= error)
        when = f"{100 * (reached[0] + 1):,}" if len(reached) else "more"
        print(f"error {error:.4f}: random actions take {due:,} steps, curiosity {when}")

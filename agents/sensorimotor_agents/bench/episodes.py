"""Lets an agent's `predict` play some episodes."""

import sys
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_gym.arrays import Array


def play(agent: Any, envs: Sequence[gym.Env[Any, Any]], seed: int, deterministic: bool) -> Array:
    """Plays an episode in each env, and returns rows of its return, its length and its success.

    Stable-Baselines3's algorithms play them side by side, which is many times faster. Any other
    agent plays one after another, since it may keep its memory in itself.
    """
    algorithms = sys.modules.get("stable_baselines3.common.base_class")
    if algorithms is not None and isinstance(agent, algorithms.BaseAlgorithm):
        return _side_by_side(agent, envs, seed, deterministic)
    return np.array([_alone(agent, env, seed + n, deterministic) for n, env in enumerate(envs)])


def _alone(agent: Any, env: gym.Env[Any, Any], seed: int, deterministic: bool) -> tuple[float, ...]:
    observation, state, total, length = env.reset(seed=seed)[0], None, 0.0, 0
    while True:
        answer = agent.predict(
            observation,
            state=state,
            episode_start=np.array([length == 0]),
            deterministic=deterministic,
        )
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise TypeError(f"predict must return (action, state), got {answer!r:.80}")
        action, state = answer
        observation, reward, terminated, truncated, info = env.step(action)
        total, length = total + float(reward), length + 1
        if terminated or truncated:
            return total, length, info["is_success"]


def _side_by_side(
    agent: Any, envs: Sequence[gym.Env[Any, Any]], seed: int, deterministic: bool
) -> Array:
    results, state = np.zeros((len(envs), 3)), None
    playing = {n: env.reset(seed=seed + n)[0] for n, env in enumerate(envs)}
    while playing:
        numbers, space = list(playing), envs[0].observation_space
        batch: Any = gym.vector.utils.create_empty_array(space, len(numbers))
        batch = gym.vector.utils.concatenate(space, list(playing.values()), batch)
        actions, state = agent.predict(batch, state, results[numbers, 1] == 0, deterministic)
        for n, action in zip(numbers, actions, strict=True):
            playing[n], reward, terminated, truncated, info = envs[n].step(action)
            results[n] += float(reward), 1, info["is_success"]
            if terminated or truncated:
                del playing[n]
        if state is not None:  # A recurrent policy's, whose second axis is the episode.
            state = tuple(part[:, [n in playing for n in numbers]] for part in state)
    return results

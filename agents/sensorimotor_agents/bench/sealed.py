"""The env that an agent learns in during the benchmark."""

from collections.abc import Callable
from typing import Any, NoReturn

import gymnasium as gym


class BudgetSpent(BaseException):
    """Ends a `learn` that goes on past its steps. An agent's own `except Exception` misses it."""


class SealedEnv(gym.Env[Any, Any]):
    """Gives an env's observations and rewards, and nothing else. Its infos are empty.

    Args:
        env: The env.
        seed: Seeds the first episode, unless the agent gives its own.
        before_step: Is called with the number of steps taken so far.
    """

    def __init__(
        self, env: gym.Env[Any, Any], seed: int, before_step: Callable[[int], None]
    ) -> None:
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.action_space.seed(seed)
        steps, first_seed = 0, [seed]

        # Only these two functions hold the env, so no attribute leads to it.
        def reset(seed: int | None) -> Any:
            usual = first_seed.pop() if first_seed else None
            return env.reset(seed=usual if seed is None else seed)[0]

        def step(action: Any) -> Any:
            nonlocal steps
            before_step(steps)
            outcome = env.step(action)
            steps += 1
            return *outcome[:4], {}

        self._reset, self._step = reset, step
        if (rule := getattr(env.unwrapped, "compute_reward", None)) is not None:
            self.compute_reward = lambda *goals_and_info: rule(*goals_and_info)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Starts an episode."""
        if options:
            raise ValueError(f"a benchmark's env takes no reset options, got {list(options)}")
        super().reset(seed=seed)
        return self._reset(seed), {}

    def step(self, action: Any) -> Any:
        """Takes one of the budget's steps."""
        return self._step(action)

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise TypeError("a benchmark's env cannot be copied, since its steps are counted")

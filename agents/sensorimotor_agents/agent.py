"""The interface that every agent has, which is Stable-Baselines3's."""

from typing import Any, Self

import gymnasium as gym
import numpy as np

from sensorimotor_agents.spaces import Motors, Sensors
from sensorimotor_gym.checks import check_integer

_STEPS_BETWEEN_REPORTS = 500


class Agent:
    """Learns by acting in one env, of which it sees the observations and rewards alone.

    Attributes:
        env: The env that `learn` acts in.
        num_timesteps: The number of steps that `learn` has taken.
    """

    def __init__(self, env: gym.Env[Any, Any], motors: Motors, seed: int | None) -> None:
        self.env: gym.Env[Any, Any] = env
        self.sensors, self.motors = Sensors(env.observation_space), motors
        self.seed = None if seed is None else check_integer("seed", seed)
        self.num_timesteps = 0
        self._generator = np.random.default_rng(self.seed)
        self._prediction_generator = np.random.default_rng(self._generator.integers(2**63))
        self._action: Any = None

    def learn(self, total_timesteps: int, progress_bar: bool = False) -> Self:
        """Takes that many steps in the env, going on from where the last call stopped.

        After an interruption the agent is whole, and the next call begins a new episode.
        """
        total = check_integer("total_timesteps", total_timesteps)
        starts: Any = range(0, total, _STEPS_BETWEEN_REPORTS)
        if progress_bar:
            from rich.progress import track

            starts = track(starts, description=type(self).__name__)
        for start in starts:
            self._run(min(_STEPS_BETWEEN_REPORTS, total - start))
        return self

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        """Chooses an action, and learns nothing.

        Args:
            observation: One observation, or a vector env's batch of them.
            state: What the last call returned, which is used up; None at first.
            episode_start: Whether the observation begins an episode; for a batch, one flag each.
            deterministic: Whether to leave out random actions.

        Returns:
            The action or batch of actions, and the state for the next call.
        """
        batch = self.sensors.unbatch(observation)
        rows = self.sensors.read_all([observation] if batch is None else batch)
        if state is not None and len(state) != len(rows):
            raise ValueError(f"the state is of {len(state)} envs, but got {len(rows)} observations")
        fresh = state is None or (episode_start is not None and episode_start)
        starts = np.broadcast_to(np.asarray(fresh, bool), len(rows)).tolist()
        state = state or tuple(self._new_stream() for _ in rows)
        steps = zip(state, rows, starts, strict=True)
        actions = [self._decide(*step, deterministic) for step in steps]
        return actions[0] if batch is None else np.array(actions), state

    def check_spaces(self, observation_space: Any, action_space: Any) -> None:
        """Refuses an env whose observations or actions are not of the agent's kind."""
        if (
            Sensors(observation_space).size != self.sensors.size
            or action_space != self.motors.space
        ):
            raise ValueError(
                f"the agent is for observations in {self.sensors.space} and actions in "
                f"{self.motors.space}, but the env has {observation_space} and {action_space}"
            )

    def _run(self, steps: int) -> None:
        step, advance = self.env.step, self._advance
        # Left as None if this is interrupted, when the env may be a step ahead of the agent.
        action, self._action = self._action, None
        for _ in range(steps):
            if action is None:
                action = self._begin(self.env.reset(seed=int(self._generator.integers(2**31)))[0])
            observation, reward, terminated, truncated, _ = step(action)
            action = advance(observation, reward, terminated)
            self.num_timesteps += 1
            if terminated or truncated:
                action = None
        self._action = action

    def _begin(self, observation: Any) -> Any:
        """Starts an episode of learning, and returns the first action."""
        raise NotImplementedError

    def _advance(self, observation: Any, reward: Any, terminated: bool) -> Any:
        """Learns from the outcome of the last action, and returns the next."""
        raise NotImplementedError

    def _new_stream(self) -> Any:
        """Returns the state of one env for `predict`."""
        raise NotImplementedError

    def _decide(self, stream: Any, reading: Any, start: bool, deterministic: bool) -> Any:
        """Moves a stream of `predict` on by one flat observation, and returns an action."""
        raise NotImplementedError


def check_env(env: Any) -> gym.Env[Any, Any]:
    """Returns `env` if it is a single Gymnasium env."""
    if not isinstance(env, gym.Env):
        raise TypeError(
            f"env must be one Gymnasium env, from gym.make, got {env!r:.80}; for a vector env, "
            "wrap each copy, or use VecMapWrapper or VecCuriosityWrapper"
        )
    return env

"""The interface that every agent has, which is Stable-Baselines3's."""

import os
from collections.abc import Callable
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.callbacks import as_callback
from sensorimotor_agents.core.episode import Episode
from sensorimotor_agents.core.interrupts import postponed_interrupt
from sensorimotor_agents.core.motors import Motors, action_space_of
from sensorimotor_agents.core.progress import progress
from sensorimotor_agents.core.sensors import Sensors
from sensorimotor_agents.core.streams import MAX_ACTIONS
from sensorimotor_gym.arrays import SharedArrayOwner
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.settings import guard_settings
lazy from sensorimotor_agents.saving.learners import load_agent, save

_STEPS_BETWEEN_REPORTS = 500


@guard_settings(
    None,
    env="save it, and call {kind}.load(path, env) with the other env",
    sensors="they follow from the env",
    motors="make a new one with motor_bins=...",
    seed="make a new one with seed=...",
)
class Agent(SharedArrayOwner):
    """Learns by acting in one env, of which it sees the observations and rewards alone.

    Attributes:
        env: The env that `learn` acts in.
        num_timesteps: The number of steps that `learn` has taken.
    """

    _BORROWED: ClassVar[tuple[str, ...]] = ("env", "_episode")
    _SETTINGS: ClassVar[tuple[str, ...]]
    """The keyword arguments that make an agent anew."""
    _DEFAULT_BINS: ClassVar[int] = 0
    _STEPS_A_SEED: ClassVar[int] = 0
    """Seeding an env may cost more than a short episode, so episodes may share a seed this long."""

    def __init__(self, env: gym.Env[Any, Any], motor_bins: Any, seed: int | None) -> None:
        self.env: gym.Env[Any, Any] = check_env(env)
        self.motors = Motors(action_space_of(env), motor_bins, self._DEFAULT_BINS)
        self.motor_bins = self.motors.bins
        self.sensors = Sensors(env.observation_space)
        self._read = self.sensors.read
        self.seed = None if seed is None else check_integer("seed", seed)
        self.num_timesteps = 0
        self._generator = np.random.default_rng(self.seed)
        self._prediction_generator = np.random.default_rng(self._generator.integers(2**63))
        self._episode = Episode()
        is_listed = 0 < self.motors.count <= MAX_ACTIONS
        self._actions: Any = self.motors.all_actions() if is_listed else None

    def learn(
        self,
        total_timesteps: float,
        callback: Callable[..., Any] | None = None,
        progress_bar: bool = False,
    ) -> Self:
        """Takes that many steps in the env, going on from where the last call stopped.

        If anyone else has reset or stepped the env since, it starts a new episode. Ctrl-C takes
        effect at the end of a step, so the agent stays whole and can go on.

        Args:
            total_timesteps: The number of steps.
            callback: A function to call after each step, with `locals` and `globals` as in
                Stable-Baselines3, or with the agent alone. If it returns False, learning stops.
            progress_bar: Whether to show one.
        """
        is_whole = isinstance(total_timesteps, float) and total_timesteps.is_integer()  # As in 1e5.
        left = check_integer(
            "total_timesteps", int(total_timesteps) if is_whole else total_timesteps
        )
        goes_on = None if callback is None else as_callback(callback, self, left)
        stride = _STEPS_BETWEEN_REPORTS if goes_on is None else 1
        with progress(type(self).__name__, left, progress_bar) as report:
            while left:  # A program's own handler of Ctrl-C may let it go on.
                with postponed_interrupt(once=True) as interrupts:
                    while left and not interrupts:
                        with self._lock:
                            taken = self._run(min(stride, left), interrupts)
                        report(taken)
                        left = left - taken if goes_on is None or goes_on() else 0
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the agent to one file. The env is not saved."""
        save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], env: gym.Env[Any, Any]) -> Self:
        """Returns a saved agent, in an env of the same kind.

        The next `learn` first replays the unfinished episode in `env`, from its seed. So the agent
        goes on exactly as the original would have, if the env is the same and obeys its seed.
        """
        agent: Self = load_agent(cls, path, check_env(env))
        return agent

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
        rows: Any = [observation] if batch is None else batch
        if batch is not None or not self.sensors.is_flat:  # Else the learner's own check will do.
            rows = self.sensors.read_all(rows)
        if state is not None and len(state) != len(rows):
            raise ValueError(f"the state is of {len(state)} envs, but got {len(rows)} observations")
        fresh = state is None or (episode_start is not None and episode_start)
        starts = [fresh] * len(rows) if type(fresh) is bool else np.full(len(rows), fresh, bool)
        with self._lock:
            state = state or tuple(self._new_stream() for _ in rows)
            steps = zip(state, rows, starts, strict=True)
            actions = [self._decide(*step, bool(deterministic)) for step in steps]
        return actions[0] if batch is None else np.array(actions, self.motors.space.dtype), state

    def check_spaces(self, observation_space: Any, action_space: Any) -> None:
        """Refuses an env whose observations or actions are not of the agent's kind."""
        sensors = Sensors(observation_space)
        if sensors.size != self.sensors.size or action_space != self.motors.space:
            raise ValueError(
                f"the agent is for observations in {self.sensors.space} and actions in "
                f"{self.motors.space}, but the env has {observation_space} and {action_space}"
            )

    def _run(self, steps: int, interrupts: list[Any]) -> int:
        """Takes that many steps, or fewer after Ctrl-C, and returns how many."""
        episode, first = self._episode, self.num_timesteps
        action = episode.resume(self.env, self.sensors)
        step, advance = self.env.step, self._advance
        is_array = not isinstance(self.motors.space, gym.spaces.Discrete)
        for _ in range(steps):
            if action is None:
                episode = self._episode = Episode(int(self._generator.integers(2**31)))
                action = self._begin(self.env.reset(seed=episode.seed)[0])
            if episode.taken is not None:  # The env may change an array in place.
                episode.taken.append(action.copy() if is_array else action)
            observation, reward, terminated, truncated, _ = step(action)
            action = advance(observation, reward, terminated, truncated)
            self.num_timesteps += 1
            if terminated or truncated:
                action = None
                if episode.taken is not None and len(episode.taken) < self._STEPS_A_SEED:
                    observation = self.env.reset()[0]
                    action = self._begin(observation)
            if interrupts:
                break
        episode.pause(self.env, action, self._read(observation))
        return self.num_timesteps - first

    def _begin(self, observation: Any) -> Any:
        """Starts an episode of learning, and returns the first action."""
        raise NotImplementedError

    def _advance(self, observation: Any, reward: Any, terminated: bool, truncated: bool) -> Any:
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
            f"env must be one Gymnasium env, from gym.make, got {env!r:.80}; for Gymnasium's "
            "vector envs, wrap each copy; for Stable-Baselines3's, use VecMapWrapper or "
            "VecCuriosityWrapper"
        )
    return env

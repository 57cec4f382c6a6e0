"""The interface that every agent has, which is Stable-Baselines3's."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any, Self

import gymnasium as gym
import numpy as np

from sensorimotor_agents import saving
from sensorimotor_agents.maps.stream import MAX_ACTIONS
from sensorimotor_agents.spaces import Motors, Sensors
from sensorimotor_gym.checks import check_integer

LONGEST_RESUMED_EPISODE = 200_000
_STEPS_BETWEEN_REPORTS = 500
_OF_THE_ENV = ("env", "_actions", "_screen", "_latest")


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
        self._taken: list[Any] | None = None
        self._episode_seed, self._last_reading, self._loaded = 0, np.zeros(0), False

    def learn(self, total_timesteps: int, progress_bar: bool = False) -> Self:
        """Takes that many steps in the env, going on from where the last call stopped.

        Ctrl-C takes effect at the end of a step, so the agent stays whole and can go on.
        """
        total = check_integer("total_timesteps", total_timesteps)
        starts: Any = range(0, total, _STEPS_BETWEEN_REPORTS)
        if progress_bar:
            from rich.progress import track

            starts = track(starts, description=type(self).__name__)
        if self._loaded:
            self._resume()
        with _postponed_interrupt() as interrupts:
            for start in starts:
                self._run(min(_STEPS_BETWEEN_REPORTS, total - start), interrupts)
                if interrupts:
                    break
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the agent to one file. The env is not saved."""
        state = {k: v for k, v in self.__getstate__().items() if k not in _OF_THE_ENV}
        shapes = {"sensors": self.sensors.size, "motors": self.motors.levels}
        actions = {"_action": _frozen(self._action), "_taken": _frozen(self._taken)}
        saving.save(path, type(self), state | shapes | actions)

    @classmethod
    def load(cls, path: str | os.PathLike[str], env: gym.Env[Any, Any]) -> Self:
        """Returns a saved agent, in an env of the same kind.

        The next `learn` first replays the unfinished episode in `env`, from its seed. So the agent
        goes on exactly as the original would have, if the env is the same and obeys its seed.
        """
        state, space = saving.load(path, cls), check_env(env).action_space
        levels, sensors = state["motors"], Sensors(env.observation_space)
        binned = (
            isinstance(space, gym.spaces.Box) and levels.all() and levels.size == space.low.size
        )
        motors = Motors(space, levels.tolist() if binned else None)
        if sensors.size != state["sensors"] or not np.array_equal(motors.levels, levels):
            raise ValueError(
                f"{path} is for {state['sensors']} sensors and motors of {levels.tolist()} levels, "
                f"but the env has {env.observation_space} and {space}"
            )
        agent: Self = saving.restore(
            cls, state | {"env": env, "sensors": sensors, "motors": motors}
        )
        agent._taken = None if state["_taken"] is None else list(state["_taken"])
        agent._action = None if state["_action"] is None else state["_action"][()]
        agent._loaded = True
        agent._attach()
        return agent

    def __getstate__(self) -> dict[str, Any]:
        return dict(self.__dict__)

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

    def _run(self, steps: int, interrupts: list[int]) -> None:
        step, advance, taken = self.env.step, self._advance, self._taken or []
        # Left as None if the env raises, when it may be a step ahead of the agent.
        action, self._action = self._action, None
        for _ in range(steps):
            if action is None:
                self._episode_seed, taken = int(self._generator.integers(2**31)), []
                self._taken = taken
                action = self._begin(self.env.reset(seed=self._episode_seed)[0])
            observation, reward, terminated, truncated, _ = step(action)
            taken.append(action)
            action = advance(observation, reward, terminated)
            self.num_timesteps += 1
            if terminated or truncated:
                action = None
            if interrupts:
                break
        self._action, self._last_reading = action, np.array(self.sensors.read(observation))
        if len(taken) > LONGEST_RESUMED_EPISODE:
            self._taken = None

    def _resume(self) -> None:
        """Brings the env to where the saved agent left its own, or else ends that episode."""
        action, self._action, self._loaded = self._action, None, False
        if action is not None and self._taken:
            self.env.reset(seed=self._episode_seed)
            for past in self._taken:
                observation, _, terminated, truncated, _ = self.env.step(past)
                if terminated or truncated:
                    return
            if np.array_equal(self.sensors.read(observation), self._last_reading):
                self._action = action

    def _attach(self) -> None:
        """Sets up what belongs to the env, and so is not saved."""
        enumerable = 0 < self.motors.count <= MAX_ACTIONS
        self._actions: Any = self.motors.all_actions() if enumerable else None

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


def _frozen(actions: Any) -> Any:
    return None if actions is None else np.array(actions)


@contextlib.contextmanager
def _postponed_interrupt() -> Iterator[list[int]]:
    """Notes a first Ctrl-C in the yielded list, and raises it on leaving. A second acts at once."""
    interrupts: list[int] = []
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupts
        return

    def note(number: int, _: Any) -> None:
        interrupts.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if interrupts:
        raise KeyboardInterrupt

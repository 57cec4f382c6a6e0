"""The interface that every agent has, which is Stable-Baselines3's."""

import os
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np

from sensorimotor_agents import saving
from sensorimotor_agents.episode import LONGEST_RESUMED_EPISODE, Episode
from sensorimotor_agents.interrupts import postponed_interrupt
from sensorimotor_agents.motors import Motors
from sensorimotor_agents.sensors import Sensors
from sensorimotor_agents.streams import MAX_ACTIONS
from sensorimotor_gym.checks import check_integer

_STEPS_BETWEEN_REPORTS = 500


class Agent:
    """Learns by acting in one env, of which it sees the observations and rewards alone.

    Attributes:
        env: The env that `learn` acts in.
        num_timesteps: The number of steps that `learn` has taken.
    """

    _UNSAVED: ClassVar[tuple[str, ...]] = ("env", "_actions")
    """What belongs to the env or the process. `_attach` sets it up again."""

    def __init__(self, env: gym.Env[Any, Any], motors: Motors, seed: int | None) -> None:
        self.env: gym.Env[Any, Any] = env
        self.sensors = Sensors(env.observation_space)
        self.motors = motors
        self.seed = None if seed is None else check_integer("seed", seed)
        self.num_timesteps = 0
        self._generator = np.random.default_rng(self.seed)
        self._prediction_generator = np.random.default_rng(self._generator.integers(2**63))
        self._episode = Episode(0, None)
        self._loaded = False

    def learn(self, total_timesteps: float, progress_bar: bool = False) -> Self:
        """Takes that many steps in the env, going on from where the last call stopped.

        Ctrl-C takes effect at the end of a step, so the agent stays whole and can go on.
        """
        is_whole = isinstance(total_timesteps, float) and total_timesteps.is_integer()  # As in 1e5.
        total = int(total_timesteps) if is_whole else total_timesteps
        total = check_integer("total_timesteps", total)
        starts: Any = range(0, total, _STEPS_BETWEEN_REPORTS)
        if progress_bar:
            from rich.progress import track

            starts = track(starts, description=type(self).__name__)
        if self._loaded and not self._episode.replay(self.env, self.sensors):
            self._episode.action = None
        self._loaded = False
        with postponed_interrupt() as interrupts:
            for start in starts:
                self._run(min(_STEPS_BETWEEN_REPORTS, total - start), interrupts)
                if interrupts:
                    break
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the agent to one file. The env is not saved."""
        state = {k: v for k, v in vars(self).items() if k not in self._UNSAVED}
        shapes = {"sensors": self.sensors.size, "motors": self.motors.levels}
        saving.save(path, type(self), state | shapes)

    @classmethod
    def load(cls, path: str | os.PathLike[str], env: gym.Env[Any, Any]) -> Self:
        """Returns a saved agent, in an env of the same kind.

        The next `learn` first replays the unfinished episode in `env`, from its seed. So the agent
        goes on exactly as the original would have, if the env is the same and obeys its seed.
        """
        state = saving.load(path, cls)
        space = check_env(env).action_space
        levels = state["motors"]
        sensors = Sensors(env.observation_space)
        fits_box = isinstance(space, gym.spaces.Box) and levels.size == space.low.size
        motors = Motors(space, levels.tolist() if fits_box and levels.all() else None)
        if sensors.size != state["sensors"] or not np.array_equal(motors.levels, levels):
            raise ValueError(
                f"{path} is for {state['sensors']} sensors and motors of {levels.tolist()} levels, "
                f"but the env has {env.observation_space} and {space}"
            )
        state |= {"env": env, "sensors": sensors, "motors": motors, "_loaded": True}
        agent: Self = saving.restore(cls, state)
        agent._attach()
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
        state = state or tuple(self._new_stream() for _ in rows)
        steps = zip(state, rows, starts, strict=True)
        actions = [self._decide(*step, deterministic) for step in steps]
        return actions[0] if batch is None else np.array(actions), state

    def check_spaces(self, observation_space: Any, action_space: Any) -> None:
        """Refuses an env whose observations or actions are not of the agent's kind."""
        sensors = Sensors(observation_space)
        if sensors.size != self.sensors.size or action_space != self.motors.space:
            raise ValueError(
                f"the agent is for observations in {self.sensors.space} and actions in "
                f"{self.motors.space}, but the env has {observation_space} and {action_space}"
            )

    def _run(self, steps: int, interrupts: list[int]) -> None:
        step, advance, episode = self.env.step, self._advance, self._episode
        # Left as None if the env raises, when it may be a step ahead of the agent.
        action = episode.action
        episode.action = None
        for _ in range(steps):
            if action is None:
                episode = self._episode = Episode(int(self._generator.integers(2**31)), None)
                action = self._begin(self.env.reset(seed=episode.seed)[0])
            observation, reward, terminated, truncated, _ = step(action)
            if episode.taken is not None:
                episode.taken.append(action)
            action = advance(observation, reward, terminated)
            self.num_timesteps += 1
            if terminated or truncated:
                action = None
            if interrupts:
                break
        episode.action = action
        episode.reading = np.array(self.sensors.read(observation))
        if len(episode.taken or ()) > LONGEST_RESUMED_EPISODE:
            episode.taken = None

    def _attach(self) -> None:
        """Sets up what is not saved."""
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
            f"env must be one Gymnasium env, from gym.make, got {env!r:.80}; for Gymnasium's "
            "vector envs, wrap each copy; for Stable-Baselines3's, use VecMapWrapper or "
            "VecCuriosityWrapper"
        )
    return env

"""Wrappers for Stable-Baselines3's vector envs, in which all workers share one learner."""

import copy
import functools
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, Self

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.extras import needs_extra
from sensorimotor_agents.core.motors import action_space_of
from sensorimotor_agents.core.sensors import Sensors
from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.wrappers.base import Learning
from sensorimotor_agents.wrappers.bonus import Bonus, CountBonus
from sensorimotor_agents.wrappers.followers import CuriosityFollower, Follower, MapFollower
from sensorimotor_gym.settings import guard_settings
lazy from sensorimotor_agents.drawing.maps import floor_plan

with needs_extra("sb3"):
    from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, unwrap_vec_normalize


class VecLearningWrapper(Learning, VecEnvWrapper):
    """Feeds every worker's steps to one learner, in this process."""

    def __init__(
        self, venv: VecEnv, new_follower: Callable[..., Follower], bonus: Bonus, **settings: Any
    ) -> None:
        if not isinstance(venv, VecEnv):
            raise TypeError(f"venv must be a VecEnv, as from make_vec_env, got {venv!r:.80}")
        if unwrap_vec_normalize(venv) is not None:
            name = type(self).__name__
            raise ValueError(
                f"{name} cannot go outside VecNormalize, since replay buffers would be filled "
                f"from inside it; write VecNormalize({name}(envs, ...))"
            )
        spaces = venv.observation_space, _action_space_of(venv)
        self._followers = [
            new_follower(*spaces, bonus=bonus, **settings) for _ in range(venv.num_envs)
        ]
        self._sensors = Sensors(venv.observation_space)
        self._bonus, self._settings = bonus, settings
        self._linked = False  # Whether the learner has seen the workers' latest observations.
        self.frozen = False
        super().__init__(venv, getattr(self._followers[0], "space", venv.observation_space))
        for name, value in (settings | {"scale": bonus.scale}).items():
            setattr(self, name, value)

    def frozen_copy(self, venv: VecEnv) -> Self:
        """Wraps envs for evaluation. They see the learner as it grows, and never change it."""
        settings: Any = self._settings | {"scale": self._bonus.scale}
        twin = type(self)(venv, **settings)
        twin.freeze()
        return twin

    def reset(self) -> Any:
        """Starts an episode in every worker."""
        self._linked = False
        batch = self.venv.reset()
        self.reset_infos = copy.deepcopy(list(self.venv.reset_infos))
        rows = zip(self._followers, self._unbatch(batch), self.reset_infos, strict=True)
        seen = [each.follow(row, None, 0.0, info, not self.frozen)[0] for each, row, info in rows]
        self._linked = True
        return self._batch(batch, seen)

    def step_async(self, actions: Any) -> None:
        """Hands the actions to the workers."""
        self._actions = np.array(actions) if self._linked else [None] * self.num_envs
        self._linked = False  # It stays so after an error, or Ctrl-C.
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        """Shows each outcome to the learner. An episode's last move is not linked to the next."""
        batch, rewards, dones, infos = self.venv.step_wait()
        seen, paid, learn = self._unbatch(batch), rewards.tolist(), not self.frozen
        for n, (follower, info) in enumerate(zip(self._followers, infos, strict=True)):
            last = info["terminal_observation"] if dones[n] else seen[n]
            last, paid[n] = follower.follow(last, self._actions[n], paid[n], info, learn)
            if dones[n]:
                info["terminal_observation"] = last
                self.reset_infos[n] = dict(self.venv.reset_infos[n])
                last, _ = follower.follow(seen[n], None, 0.0, self.reset_infos[n], learn)
            seen[n] = last
        self._linked = True
        # The workers' own type of reward may be too coarse to hold a bonus.
        rewards = np.array(paid, np.float64) if self._bonus.scale else rewards
        return self._batch(batch, seen), rewards, dones, infos

    def get_images(self) -> list[Any]:
        """Returns each worker's frame, with the learner's drawing."""
        rows = zip(self._followers, self.venv.get_images(), self._floor_plans, strict=True)
        return [
            None if frame is None else each.paint(np.array(frame, np.uint8, order="C"), plan)
            for each, frame, plan in rows
        ]

    def render(self, mode: str | None = None) -> Any:
        """Returns those frames in one picture."""
        is_drawn = self.render_mode == "rgb_array"
        return VecEnv.render(self, mode) if is_drawn else self.venv.render(mode)

    @functools.cached_property
    def _floor_plans(self) -> list[Any]:
        if not self.venv.has_attr("floor_plan"):
            return [None] * self.num_envs
        return [floor_plan(self.venv, env) for env in self.venv.get_attr("unwrapped")]

    def _unbatch(self, batch: Any) -> list[Any]:
        return self._sensors.unbatch(batch) or []

    def _batch(self, batch: Any, seen: list[Any]) -> Any:
        return batch if self.observation_space is self.venv.observation_space else np.array(seen)


@guard_settings()
class VecMapWrapper(VecLearningWrapper):
    """`MapWrapper` for a vector env, with the same settings. The map is `learner`."""

    learner: SensorimotorMap

    def __init__(
        self,
        venv: VecEnv,
        learner: SensorimotorMap,
        *,
        use_estimate: bool = False,
        use_belief: bool = False,
        motor_bins: int | Sequence[int] | None = None,
        scale: float = 0.0,
    ) -> None:
        settings: Any = {"learner": learner, "use_estimate": use_estimate, "use_belief": use_belief}
        settings["motor_bins"] = motor_bins
        super().__init__(venv, MapFollower, CountBonus(scale), **settings)


@guard_settings()
class VecCuriosityWrapper(VecLearningWrapper):
    """`CuriosityWrapper` for a vector env, with the same settings. The agent is `agent`."""

    agent: CBIM

    def __init__(self, venv: VecEnv, agent: CBIM, *, scale: float = 1.0) -> None:
        super().__init__(venv, CuriosityFollower, Bonus(scale), agent=agent)


def _action_space_of(venv: VecEnv) -> Any:
    space = venv.action_space
    if isinstance(space, gym.spaces.Box) and not space.is_bounded() and venv.has_attr("env"):
        outermost = SimpleNamespace(action_space=space, env=venv.get_attr("env", 0)[0])
        return action_space_of(outermost, all(venv.env_is_wrapped(gym.wrappers.ClipAction)))
    return space

"""Wrappers for Stable-Baselines3's vector envs, in which all workers share one learner."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.extras import needs_extra
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.sensors import Sensors
from sensorimotor_agents.wrappers.bonus import Bonus, CountBonus
from sensorimotor_agents.wrappers.followers import CuriosityFollower, Follower, MapFollower

with needs_extra("sb3"):
    from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper


class VecLearningWrapper(VecEnvWrapper):
    """Feeds every worker's steps to one learner, in this process.

    Attributes:
        frozen: Whether learning is paused.
    """

    def __init__(self, venv: VecEnv, new_follower: Callable[[VecEnv], Follower]) -> None:
        self._new_follower = new_follower
        self._wrap(venv)

    def freeze(self) -> None:
        """Stops learning, and with it any bonus."""
        self.frozen = True

    def unfreeze(self) -> None:
        """Goes on learning."""
        self.frozen = False

    def frozen_copy(self, venv: VecEnv) -> Self:
        """Wraps envs for evaluation. They see the learner as it grows, and never change it."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin._wrap(venv)
        twin.freeze()
        return twin

    def reset(self) -> Any:
        """Starts an episode in every worker."""
        batch = self.venv.reset()
        self.reset_infos = copy.deepcopy(self.venv.reset_infos)
        rows = zip(self._followers, self._unbatch(batch), self.reset_infos, strict=True)
        seen = [each.follow(row, None, 0.0, info, not self.frozen)[0] for each, row, info in rows]
        return self._batch(batch, seen)

    def step_async(self, actions: Any) -> None:
        """Hands the actions to the workers."""
        self._actions = np.array(actions)
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        """Shows each outcome to the learner. An episode's last move is not linked to the next."""
        batch, rewards, dones, infos = self.venv.step_wait()
        seen = self._unbatch(batch)
        rewards = rewards.copy()
        learn = not self.frozen
        for n, (follower, info) in enumerate(zip(self._followers, infos, strict=True)):
            last = info["terminal_observation"] if dones[n] else seen[n]
            last, rewards[n] = follower.follow(last, self._actions[n], rewards[n], info, learn)
            if dones[n]:
                info["terminal_observation"] = last
                last, _ = follower.follow(seen[n], None, 0.0, {}, learn)
            seen[n] = last
        return self._batch(batch, seen), rewards, dones, infos

    def _wrap(self, venv: VecEnv) -> None:
        if not isinstance(venv, VecEnv):
            raise TypeError(f"venv must be a VecEnv, as from make_vec_env, got {venv!r:.80}")
        self._followers = [self._new_follower(venv) for _ in range(venv.num_envs)]
        self._sensors = Sensors(venv.observation_space)
        self.frozen = False
        super().__init__(venv, getattr(self._followers[0], "space", venv.observation_space))

    def _unbatch(self, batch: Any) -> list[Any]:
        return self._sensors.unbatch(batch) or []

    def _batch(self, batch: Any, seen: list[Any]) -> Any:
        return batch if self.observation_space is self.venv.observation_space else np.array(seen)


class VecMapWrapper(VecLearningWrapper):
    """`MapWrapper` for a vector env, with the same settings. The map is `learner`."""

    def __init__(
        self,
        venv: VecEnv,
        learner: SensorimotorMap,
        *,
        use_estimate: bool = False,
        motor_bins: int | Sequence[int] | None = None,
        scale: float = 0.0,
    ) -> None:
        self.learner = learner
        settings: Any = {"use_estimate": use_estimate, "motor_bins": motor_bins}
        super().__init__(
            venv, partial(MapFollower, learner=learner, bonus=CountBonus(scale), **settings)
        )


class VecCuriosityWrapper(VecLearningWrapper):
    """`CuriosityWrapper` for a vector env, with the same settings. The agent is `agent`."""

    def __init__(self, venv: VecEnv, agent: CBIM, *, scale: float = 1.0) -> None:
        self.agent = agent
        super().__init__(venv, partial(CuriosityFollower, agent=agent, bonus=Bonus(scale)))

"""The compiled batch of a world, as a Stable-Baselines3 `VecEnv`."""

import importlib
import time
from typing import Any

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.extras import needs_extra
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.settings import guard_settings, keywords_of
from sensorimotor_gym.vector import WorldVectorEnv, creator_of, has_native_batch

with needs_extra("sb3"):
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import VecEnv


def make_native_vec_env(
    env_id: str, n_envs: int = 1, seed: int | None = None, **settings: Any
) -> NativeVecEnv:
    """Returns what Stable-Baselines3's `make_vec_env` would, but steps all copies in one kernel.

    Args:
        env_id: One of this project's ids, or one from `register_world`.
        n_envs: The number of copies.
        seed: Copy n gets `seed + n` at the first reset.
        **settings: Those of the world, with `max_episode_steps` and `render_mode` as in `gym.make`.
    """
    module, _, name = env_id.rpartition(":")
    if module:
        importlib.import_module(module)
    spec = gym.spec(name)
    if not has_native_batch(spec):
        raise ValueError(f"{env_id} has no compiled batch; use Stable-Baselines3's make_vec_env")
    if "render_mode" in keywords_of(creator_of(spec.entry_point)):
        settings.setdefault("render_mode", "rgb_array")
    batch: Any = gym.make_vec(spec, n_envs, autoreset_mode="SameStep", **settings)
    envs = NativeVecEnv(batch)
    if seed is not None:
        envs.seed(seed)
        envs.action_space.seed(seed)
    return envs


@guard_settings("call make_native_vec_env again")
class NativeVecEnv(VecEnv):
    """Gives a native vector env that resets on the same step the interface of a `VecEnv`.

    Its infos are those of a `DummyVecEnv` whose envs are each inside a `Monitor`.
    """

    def __init__(self, batch: WorldVectorEnv) -> None:
        self.batch = batch
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)
        self._returns = np.zeros(self.num_envs)
        self._began_at = np.zeros(self.num_envs, np.int64)
        self._n_steps = 0
        self._made_at = time.time()

    def reset(self) -> Any:
        """Starts an episode in every copy, with any seeds and options that have been set."""
        observations, info = self.batch.reset(seed=self._seeds)
        self.reset_infos = _rows(info)
        for n, options in enumerate(self._options):
            if options:
                mask = np.arange(self.num_envs) == n
                observations, info = self.batch.reset(
                    seed=self._seeds, options={"reset_mask": mask, **options}
                )
                self.reset_infos[n] = _row(info, n)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._began_at[:] = 0, self._n_steps
        return observations

    def step_async(self, actions: Array) -> None:
        """Keeps the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> Any:
        """Steps every copy, and resets those whose episodes end."""
        observations, rewards, terminated, truncated, info = self.batch.step(self._actions)
        self._returns += rewards
        self._n_steps += 1
        dones = terminated | truncated
        final_observations, final_info = info.pop("final_obs", None), info.pop("final_info", None)
        infos = _rows(info, {"TimeLimit.truncated": False})
        for n in () if final_info is None else np.flatnonzero(dones).tolist():
            self.reset_infos[n] = _row(info, n)
            infos[n] = _row(final_info, n) | {
                "episode": self._end_episode(n),
                "TimeLimit.truncated": not terminated[n],
                "terminal_observation": final_observations[n],
            }
        return observations, rewards.astype(np.float32), dones, infos

    def get_images(self) -> list[Any]:
        """Returns a frame of each copy."""
        return (
            list(self.batch.render()) if self.render_mode == "rgb_array" else [None] * self.num_envs
        )

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Returns an attribute of some copies. A method is returned, and not called."""
        if callable(method := getattr(self.batch.single, attr_name)):
            return [method for _ in self._get_indices(indices)]
        return self._chosen(self.batch.get_attr(attr_name), indices)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Refuses, since the copies step shared tables that an attribute would not change."""
        raise AttributeError(f"{attr_name} cannot be set; give it to make_native_vec_env")

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        """Returns what a method gives for some copies."""
        if method_name in ("render", "reset", "step"):
            return self._chosen(self.batch.call(method_name, *args, **kwargs), indices)
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """Says that the copies are monitored, so that evaluation trusts their episode infos."""
        return [issubclass(Monitor, wrapper_class) for _ in self._get_indices(indices)]

    def close(self) -> None:
        """Closes the batch."""
        self.batch.close()

    def _chosen(self, values: tuple[Any, ...], indices: Any) -> list[Any]:
        return [values[n] for n in self._get_indices(indices)]

    def _end_episode(self, n: int) -> dict[str, float]:
        """Returns Monitor's record of a copy's episode, and starts the next."""
        record = {
            "r": round(self._returns.item(n), 6),
            "l": self._n_steps - self._began_at.item(n),
            "t": round(time.time() - self._made_at, 6),
        }
        self._returns[n], self._began_at[n] = 0, self._n_steps
        return record


def _rows(info: dict[str, Any], shared: dict[str, Any] | None = None) -> list[dict[str, Any]]:
    """Returns a dict for each copy, from a vector env's dict of columns."""
    template = shared or {}
    rows = [template.copy() for _ in range(len(info["state"]))]
    for key in _keys(info):
        for row, value in zip(rows, info[key].tolist(), strict=True):
            row[key] = value
    return rows


def _row(info: dict[str, Any], n: int) -> dict[str, Any]:
    return {key: info[key].item(n) for key in _keys(info)}


def _keys(info: dict[str, Any]) -> list[str]:
    """Leaves out the masks that say which copies have a value."""
    return [key for key in info if not key.startswith("_")]

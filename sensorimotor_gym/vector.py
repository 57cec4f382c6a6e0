"""The native vector env of every world."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space, iterate

from sensorimotor_gym.arrays import Array, SharedArrayOwner
from sensorimotor_gym.base import TRAIL_LENGTH, BaseEnv
from sensorimotor_gym.batch import NO_LIMIT, Batch
from sensorimotor_gym.checks import check_choice, check_integer, is_ours
from sensorimotor_gym.settings import Setting, guard_settings

_REMAKE = "call gym.make_vec again"
_USE_SYNC = 'for that, call gym.make_vec with vectorization_mode="sync"'


@guard_settings(f"{_REMAKE} with {{name}}=...", single=_REMAKE, render_mode=_REMAKE)
class WorldVectorEnv(SharedArrayOwner, gym.vector.VectorEnv[Any, Any, Any]):
    """Many copies of a world. Under one seed they behave exactly as single envs would.

    Args:
        entry_point: The class of the single env, or its `module:name`.
        num_envs: The number of copies.
        max_episode_steps: The step limit; None or -1 for none.
        autoreset_mode: When a copy whose episode has ended is reset.
        **settings: Those of the single env.

    Attributes:
        single: The env that gives the copies their tables and draws them. It is never stepped.
    """

    def __init__(
        self,
        entry_point: Any,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.entry_point, self.max_episode_steps = entry_point, max_episode_steps
        self.num_envs = num_envs = check_integer("num_envs", num_envs, 1)
        self.render_mode = settings.get("render_mode")
        check_choice("a vector env's render_mode", self.render_mode, [None, "rgb_array", "ansi"])
        settings.pop("disable_env_checker", None)  # An argument of gym.make, with nothing to do.
        env = creator_of(entry_point)(**settings)
        self.single: BaseEnv = env
        name = getattr(autoreset_mode, "value", autoreset_mode)
        modes = [mode.value for mode in AutoresetMode]
        self.autoreset_mode = AutoresetMode(check_choice("autoreset_mode", name, modes))
        self._needs_resets = self.autoreset_mode is AutoresetMode.DISABLED
        self._resets_at_once = self.autoreset_mode is AutoresetMode.SAME_STEP
        self.metadata = env.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = env.observation_space
        self.single_action_space = space = env.action_space
        self.observation_space = batch_space(env.observation_space, num_envs)
        self.action_space = batch_space(space, num_envs)
        limit = NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._batch: Batch = self.single.make_batch(
            num_envs, check_integer("max_episode_steps", limit, 1)
        )
        self._action_shape = self.action_space.shape
        self._action_kinds = "iu" if isinstance(space, gym.spaces.Discrete) else "iuf"
        self._everyone = np.ones(num_envs, bool)
        self._seeds = [-1] * num_envs
        # A ring of each copy's latest states, by the step of its episode.
        ring = self._batch.whereabouts()[:, None]
        self._trails = ring.repeat(TRAIL_LENGTH if self.render_mode else 0, axis=1)
        self._ready = False
        self.np_random = np.random.default_rng()

    @property
    def np_random(self) -> np.random.Generator:
        """A generator that can be assigned, to seed every copy from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        with self._lock:
            self._batch.seed(generator)
            self._np_random, self._np_random_seed = generator, -1
            self._seeds = [-1] * self.num_envs

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Resets every copy, or those in `options["reset_mask"]`. Copy n gets seed `seed + n`."""
        options = dict(options or {})
        mask = np.array(options.pop("reset_mask", self._everyone))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, got {mask!r:.80}")
        with self._lock:
            if not (self._ready or mask.all()):
                raise gym.error.ResetNeeded("the first reset must be of every copy")
            generators = self._generators(seed, mask)
            batch = self._batch
            plan = batch.plan(mask, options)
            for n, (generator, own_seed) in generators.items():
                batch.seed(generator, n)
                self._seeds[n] = own_seed
            batch.restart(mask, plan)
            self._ready = True
            self._remember()
            return batch.observations(), self._masked_info(mask)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Steps every copy."""
        with self._lock:
            batch, values = self._batch, np.asarray(actions)
            if not self._ready:
                raise gym.error.ResetNeeded("call reset() before step()")
            if self._needs_resets and batch.copies.ended.any():
                raise gym.error.ResetNeeded("with autoreset disabled, reset the copies that ended")
            is_fit = values.shape == self._action_shape and values.dtype.kind in self._action_kinds
            if not (is_fit and batch.step(values)):
                raise self._bad_actions(actions)
            copies, info = batch.copies, {}
            if self._resets_at_once and copies.ended.any():
                ended = copies.ended.copy()
                info = self._final_info(ended)
                batch.restart(ended, batch.plan(ended, None))
            if self._trails.size:
                self._remember()
            for key, column in batch.infos().items():
                info[key], info["_" + key] = column, self._everyone.copy()
            return (
                batch.observations(),
                copies.rewards.copy(),
                copies.terminated.copy(),
                copies.truncated.copy(),
                info,
            )

    def render(self) -> Any:
        """Returns a picture of each copy."""
        if self.render_mode is None or not self._ready:
            raise gym.error.ResetNeeded("render() needs a render_mode, and a reset() before it")
        with self._lock:
            batch = self._batch
            trails = [
                [ring[step % TRAIL_LENGTH] for step in range(last + 1)[-TRAIL_LENGTH:]]
                for ring, last in zip(
                    self._trails.tolist(), batch.copies.steps.tolist(), strict=True
                )
            ]
            scenes = map(batch.scene, range(self.num_envs))
            readings = iterate(self.observation_space, batch.observations())
            return tuple(map(self.single.picture, scenes, trails, readings, strict=True))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Returns an attribute of each copy or, if that is a method, its result."""
        if name == "render":
            return tuple(self.render())
        with self._lock:
            if (own := self._batch.attribute(name)) is not None:
                return own
        if name == "np_random_seed":
            return tuple(self._seeds)
        if name in ("reset", "step", "np_random"):
            raise ValueError(f"the copies have no {name} of their own; {_USE_SYNC}")
        value = self.spec if name == "spec" else getattr(self.single, name)
        return tuple(value(*args, **kwargs) if callable(value) else value for _ in self._seeds)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Returns an attribute of each copy."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Refuses, since the copies step shared tables that an attribute would not change."""
        raise AttributeError(f"{name} cannot be set on the copies; {_REMAKE} or, {_USE_SYNC}")

    def __setattr__(self, name: str, value: Any) -> None:
        """Leaves a setting of the world to the single env, which refuses it."""
        single = getattr(self, "single", None)
        if isinstance(getattr(type(single), name, None), Setting) and not hasattr(type(self), name):
            setattr(single, name, value)
        else:
            super().__setattr__(name, value)

    def _generators(self, seed: Any, mask: Array) -> dict[int, tuple[np.random.Generator, int]]:
        """Returns a generator and its seed for each copy that is to be seeded."""
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise ValueError(
                f"seed must be an integer or a list of {self.num_envs}, got {seed!r:.80}"
            )
        seeds = enumerate(() if seed is None else seed)
        wanted = {n: operator.index(own) for n, own in seeds if own is not None and mask[n]}
        return {n: gym.utils.seeding.np_random(own) for n, own in wanted.items()}

    def _bad_actions(self, actions: Any) -> ValueError:
        rows = np.atleast_1d(actions)
        space = self.single_action_space
        odd = next((row for row in rows if row not in space), None)
        found = f"{len(rows)} of them" if odd is None else f"{odd} among them"
        return ValueError(f"each of {self.num_envs} copies needs an action in {space}, got {found}")

    def _masked_info(self, mask: Array) -> dict[str, Any]:
        info = {}
        for key, column in self._batch.infos().items():
            info[key], info["_" + key] = column * mask, mask.copy()
        return info

    def _final_info(self, ended: Array) -> dict[str, Any]:
        last, chosen = np.full(self.num_envs, None, object), np.flatnonzero(ended)
        rows = self._batch.observations(chosen)
        for place, n in enumerate(chosen.tolist()):
            is_dict = isinstance(rows, dict)
            last[n] = {key: rows[key][place] for key in rows} if is_dict else rows[place]
        return {
            "final_obs": last,
            "_final_obs": ended.copy(),
            "final_info": self._masked_info(ended),
            "_final_info": ended.copy(),
        }

    def _remember(self) -> None:
        """Keeps the trails that `render` shows."""
        if self._trails.size:
            places = self._batch.copies.steps % TRAIL_LENGTH
            self._trails[np.arange(self.num_envs), places] = self._batch.whereabouts()


def creator_of(entry_point: Any) -> Any:
    """Returns the class that an entry point is, or names."""
    return entry_point if callable(entry_point) else load_env_creator(entry_point)


def has_native_batch(spec: EnvSpec) -> bool:
    """Says whether an id came from `register_world`, and has no rules beyond its tables."""
    if not str(spec.vector_entry_point).startswith(f"{__name__}:"):
        return False
    kind = creator_of(spec.entry_point)
    return all(
        is_ours(getattr(kind, name, BaseEnv.render).__module__) for name in ("reset", "step")
    )


def _make(env_id: str, num_envs: int = 1, **settings: Any) -> Any:
    """Returns the native vector env or, where that would miss some rules, Gymnasium's own."""
    spec = gym.registry[env_id]
    if has_native_batch(spec):
        return WorldVectorEnv(spec.entry_point, num_envs, **settings)
    mode = AutoresetMode(settings.pop("autoreset_mode", AutoresetMode.NEXT_STEP))
    return gym.make_vec(env_id, num_envs, "sync", {"autoreset_mode": mode}, **settings)


def __getattr__(name: str) -> Any:
    """Gives the vector entry point of the id `name`, so that it can be registered as a string."""
    if name not in gym.registry:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return partial(_make, name)

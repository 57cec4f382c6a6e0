"""Steps many copies of a world's tables at once, in a kernel."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_choice, check_integer
from sensorimotor_gym.compiling import inline, kernel, specialise
from sensorimotor_gym.draws import new_keys, normal, uniform
from sensorimotor_gym.env import TRAIL_LENGTH, WorldEnv
from sensorimotor_gym.motors import MotorBox
from sensorimotor_gym.world import World

PATH, NOISY, NOISE = range(3)
STATE, STEPS, TICK, ENDED, VARIANT = range(5)


class Tables(NamedTuple):
    """A world's tables. Reset options make variants of the rewards and the terminal states."""

    next_states: Array
    observations: Array
    rewards: Array
    terminal: Array
    start_states: Array
    chances: tuple[float, float, float]
    step_limit: int


class WorldVectorEnv(gym.vector.VectorEnv[Array, Any, Any]):
    """Many copies of a world. Under one seed they behave exactly as single envs would.

    Args:
        entry_point: The class of the single env, as `module:name`.
        num_envs: The number of copies.
        max_episode_steps: The step limit; None or -1 for none.
        autoreset_mode: When a copy whose episode has ended is reset.
        **settings: Those of the single env.
    """

    def __init__(
        self,
        entry_point: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.num_envs = check_integer("num_envs", num_envs, 1)
        self.render_mode = settings.get("render_mode")
        check_choice("a vector env's render_mode", self.render_mode, [None, "rgb_array", "ansi"])
        env: Any = load_env_creator(entry_point)(**settings)
        self.single: WorldEnv = env
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = env.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = (
            env.observation_space,
            env.action_space,
        )
        self.observation_space = batch_space(env.observation_space, num_envs)
        self.action_space = batch_space(env.action_space, num_envs)
        unlimited = max_episode_steps in (None, -1)
        self._limit = (
            2**62 if unlimited else check_integer("max_episode_steps", max_episode_steps, 1)
        )
        self._copies = np.zeros((5, num_envs), np.int64)
        self._copies[STATE] = -1
        self._keys = new_keys(np.random.default_rng(), 3 * num_envs).reshape(3, -1)
        self._everyone = np.ones(num_envs, bool)
        self._trails: list[deque[int]] = [deque(maxlen=TRAIL_LENGTH) for _ in range(num_envs)]
        self._readings = np.zeros((num_envs, *env.observation_space.shape), np.float32)
        self._ready, self._step = False, None
        self._use([env.world])

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Resets every copy, or those in `options["reset_mask"]`. Copy n gets seed `seed + n`."""
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", self._everyone))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, got {mask!r:.80}")
        if not (self._ready or mask.all()):
            raise gym.error.ResetNeeded("the first reset must be of every copy")
        world, copies = self.single.world_for(options), self._copies
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise ValueError(
                f"seed must be an integer or a list of {self.num_envs}, got {seed!r:.80}"
            )
        for n, own in enumerate(seed or ()):
            if own is not None and mask[n]:
                self._keys[:, n], copies[TICK, n] = (
                    new_keys(gym.utils.seeding.np_random(own)[0], 3),
                    -1,
                )
        copies[VARIANT, mask] = 0 if world is self._worlds[0] else len(self._worlds)
        if copies[VARIANT].any() or len(self._worlds) > 1:
            used, numbers = np.unique(np.append(0, copies[VARIANT]), return_inverse=True)
            copies[VARIANT] = numbers[1:]
            self._use([[*self._worlds, world][number] for number in used])
        self._ready = True
        return self._restart(mask, world.start_states, self._readings)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Steps every copy."""
        if not self._ready:
            raise gym.error.ResetNeeded("call reset() before step()")
        mode, size = self.autoreset_mode, self.num_envs
        if mode is AutoresetMode.DISABLED and self._copies[ENDED].any():
            raise gym.error.ResetNeeded("with autoreset disabled, reset the copies that have ended")
        outputs = (
            np.empty_like(self._readings),
            np.empty(size),
            np.empty(size, bool),
            np.empty(size, bool),
        )
        arguments = self._tables, self._copies, self._keys, self._numbers(actions), *outputs
        step = self._step = self._step or specialise(_step, *arguments)  # type: ignore[assignment]
        if not step(*arguments):
            raise self._bad_actions(actions)
        readings, info = self._report(outputs[0])
        if mode is AutoresetMode.SAME_STEP and (ended := outputs[2] | outputs[3]).any():
            self._copies[VARIANT, ended] = 0
            final = {"state": info["state"] * ended, "_state": ended.copy()}
            last = np.full(size, None, object)
            for n in np.flatnonzero(ended):
                last[n] = readings[n].copy()
            readings, info = self._restart(ended, self._tables.start_states, readings)
            info |= {
                "final_obs": last,
                "_final_obs": ended,
                "final_info": final,
                "_final_info": ended.copy(),
            }
        return readings, *outputs[1:], info

    def render(self) -> Any:
        """Returns a picture of each copy."""
        if self.render_mode is None or not self._ready:
            raise gym.error.ResetNeeded("render() needs a render_mode, and a reset() before it")
        worlds = [self._worlds[number] for number in self._copies[VARIANT]]
        return tuple(map(self.single.picture, worlds, self._trails, self._readings))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_step": None}

    def _use(self, worlds: list[World]) -> None:
        self._worlds, world = worlds, worlds[0]
        chances = world.slip_probability, world.noise_probability, world.noise_variance**0.5
        rewards, terminal = (
            np.stack([getattr(w, n) for w in worlds]) for n in ("rewards", "terminal")
        )
        self._tables = Tables(
            world.next_states,
            world.observations,
            rewards,
            terminal,
            world.start_states,
            chances,
            self._limit,
        )

    def _numbers(self, actions: Any) -> Array:
        values, space = np.asarray(actions), self.single_action_space
        if isinstance(space, MotorBox):
            if values.shape != self.action_space.shape or not (np.abs(values) <= 1).all():
                raise self._bad_actions(actions)
            values = space.indices(values)
        if values.shape != (self.num_envs,) or values.dtype.kind not in "iu":
            raise self._bad_actions(actions)
        return np.array(values, np.int64)

    def _bad_actions(self, actions: Any) -> ValueError:
        rows = np.atleast_1d(actions)
        odd = next(
            (row for row in rows if row not in self.single_action_space), f"{len(rows)} of them"
        )
        return ValueError(
            f"actions must be {self.num_envs} of {self.single_action_space}, got {odd}"
        )

    def _restart(self, mask: Array, starts: Array, readings: Array) -> tuple[Array, dict[str, Any]]:
        readings, tables = readings.copy(), self._tables._replace(start_states=starts)
        _reset(tables, self._copies, self._keys, np.array(mask), readings)
        return self._report(readings)

    def _report(self, readings: Array) -> tuple[Array, dict[str, Any]]:
        self._readings, states = readings.copy(), self._copies[STATE].copy()
        if self.render_mode is not None:
            for trail, state, steps in zip(
                self._trails, states.tolist(), self._copies[STEPS], strict=True
            ):
                if not steps:
                    trail.clear()
                trail.append(state)
        return readings, {"state": states, "_state": self._everyone.copy()}


@kernel
def _step(
    tables: Tables,
    copies: Array,
    keys: Array,
    actions: Array,
    readings: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
) -> bool:
    """Steps each copy, or resets one that has ended. With a bad action it changes nothing."""
    count, slip, fine = tables.next_states.shape[1], tables.chances[0], True
    for n in range(len(actions)):
        fine &= (actions[n] >= 0) & (actions[n] < count)
    for n in range(len(actions) if fine else 0):
        copies[TICK, n] += 1
        if copies[ENDED, n]:
            _begin(tables, copies, keys, n)
            copies[VARIANT, n], rewards[n], terminated[n], truncated[n] = 0, 0, False, False
            continue
        action, state, variant = (
            np.uint64(actions[n]),
            np.uint64(copies[STATE, n]),
            np.uint64(copies[VARIANT, n]),
        )
        slipped = uniform(keys[PATH, n], copies[TICK, n]) / slip * count if slip else np.inf
        if slipped < count:
            action = np.uint64(slipped)
        after = np.uint64(tables.next_states[state, action])
        copies[STATE, n], copies[STEPS, n] = after, copies[STEPS, n] + 1
        rewards[n], terminated[n] = (
            tables.rewards[variant, state, action],
            tables.terminal[variant, after],
        )
        truncated[n] = copies[STEPS, n] >= tables.step_limit
        copies[ENDED, n] = terminated[n] | truncated[n]
    _observe(tables, copies, keys, readings, 0, len(actions) if fine else 0)
    return bool(fine)


@kernel
def _reset(tables: Tables, copies: Array, keys: Array, mask: Array, readings: Array) -> None:
    for n in range(len(mask)):
        if mask[n]:
            copies[TICK, n] += 1
            _begin(tables, copies, keys, n)
            _observe(tables, copies, keys, readings, n, n + 1)


@inline
def _begin(tables: Tables, copies: Array, keys: Array, n: int) -> None:
    chance = uniform(keys[PATH, n], copies[TICK, n])
    copies[STATE, n] = tables.start_states[int(chance * len(tables.start_states))]
    copies[STEPS, n] = copies[ENDED, n] = 0


@inline
def _observe(
    tables: Tables, copies: Array, keys: Array, readings: Array, first: int, end: int
) -> None:
    sensors, (_, noise_probability, deviation) = readings.shape[1], tables.chances
    for axis in range(sensors):
        for n in range(np.uint64(first), np.uint64(end)):
            readings[n, axis] = tables.observations[np.uint64(copies[STATE, n]), axis]
    for n in range(first, end if deviation else first):
        if uniform(keys[NOISY, n], copies[TICK, n]) < noise_probability:
            for axis in range(sensors):
                noise = normal(keys[NOISE, n], copies[TICK, n] * sensors + axis) * deviation
                readings[n, axis] += np.float32(noise)


def __getattr__(name: str) -> Any:
    """Gives the vector entry point of the env class of that name."""
    for spec in gym.registry.values():
        if spec.vector_entry_point == f"{__name__}:{name}":
            return partial(WorldVectorEnv, str(spec.entry_point))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

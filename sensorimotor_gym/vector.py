"""The native vector env of every world."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.batch import new_copies, new_tables, number_actions, reset_copies, step_copies
from sensorimotor_gym.checks import check_choice, check_integer
from sensorimotor_gym.compiling import Direct
from sensorimotor_gym.draws import new_keys
from sensorimotor_gym.env import TRAIL_LENGTH, WorldEnv
from sensorimotor_gym.motors import MotorBox
from sensorimotor_gym.world import World

_STEP = Direct(step_copies)
_RESET = Direct(reset_copies)
_NUMBER_ACTIONS = Direct(number_actions)
_NO_LIMIT = 2**62


class WorldVectorEnv(gym.vector.VectorEnv[Array, Any, Any]):
    """Many copies of a world. Under one seed they behave exactly as single envs would.

    Args:
        entry_point: The class of the single env, or its `module:name`.
        num_envs: The number of copies.
        max_episode_steps: The step limit; None or -1 for none.
        autoreset_mode: When a copy whose episode has ended is reset.
        **settings: Those of the single env.
    """

    def __init__(
        self,
        entry_point: Any,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.num_envs = check_integer("num_envs", num_envs, 1)
        self.render_mode = settings.get("render_mode")
        check_choice("a vector env's render_mode", self.render_mode, [None, "rgb_array", "ansi"])
        creator = entry_point if callable(entry_point) else load_env_creator(entry_point)
        env: Any = creator(**settings)
        self.single: WorldEnv = env
        name = getattr(autoreset_mode, "value", autoreset_mode)
        modes = [mode.value for mode in AutoresetMode]
        self.autoreset_mode = AutoresetMode(check_choice("autoreset_mode", name, modes))
        self.metadata = env.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = env.observation_space
        self.single_action_space = env.action_space
        self.observation_space = batch_space(env.observation_space, num_envs)
        self.action_space = batch_space(env.action_space, num_envs)
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._worlds = [self.single.world]
        self._tables = new_tables(self._worlds, check_integer("max_episode_steps", limit, 1))
        self._copies = new_copies(num_envs)
        self._shape = self.num_envs, self.single.world.observations.shape[1]
        self._everyone = np.ones(num_envs, bool)
        self._trails: list[deque[int]] = [deque(maxlen=TRAIL_LENGTH) for _ in range(num_envs)]
        self._ready = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Resets every copy, or those in `options["reset_mask"]`. Copy n gets seed `seed + n`."""
        options = dict(options or {})
        mask = np.array(options.pop("reset_mask", self._everyone))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, got {mask!r:.80}")
        if not (self._ready or mask.all()):
            raise gym.error.ResetNeeded("the first reset must be of every copy")
        world = self.single.world_for(options)
        if seed is not None:
            self._seed(seed, mask)
        self._assign(world, mask)
        self._ready = True
        readings = self._restart(mask, world)
        self._remember(readings, mask)
        return readings, self._info()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Steps every copy."""
        if not self._ready:
            raise gym.error.ResetNeeded("call reset() before step()")
        mode, size = self.autoreset_mode, self.num_envs
        if mode is AutoresetMode.DISABLED and self._copies.ended.any():
            raise gym.error.ResetNeeded("with autoreset disabled, reset the copies that have ended")
        readings = np.empty(self._shape, np.float32)
        rewards = np.empty(size)
        terminated = np.empty(size, bool)
        truncated = np.empty(size, bool)
        outputs = readings, rewards, terminated, truncated
        if not _STEP.call(self._tables, self._copies, self._numbers(actions), *outputs):
            raise self._bad_actions(actions)
        final = {}
        if mode is AutoresetMode.SAME_STEP and self._copies.ended.any():
            ended = self._copies.ended.copy()
            final = self._final_info(readings, ended)
            self._copies.variants[ended] = 0
            readings = self._restart(ended, self._worlds[0])
        self._remember(readings, self._everyone)
        return readings, rewards, terminated, truncated, self._info() | final

    def render(self) -> Any:
        """Returns a picture of each copy."""
        if self.render_mode is None or not self._ready:
            raise gym.error.ResetNeeded("render() needs a render_mode, and a reset() before it")
        worlds = [self._worlds[number] for number in self._copies.variants]
        return tuple(map(self.single.picture, worlds, self._trails, self._readings))

    def _seed(self, seed: int | Sequence[int | None], mask: Array) -> None:
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(
                f"seed must be an integer or a list of {self.num_envs}, got {seed!r:.80}"
            )
        for n, own in enumerate(seed):
            if own is not None and mask[n]:
                self._copies.keys[:, n] = new_keys(gym.utils.seeding.np_random(own)[0], 3)
                self._copies.ticks[n] = -1

    def _assign(self, world: World, mask: Array) -> None:
        """Gives some copies a variant of the world, and drops those that no copy is left in."""
        variants = self._copies.variants
        worlds = [*self._worlds, world]
        variants[mask] = 0 if world is worlds[0] else len(worlds) - 1
        if variants.any() or len(self._worlds) > 1:
            used = np.union1d([0], variants)
            variants[:] = np.searchsorted(used, variants)
            self._worlds = [worlds[number] for number in used]
            self._tables = new_tables(self._worlds, self._tables.step_limit)

    def _numbers(self, actions: Any) -> Array:
        values = np.asarray(actions)
        space = self.single_action_space
        kinds = "iuf" if isinstance(space, MotorBox) else "iu"
        if values.shape != self.action_space.shape or values.dtype.kind not in kinds:
            raise self._bad_actions(actions)
        if not isinstance(space, MotorBox):
            return np.array(values, np.int64)
        numbers = np.empty(self.num_envs, np.int64)
        _NUMBER_ACTIONS.call(np.array(values, float, order="C"), np.array(space.bins), numbers)
        return numbers

    def _bad_actions(self, actions: Any) -> ValueError:
        rows = np.atleast_1d(actions)
        space = self.single_action_space
        odd = next((row for row in rows if row not in space), None)
        found = f"{len(rows)} of them" if odd is None else f"{odd} among them"
        return ValueError(f"each of {self.num_envs} copies needs an action in {space}, got {found}")

    def _restart(self, mask: Array, world: World) -> Array:
        readings = np.empty(self._shape, np.float32)
        tables = self._tables._replace(start_states=world.start_states)
        _RESET.call(tables, self._copies, mask, readings)
        return readings

    def _info(self) -> dict[str, Any]:
        return {"state": self._copies.states.astype(np.int64), "_state": self._everyone.copy()}

    def _final_info(self, readings: Array, ended: Array) -> dict[str, Any]:
        last = np.full(self.num_envs, None, object)
        for n in np.flatnonzero(ended):
            last[n] = readings[n].copy()
        return {
            "final_obs": last,
            "_final_obs": ended.copy(),
            "final_info": {"state": self._info()["state"] * ended, "_state": ended.copy()},
            "_final_info": ended.copy(),
        }

    def _remember(self, readings: Array, moved: Array) -> None:
        """Keeps what `render` shows."""
        if self.render_mode is not None:
            self._readings = readings.copy()
            for n in np.flatnonzero(moved):
                if not self._copies.steps[n]:
                    self._trails[n].clear()
                self._trails[n].append(int(self._copies.states[n]))


def __getattr__(name: str) -> Any:
    """Gives the vector entry point of the id `name`, so that it can be registered as a string."""
    if name not in gym.registry:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return partial(WorldVectorEnv, gym.registry[name].entry_point)

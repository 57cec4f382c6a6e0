"""Streams of experience to learn from and to be scored on."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.agent import check_env
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.base import BaseEnv
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.world import StateCells, World, check_world

_TURN_PROBABILITY = 0.1


class _Steps(NamedTuple):
    observations: Array
    actions: Array
    episode_starts: Array
    states: Array


class Walk(_Steps):
    """A stream. Its first three fields are the arguments of `fit`, `predict` and `forecast`.

    Attributes:
        observations: One row a step.
        actions: The action taken after each observation. After an episode's last, it is a filler.
        episode_starts: Whether each observation is the first of its episode.
        states: The true state behind each observation, or -1 if the env does not tell. For metrics.
        scenes: If episodes can differ in their maze or goal, what each one's were. For metrics.
        spaces: The env's spaces of observations and actions, unless those have been replaced.
    """

    scenes: tuple[Any, ...] = ()
    spaces: tuple[Any, Any] | None = None

    @property
    def stream(self) -> tuple[Array, Array, Array]:
        """All that a learner may see, as in `TMGWR().fit(*walk.stream)`."""
        return self.observations, self.actions, self.episode_starts

    def parts(self, world: Any) -> Iterator[tuple[Any, Walk]]:
        """Yields `world` with the walk or, if episodes can differ, each one's world with it."""
        if not self.scenes:
            self.check_made_in(world)
            yield world, self
            return
        kind = _kind_of(world)
        for scene, *fields in zip(self.scenes, *map(self._by_episode, self), strict=True):
            own, part = scene if isinstance(scene, World) else scene.build_world(), Walk(*fields)
            if _kind_of(own) != kind:
                raise ValueError("the walk was made in another kind of world than this one")
            part.check_made_in(own)
            yield own, part

    def check_made_in(self, world: Any) -> None:
        """Refuses the tables of a world that these steps cannot have come from."""
        size = _size_of(world)
        shapes = [np.shape(part) for part in self]
        wanted = [(len(self.states),)] * 4
        found = [shapes[0][:1], shapes[1][:1] if isinstance(world, StateCells) else shapes[1]]
        if found + shapes[2:] != wanted or not len(self.states):
            raise ValueError(f"a walk needs as many of each of its parts, got shapes {shapes}")
        known = self.states.min() >= 0 and self.states.max() < size
        if known and isinstance(world, World):
            moves = world.next_states[self.states[:-1]] == self.states[1:, None]
            impossible = ~(moves.any(axis=1) | self.episode_starts[1:])
            known = 2 * impossible.sum() <= len(impossible)  # A wrapper may add a few jumps.
        if not known:
            raise ValueError("the walk's true states are not those of this world")

    def episodes(self) -> Iterator[tuple[Array, Array]]:
        """Yields the observations and actions of each episode, for learners that take no more."""
        return zip(self._by_episode(self.observations), self._by_episode(self.actions), strict=True)

    def _by_episode(self, steps: Array) -> list[Array]:
        return np.split(steps, np.flatnonzero(self.episode_starts[1:]) + 1)

    def _replace(self, **fields: Any) -> Walk:
        walk = super()._replace(**fields)
        if np.array_equal(walk.episode_starts, self.episode_starts):
            walk.scenes = self.scenes
        if not fields.keys() & {"observations", "actions"}:
            walk.spaces = self.spaces
        return walk


def _size_of(world: Any) -> int:
    """Returns the number of states of a world's tables, or of what a rover has in their place."""
    return (world if isinstance(world, StateCells) else check_world(world)).n_states


def _kind_of(world: Any) -> Any:
    """Returns what all episodes of one env have in common."""
    if isinstance(world, StateCells):
        return type(world)
    return check_world(world).n_actions, world.observations.shape[1:]


class PaperWalker:
    """The exploration policy of Ezenkwu and Starkey (section V-A).

    It keeps its direction, but takes one of the other three after meeting a wall, and otherwise
    with a probability of 10%. It feels a wall as a true state that has not changed, so it belongs
    to the experimenter and not to a learner.
    """

    def __init__(self, n_actions: int = 4, seed: int | None = None) -> None:
        self._n_actions = check_integer("n_actions", n_actions, 2)
        self._generator = np.random.default_rng(seed)
        self._action = int(self._generator.integers(n_actions))
        self._state = -1
        self._draws: list[list[float]] = []

    def __call__(self, state: int) -> int:
        """Returns the action to take in the true state `info["state"]`."""
        if state < 0:
            raise ValueError(
                "the paper's walk needs the true state in info['state']; use random_walk"
            )
        if not self._draws:
            self._draws = self._generator.random((1024, 2)).tolist()
        turn, choice = self._draws.pop()
        if state == self._state or turn < _TURN_PROBABILITY:
            onward = 1 + int(choice * (self._n_actions - 1))
            self._action = (self._action + onward) % self._n_actions
        self._state = state
        return self._action


def paper_walk(env: gym.Env[Any, Any], steps: int = 20_000, seed: int | None = None) -> Walk:
    """Returns `steps` observations of the paper's walk through a maze.

    For one unbroken walk, make the env with `task="explore", max_episode_steps=-1`.
    """
    space = check_env(env).action_space
    if not isinstance(space, gym.spaces.Discrete):
        raise ValueError(f"the paper's walk needs Discrete actions, got {space}")
    walker, first = PaperWalker(int(space.n), _policy_seed(seed)), int(space.start)
    return record(env, (lambda state: walker(state) + first) if first else walker, steps, seed)


def random_walk(env: gym.Env[Any, Any], steps: int = 20_000, seed: int | None = None) -> Walk:
    """Returns `steps` observations under uniformly random actions."""
    space = check_env(env).action_space
    batch = gym.vector.utils.batch_space(space, check_integer("steps", steps, 1))
    batch.seed(_policy_seed(seed))
    actions = gym.vector.utils.iterate(batch, batch.sample())
    return record(env, lambda _: next(actions), steps, seed)


def record(
    env: gym.Env[Any, Any], policy: Callable[[int], Any], steps: int, seed: int | None
) -> Walk:
    """Resets `env` and follows a policy of the true state, through any number of episodes."""
    observations, actions, states = [], [], []
    starts = np.zeros(check_integer("steps", steps, 1), bool)
    observation, info = env.reset(seed=seed)
    starts[0], ended, scenes = True, False, [_scene_of(env)]
    for step in range(1, steps + 1):
        # An env may reuse its buffer.
        is_array = isinstance(observation, np.ndarray)
        observations.append(observation.copy() if is_array else copy.deepcopy(observation))
        states.append(info.get("state", -1))
        actions.append(policy(states[-1]))
        if step == steps:
            break
        if ended:
            observation, info = env.reset()
            scenes.append(_scene_of(env))
            starts[step] = True
            ended = False
        else:
            observation, _, terminated, truncated, info = env.step(actions[-1])
            ended = terminated or truncated
    walk = Walk(
        _stack(observations, env.observation_space),
        _stack(actions, env.action_space),
        starts,
        np.array(states),
    )
    walk.spaces = env.observation_space, env.action_space
    is_drawn = isinstance(env.unwrapped, BaseEnv) and env.unwrapped.draws_scenes
    if is_drawn or any(scene is not scenes[0] for scene in scenes):
        walk.scenes = tuple(scenes)
    return walk


def _scene_of(env: gym.Env[Any, Any]) -> Any:
    return env.unwrapped.scene_now if isinstance(env.unwrapped, BaseEnv) else None


def _stack(values: list[Any], space: gym.Space[Any]) -> Array:
    """Returns one array of values, which holds them as objects if their parts are unlike."""
    if isinstance(space, gym.spaces.Tuple) and not all(
        isinstance(p, gym.spaces.Discrete) for p in space
    ):
        return np.fromiter(values, object, len(values))
    return np.array(values)


def _policy_seed(seed: int | None) -> int:
    """Keeps the policy's random numbers apart from those of an env with the same seed."""
    return int(np.random.SeedSequence(seed, spawn_key=(1,)).generate_state(1)[0])

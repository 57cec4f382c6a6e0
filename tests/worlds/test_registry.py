"""What Gymnasium, Stable-Baselines3 and their users expect, over every id."""

import copy
import pickle
import random
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_sb3

from sensorimotor_gym import ENV_IDS
from support import WHEELED_IDS, make, python

VARIANTS = [(i, {}) for i in ENV_IDS] + [(i, {"continuous": True}) for i in WHEELED_IDS]
every_variant = pytest.mark.parametrize(("env_id", "settings"), VARIANTS)
every_id = pytest.mark.parametrize("env_id", ENV_IDS)


def rollout(env, steps, seed=0):
    env.action_space.seed(seed)
    rows = [env.reset(seed=seed)]
    for _ in range(steps):
        observation, _, terminated, truncated, info = env.step(env.action_space.sample())
        rows.append((observation, info))
        if terminated or truncated:
            rows.append(env.reset())
    return rows


@every_variant
def test_both_checkers_pass_without_a_warning(env_id, settings, monkeypatch):
    env = make(env_id, **settings)
    monkeypatch.setitem(env.unwrapped.metadata, "render_fps", 1000)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
        # It looks for compute_reward on the outermost wrapper, where Gymnasium no longer puts it.
        check_sb3(env.unwrapped if hasattr(env.unwrapped, "compute_reward") else env)


@every_variant
def test_long_runs_stay_in_the_space_and_share_no_memory(env_id, settings):
    env = make(env_id, **settings)
    rows = rollout(env, 3000)
    assert all(observation in env.observation_space for observation, _ in rows)
    assert all(type(info["state"]) is int for _, info in rows)
    arrays = [a for seen, _ in rows for a in (seen.values() if type(seen) is dict else [seen])]
    assert all(array.flags.owndata for array in arrays)
    assert len({id(part) for part in [*arrays, *(info for _, info in rows)]}) == len(arrays + rows)
    assert len({frozenset((k, type(v)) for k, v in info.items()) for _, info in rows}) == 1


@every_id
def test_step_limits(env_id):
    limits = {"Maze7": 200, "Maze1": 500, "Custo": None, "Symbo": 50, "GoalM": 200}
    limit = (limits | {"Rando": 500, "Rover": 500}).get(env_id[:5], 1000)
    assert gym.spec(env_id).max_episode_steps == limit
    env = make(env_id, max_episode_steps=-1)
    env.reset(seed=0)
    assert not any(env.step(0)[3] for _ in range(1100))


@every_id
def test_integer_actions_of_any_kind_and_no_others(env_id):
    env = make(env_id)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    for action in (1, np.int32(1), np.array(1)):
        env.step(action)
    top = env.action_space.n - 1
    for action in (-1, top + 1, 1.5, 1.0, "up", None, np.array([1, 1])):
        with pytest.raises(ValueError, match=f"from 0 to {top}, got"):
            env.step(action)


@every_id
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(env_id, clone):
    env = make(env_id, render_mode="rgb_array")
    rollout(env, 20)
    env.render()
    twin = clone(env)
    np.testing.assert_array_equal(twin.render(), env.render())
    for action in [0, 1] * 300:
        np.testing.assert_equal(twin.step(action), env.step(action))


@every_id
def test_rendering_changes_neither_the_path_nor_a_global_generator(env_id):
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    plain, drawn = (rollout(make(env_id, render_mode=m), 600) for m in (None, "rgb_array"))
    np.testing.assert_equal(plain, drawn)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_noise_does_not_change_the_path():
    paths = [
        [info for _, info in rollout(make("Maze7-v0", slip_probability=0.3, noise_variance=v), 900)]
        for v in (0, 2)
    ]
    assert paths[0] == paths[1]


@every_id
def test_a_bad_mode_or_option_is_named(env_id):
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="got 'svg'"):
        make(env_id, render_mode="svg")
    with pytest.raises(ValueError, match="colour"):
        make(env_id).reset(options={"colour": 1})


def test_making_an_env_loads_nothing_heavy():
    script = """
import sys, gymnasium as gym
gym.make("sensorimotor_gym:Maze15-noisy-v0")
for name in sys.modules["sensorimotor_gym"].ENV_IDS:
    if "ranges" in name or "camera" in name or "Rover" in name:  # These cast rays.
        continue
    settings = {"layout": "S.G"} if "Custom" in name else {}
    gym.make(name, render_mode="rgb_array", **settings).reset()
heavy = {"pygame", "pandas", "matplotlib", "numba", "scipy", "sensorimotor_agents"}
print(heavy & set(sys.modules))
"""
    assert python("-c", script).stdout == "set()\n"


@every_id
def test_an_assigned_generator_takes_effect_at_once(env_id):
    env, seeded = make(env_id), make(env_id)
    rollout(env, 50)
    env.np_random = np.random.default_rng(5)
    np.testing.assert_equal(env.reset(), seeded.reset(seed=5))
    for each in (env, seeded):
        each.np_random = np.random.default_rng(6)
    for action in [0, 1] * 20:
        np.testing.assert_equal(env.step(action), seeded.step(action))


def test_another_generator_gives_other_noise_within_an_episode():
    envs = [make("Maze7-noisy-v0", noise_probability=1) for _ in range(2)]
    for seed, env in enumerate(envs):
        env.reset(seed=0)
        env.np_random = np.random.default_rng(seed)
    assert not np.array_equal(*(env.step(0)[0] for env in envs))

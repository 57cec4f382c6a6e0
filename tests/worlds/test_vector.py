import gymnasium as gym
import numpy as np
import pytest

from sensorimotor_gym import ENV_IDS
from sensorimotor_gym.vector import WorldVectorEnv
from support import ROBOT_IDS, SMALL

VARIANTS = [
    (i, {"layout": SMALL, "slip_probability": 0.3} if "Custom" in i else {}) for i in ENV_IDS
]
VARIANTS += [(i, {"continuous": True}) for i in ROBOT_IDS]


def pair(env_id, mode, **settings):
    settings["max_episode_steps"] = 40
    native = gym.make_vec(env_id, 5, autoreset_mode=mode, **settings)
    assert isinstance(native, WorldVectorEnv)
    return native, gym.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, **settings)


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours[0], theirs[0], atol=1e-5)
    np.testing.assert_equal(ours[1:-1], theirs[1:-1])
    assert ours[-1].keys() == theirs[-1].keys()
    np.testing.assert_equal(ours[-1]["state"], theirs[-1]["state"])
    np.testing.assert_equal(ours[-1].get("final_info"), theirs[-1].get("final_info"))


@pytest.mark.parametrize("mode", gym.vector.AutoresetMode)
@pytest.mark.parametrize(("env_id", "settings"), VARIANTS)
def test_the_batch_behaves_exactly_as_single_envs_do(env_id, settings, mode):
    envs = pair(env_id, mode, **settings)
    options = {"goal": (2, 1)} if "Maze" in env_id else {}
    assert_same(*(env.reset(seed=3, options=dict(options)) for env in envs))
    envs[0].action_space.seed(0)
    for _ in range(560):
        actions = envs[0].action_space.sample()
        results = [env.step(actions) for env in envs]
        assert_same(*results)
        ended = results[0][2] | results[0][3]
        if mode == gym.vector.AutoresetMode.DISABLED and ended.any():
            ours, theirs = (env.reset(options={"reset_mask": ended})[0] for env in envs)
            np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_frames_match_and_bad_actions_change_nothing():
    envs = pair("Maze7-noisy-v0", gym.vector.AutoresetMode.NEXT_STEP, render_mode="rgb_array")
    with pytest.raises(gym.error.ResetNeeded):
        envs[0].step([0] * 5)
    for env in envs:
        env.reset(seed=0)
    for actions, message in [
        ([1, 1, 4, 1, 1], "got 4"),
        ([1.5] * 5, "got 1.5"),
        ([1], "1 of them"),
    ]:
        with pytest.raises(ValueError, match=message):
            envs[0].step(actions)
    assert_same(*(env.step([1, 2, 1, 2, 0]) for env in envs))
    np.testing.assert_equal(*(env.render() for env in envs))

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

from sensorimotor_agents import (
    CBIM,
    TMGWR,
    BeliefMap,
    MapWrapper,
    VecCuriosityWrapper,
    VecMapWrapper,
)
from sensorimotor_agents.wrappers.bonus import MEAN_BONUS

MAZE = "sensorimotor_gym:Maze7-noisy-v0"


def rollout(envs, steps):
    envs.seed(0)
    envs.reset()
    return [envs.step(a)[:3] for a in np.random.default_rng(0).integers(4, size=(steps, 2))]


@pytest.mark.parametrize("start_method", [None, "fork", "forkserver", "spawn"])
def test_workers_share_one_map_with_no_link_from_goal_to_start(start_method):
    makers = [lambda: gym.make("sensorimotor_gym:CustomMaze-v0", layout="S..G")] * 2
    venv = SubprocVecEnv(makers, start_method) if start_method else DummyVecEnv(makers)
    envs = VecMapWrapper(venv, BeliefMap(), use_estimate=True)
    envs.reset()
    infos = [envs.step(np.array([2, 2]))[3] for _ in range(30)]
    envs.close()
    np.testing.assert_allclose(infos[-1][0]["terminal_observation"], [3, 0], atol=0.01)
    x = dict(zip(envs.learner.node_ids, envs.learner.prototypes[:, 0].round(), strict=True))
    assert sorted((x[a], x[b]) for a, b, _ in envs.learner.links) == [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda envs, scale: VecCuriosityWrapper(envs, CBIM(gym.make(MAZE), seed=0), scale=scale),
        lambda envs, scale: VecMapWrapper(envs, TMGWR(), scale=scale),
    ],
)
def test_the_bonus_has_a_known_size_and_scale_0_is_the_bare_env(wrap):
    bare = rollout(make_vec_env(MAZE, 2), 3000)
    np.testing.assert_equal(rollout(wrap(make_vec_env(MAZE, 2), 0), 3000), bare)
    paid = rollout(wrap(make_vec_env(MAZE, 2), 1), 3000)
    bonus = np.mean([ours[1] - theirs[1] for ours, theirs in zip(paid, bare, strict=True)])
    assert 0.3 * MEAN_BONUS < bonus < 3 * MEAN_BONUS


def test_evaluation_sees_the_learner_and_does_not_change_it():
    def wrap(envs):
        return VecCuriosityWrapper(envs, CBIM(gym.make(MAZE), seed=0))

    inner = VecMapWrapper(make_vec_env(MAZE, 2), TMGWR())
    envs = wrap(inner)
    callback = EvalCallback(
        envs.frozen_copy(inner.frozen_copy(make_vec_env(MAZE))), None, None, 1, 64
    )
    PPO("MlpPolicy", envs, n_steps=64, seed=0).learn(256, callback)
    assert callback.best_mean_reward in (0, 1)
    assert len(envs.agent.history.step) == 256


@pytest.mark.parametrize("kind", [DummyVecEnv, SubprocVecEnv])
@pytest.mark.parametrize("offset", [0, 10**6])
def test_a_reported_bonus_is_paid_whatever_the_rewards_type(kind, offset):
    def lake():
        return gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda r: int(r) + offset)

    envs = VecCuriosityWrapper(
        VecMapWrapper(kind([lake] * 2), TMGWR(), scale=1), CBIM(lake(), seed=0)
    )
    envs.reset()
    for actions in np.random.default_rng(0).integers(4, size=(100, 2)):
        _, rewards, _, infos = envs.step(actions)
        for reward, info in zip(rewards, infos, strict=True):
            bonus = info["count_reward"] + info["curiosity_reward"]
            assert info["task_reward"] in (offset, offset + 1)
            assert 0 < reward - info["task_reward"] == pytest.approx(bonus, abs=1e-9)
    envs.close()


def test_a_replay_buffer_holds_the_bonus_or_the_order_is_refused():
    with pytest.raises(ValueError, match=r"write VecNormalize\(VecMapWrapper"):
        VecMapWrapper(VecMonitor(VecNormalize(make_vec_env(MAZE))), TMGWR(), scale=1)
    envs = VecNormalize(VecMapWrapper(make_vec_env(MAZE), TMGWR(), scale=1))
    buffer = DQN("MlpPolicy", envs, buffer_size=100, seed=0).learn(100).replay_buffer
    assert (buffer.rewards > 0).all()


def test_evaluation_before_any_training_passes_readings_through():
    envs = VecMapWrapper(make_vec_env(MAZE, 2), BeliefMap(), use_estimate=True)
    frozen = envs.frozen_copy(make_vec_env(MAZE, 2))
    np.testing.assert_equal(rollout(frozen, 20), rollout(make_vec_env(MAZE, 2), 20))
    assert envs.learner.n_nodes == 0


@pytest.mark.parametrize("kind", [DummyVecEnv, SubprocVecEnv])
def test_the_frames_show_the_map(kind):
    envs = VecMapWrapper(make_vec_env(MAZE, 1, seed=0, vec_env_cls=kind), TMGWR())
    single = MapWrapper(gym.make(MAZE, render_mode="rgb_array"), TMGWR())
    envs.reset(), single.reset(seed=0)
    for action in (1, 2, 2):
        envs.step(np.array([action])), single.step(action)
    np.testing.assert_array_equal(VecNormalize(envs).render(), single.render())
    envs.close()

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from sensorimotor_agents import CBIM, TMGWR, BeliefMap, VecCuriosityWrapper, VecMapWrapper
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

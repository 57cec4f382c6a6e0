import numpy as np
import pytest
from stable_baselines3 import DQN, PPO, HerReplayBuffer
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from sensorimotor_agents import TMGWR, VecMapWrapper, make_native_vec_env
from sensorimotor_gym import ENV_IDS
from support import SMALL, assert_close

VARIANTS = [
    (i, {"layout": SMALL, "slip_probability": 0.3} if "Custom" in i else {}) for i in ENV_IDS
]


def pair(env_id, **settings):
    settings["max_episode_steps"] = 17
    return make_native_vec_env(env_id, 3, 5, **settings), make_vec_env(
        env_id, 3, 5, env_kwargs=settings
    )


def assert_same_steps(envs, steps):
    assert_close(*(each.reset() for each in envs))
    for _ in range(steps):
        actions = np.array([envs[0].action_space.sample() for _ in range(3)])
        ours, theirs = (each.step(actions) for each in envs)
        assert [part.dtype for part in ours[1:3]] == [part.dtype for part in theirs[1:3]]
        assert_close(ours[0], theirs[0])
        np.testing.assert_equal(ours[1:3], theirs[1:3])
        for one, other in zip(ours[3], theirs[3], strict=True):
            if "episode" in other:
                assert_close(*(i.pop("terminal_observation") for i in (one, other)))
                assert min(info["episode"].pop("t") for info in (one, other)) >= 0
            assert one == other
        assert envs[0].reset_infos == envs[1].reset_infos
    np.testing.assert_array_equal(*(each.render() for each in envs))


@pytest.mark.parametrize(
    ("env_id", "settings"), [*VARIANTS, ("ColorVision-v0", {"continuous": True})]
)
def test_it_gives_what_make_vec_env_gives(env_id, settings):
    assert_same_steps(pair(env_id, **settings), 60)


def test_seeds_options_and_our_wrappers_work_alike():
    envs = [VecMapWrapper(each, TMGWR(), use_estimate=True) for each in pair("Maze7-v0")]
    for each in envs:
        each.seed(9)
        each.set_options([{"goal": (2, 1)}, {}, {"start": (7, 6)}])
    assert_same_steps(envs, 40)
    assert_same_steps(envs, 5)
    assert envs[0].get_attr("noise_variance", [0, 2]) == [0, 0]
    assert envs[0].env_method("action_for_key", "down", indices=1) == [1]


@pytest.mark.parametrize("kind", [PPO, DQN])
def test_algorithms_train_and_evaluate_on_it(kind):
    def corridor(copies):
        return VecNormalize(
            make_native_vec_env("CustomMaze-v0", copies, 0, layout="S..G", max_episode_steps=9)
        )

    settings = {"n_steps": 32} if kind is PPO else {"target_update_interval": 100, "train_freq": 1}
    callback = EvalCallback(corridor(2), eval_freq=250, verbose=0)
    model = kind("MlpPolicy", corridor(8), learning_rate=2e-3, gamma=0.8, seed=0, **settings)
    assert model.learn(4000, callback).ep_info_buffer[-1]["r"] == callback.last_mean_reward == 1


def test_hindsight_replay_gets_its_rewards_from_it():
    envs = make_native_vec_env("GoalMaze15-v0", 4, 0, layout="....", max_episode_steps=5)
    model = DQN("MultiInputPolicy", envs, replay_buffer_class=HerReplayBuffer, seed=0).learn(200)
    batch = model.replay_buffer.sample(200)
    there = batch.next_observations["achieved_goal"] == batch.next_observations["desired_goal"]
    np.testing.assert_allclose(batch.rewards[:, 0], there.all(axis=1).numpy() - 0.005, atol=1e-6)
    assert 0.3 < there.all(axis=1).float().mean() < 1


@pytest.mark.parametrize("env_id", ["SymbolRoom-v0", "GoalMaze15-v0", "Rover-v0"])
def test_our_wrappers_take_other_kinds_of_readings_alike(env_id):
    envs = [VecMapWrapper(each, TMGWR(), scale=1) for each in pair(env_id)]
    assert_same_steps(envs, 40)


def test_what_it_cannot_do_is_refused():
    with pytest.raises(ValueError, match="has no compiled batch"):
        make_native_vec_env("CartPole-v1", 2)
    with pytest.raises(AttributeError, match="give it to make_native_vec_env"):
        make_native_vec_env("sensorimotor_gym:Maze7-v0").set_attr("noise_variance", 1)

"""Learners on envs that are not ours."""

import gymnasium as gym
import numpy as np
import pytest
from minigrid.wrappers import ImgObsWrapper

import sensorimotor_agents as sa

MINIGRID = "minigrid:MiniGrid-Empty-6x6-v0"


class Echo(gym.Env):
    action_space = gym.spaces.MultiDiscrete([3, 2], start=[1, 0])
    observation_space = gym.spaces.Dict(last=action_space, flag=gym.spaces.MultiBinary(1))

    def reset(self, *, seed=None, options=None):
        return self.step(np.array([1, 0]))[::4]

    def step(self, action):
        return {"last": np.array(action), "flag": np.int8([action[1]])}, 0.0, False, False, {}


ENVS = {
    "MountainCar": lambda: gym.make("MountainCar-v0"),
    "Pendulum": lambda: gym.make("Pendulum-v1"),
    "FrozenLake": lambda: gym.make("FrozenLake-v1"),
    "Minigrid": lambda: ImgObsWrapper(gym.make(MINIGRID)),
    "Dict": Echo,
}


@pytest.mark.parametrize("kind", ["TMGWR", "GNG", "GWR", "TGNG", "BeliefMap"])
@pytest.mark.parametrize("name", ENVS)
def test_default_maps_are_neither_one_node_nor_a_node_a_sample(name, kind):
    env = sa.MapWrapper(ENVS[name](), getattr(sa, kind)())
    sa.random_walk(env, 3000, seed=0)
    assert 4 < env.learner.n_nodes < 1000


@pytest.mark.parametrize("kind", ["CBIM", "MemoryCBIM", "MapAgent"])
@pytest.mark.parametrize("name", ENVS)
def test_agents_learn_and_act(name, kind):
    env = ENVS[name]()
    agent = getattr(sa, kind)(env, seed=0).learn(600)
    assert agent.predict(env.reset(seed=0)[0])[0] in env.action_space


def test_what_cannot_work_is_refused_with_the_reason():
    with pytest.raises(ValueError, match=r"'mission' is a MissionSpace.*FilterObservation"):
        sa.CBIM(gym.make(MINIGRID))
    with pytest.raises(TypeError, match="wrap each copy"):
        sa.MapWrapper(gym.make_vec("CartPole-v1", 2), sa.TMGWR())

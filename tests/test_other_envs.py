"""Learners on envs that are not ours."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
from minigrid.wrappers import ImgObsWrapper
from stable_baselines3.common.vec_env import DummyVecEnv

import sensorimotor_agents as sa

MINIGRID = "minigrid:MiniGrid-Empty-6x6-v0"


class Echo(gym.Env):
    action_space = gym.spaces.MultiDiscrete([3, 2], start=[1, 0])
    observation_space = gym.spaces.Dict(last=action_space, flag=gym.spaces.MultiBinary(1))

    def reset(self, *, seed=None, options=None):
        return self.step(np.array([1, 0]))[::4]

    def step(self, action):
        return {"last": np.array(action), "flag": np.int8([action[1]])}, 0.0, False, False, {}


class Recorder(gym.Env):
    observation_space = gym.spaces.Box(0, 1, (1,))

    def __init__(self, action_space):
        self.action_space, self.taken = action_space, []

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.taken.append(action)
        return np.float32([len(self.taken) % 2]), 0.0, False, False, {}


HAS_TYPED_DISCRETE = "dtype" in inspect.signature(gym.spaces.Discrete).parameters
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


@pytest.mark.parametrize("kind", ["CBIM", "MemoryCBIM"])
@pytest.mark.parametrize("name", ENVS)
def test_curious_agents_learn_to_forecast(name, kind):
    env = ENVS[name]()
    agent, walk = getattr(sa, kind)(env, seed=0).learn(3000), sa.random_walk(ENVS[name](), 1000, 1)
    constant_guess = agent.sensors.read_all(walk.observations).var(axis=0).sum()
    assert sa.forecast_error(agent, walk) < 0.9 * constant_guess
    assert agent.predict(env.reset(seed=0)[0])[0] in env.action_space


@pytest.mark.parametrize("name", ENVS)
def test_map_agent_learns_a_map_that_forecasts(name):
    env = ENVS[name]()
    agent, walk = sa.MapAgent(env, seed=0).learn(3000), sa.random_walk(ENVS[name](), 1000, 1)
    readings, actions = (
        agent.sensors.read_all(walk.observations),
        list(map(agent.motors.number, walk.actions)),
    )
    agent.map.expect_actions(agent.motors.count)
    error = sa.forecast_error(
        agent.map, walk._replace(observations=readings, actions=np.array(actions))
    )
    assert error < 0.95 * readings.var(axis=0).sum()  # The lake's slips are most of its variance.
    assert agent.predict(env.reset(seed=0)[0])[0] in env.action_space


@pytest.mark.parametrize("kind", ["CBIM", "MemoryCBIM", "MapAgent"])
@pytest.mark.parametrize(
    ("space", "values"),
    [
        (gym.spaces.Box(-1, 1, (1,), np.int64), {-1, 0, 1}),
        (gym.spaces.Box(250, 255, (), np.uint8), set(range(250, 256))),
        (gym.spaces.Discrete(3, start=-5), {-5, -4, -3}),
        (gym.spaces.MultiDiscrete([[3], [2]], np.int8), {0, 1, 2}),
        (gym.spaces.MultiBinary(2), {0, 1}),
        *([(gym.spaces.Discrete(3, dtype=np.uint8), {0, 1, 2})] if HAS_TYPED_DISCRETE else []),
    ],
    ids=str,
)
def test_every_action_is_taken_in_its_spaces_own_type(kind, space, values):
    env = Recorder(space)
    agent = getattr(sa, kind)(env, seed=0).learn(500)
    batch, _ = agent.predict(np.zeros((2, 1), np.float32))
    assert all(np.asarray(a).dtype == space.dtype and a in space for a in [*env.taken, *batch])
    assert set(np.ravel(env.taken)) == values


@pytest.mark.parametrize("kind", ["CBIM", "FixWinCBIM", "MonoCBIM", "MemoryCBIM"])
def test_a_curious_agent_takes_as_many_actions_as_the_manual_says(kind):
    env = Recorder(gym.spaces.Discrete(65_536))
    agent = getattr(sa, kind)(env, seed=0).learn(30)
    assert agent.history.action.tolist() == env.taken
    assert max(env.taken) > 2**15
    assert len(np.unique(agent.forecast(np.zeros((3, 1)), [0, 1, 65_280], np.ones(3, bool)))) == 3


def test_an_env_may_change_its_action_in_place(tmp_path):
    recorder = Recorder(gym.spaces.Box(-1, 1, (1,)))
    env = gym.wrappers.TransformAction(recorder, lambda a: np.multiply(a, 3, out=a), None)
    sa.MapAgent(env, seed=0).learn(100)
    assert set(np.ravel(recorder.taken).round()) == {-2, 0, 2}
    agent = sa.CBIM(env, seed=0).learn(50)
    agent.save(tmp_path / "agent")
    sa.CBIM.load(tmp_path / "agent", env).learn(1)
    assert recorder.taken[-51:-1] == recorder.taken[-101:-51]


def test_wrappers_take_what_the_bare_env_takes():
    def pendulum():
        return gym.wrappers.ClipAction(gym.make("Pendulum-v1"))

    for env in (gym.make("Pendulum-v1"), pendulum()):
        wrapped = sa.CuriosityWrapper(sa.MapWrapper(env, sa.TMGWR()), sa.CBIM(env, seed=0))
        wrapped.reset(seed=0)
        for action in (np.float32([2.3]), [-9], np.array([0.0])):
            wrapped.step(action)
        assert wrapped.agent.history.action.ravel().tolist() == [2, -2, 0]
        assert wrapped.env.learner.actions_seen == 3
    envs = sa.VecMapWrapper(DummyVecEnv([pendulum]), sa.TMGWR())
    envs.reset(), envs.step(np.float32([[2.3]]))
    assert envs.learner.actions_seen == 3


def test_a_walk_records_unlike_parts():
    space = gym.spaces.Tuple([gym.spaces.Box(-1, 1, (2,)), gym.spaces.Discrete(3)], seed=0)
    env = gym.wrappers.TransformObservation(
        Recorder(gym.spaces.Discrete(2)), lambda _: space.sample(), space
    )
    walk = sa.random_walk(env, 20, seed=0)
    assert all(observation in space for observation in walk.observations)
    assert sa.CBIM(env, seed=0).learn(20).forecast(*walk.stream).shape == (20, 5)
    assert all(action in space for action in sa.random_walk(Recorder(space), 20, 0).actions)


def test_what_cannot_work_is_refused_with_the_reason():
    unbounded = gym.spaces.Box(-np.inf, np.inf, (1,))
    with pytest.raises(ValueError, match="needs finite bounds"):
        sa.CBIM(gym.wrappers.TransformAction(gym.make("Pendulum-v1"), np.tanh, unbounded))
    with pytest.raises(ValueError, match=r"'mission' is a MissionSpace.*FilterObservation"):
        sa.CBIM(gym.make(MINIGRID))
    with pytest.raises(TypeError, match="wrap each copy"):
        sa.MapWrapper(gym.make_vec("CartPole-v1", 2), sa.TMGWR())

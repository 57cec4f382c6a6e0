"""A setting that is assigned later takes effect, or is refused."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env

import sensorimotor_agents as sa
from saved_files import AGENTS, MAPS, knowledge
from sensorimotor_gym import ENV_IDS
from support import make

PARTS = """GasRegions ErrorRegions LocalExperts ElmanExpert MemoryExperts WindowedProgress
ReducibleError MapPlanner"""
MAZE = "Maze7-noisy-v0"
OWNERS = {
    **{name: getattr(sa, name) for name in MAPS + PARTS.split()},
    **{name: lambda name=name: getattr(sa, name)(make(MAZE)) for name in AGENTS},
    **{env_id: lambda env_id=env_id: make(env_id).unwrapped for env_id in ENV_IDS},
    "World": lambda: make(MAZE).unwrapped.world,
    "vector": lambda: gym.make_vec(MAZE, 2),
    "MapWrapper": lambda: sa.MapWrapper(make(MAZE), sa.TMGWR()),
    "CuriosityWrapper": lambda: sa.CuriosityWrapper(make(MAZE), sa.CBIM(make(MAZE))),
    "VecMapWrapper": lambda: sa.VecMapWrapper(make_vec_env(MAZE), sa.TMGWR()),
    "VecCuriosityWrapper": lambda: sa.VecCuriosityWrapper(make_vec_env(MAZE), sa.CBIM(make(MAZE))),
}
LIVE = {"max_nodes", "random_action_rate", "random_run", "candidates", "scale", "render_mode"}


@pytest.mark.parametrize("name", OWNERS)
def test_every_other_argument_reads_back_and_is_refused_with_advice(name):
    owner = OWNERS[name]()
    kinds = {type(owner), sa.CBIM if isinstance(owner, sa.CBIM) else type(owner)}
    settings = {setting for kind in kinds for setting in inspect.signature(kind).parameters}
    for setting in settings - {"settings"}:
        value = getattr(owner, setting)
        setattr(owner, setting, value)
        with pytest.raises(
            ValueError if setting in LIVE else AttributeError, match=setting
        ) as error:
            setattr(owner, setting, "other")
        assert setting in LIVE or "; " in str(error.value)
        assert getattr(owner, setting) is value


@pytest.mark.parametrize("name", MAPS)
def test_a_map_grows_once_its_limit_is_raised(name):
    walk, m = sa.paper_walk(make(MAZE), 3000, seed=0), getattr(sa, name)(max_nodes=10)
    with pytest.warns(sa.NodeLimitWarning):
        m.fit(*walk.stream)
    m.max_nodes = 20
    with pytest.warns(sa.NodeLimitWarning, match="max_nodes=20"):
        assert 10 < m.partial_fit(*walk.stream).n_nodes <= 20
    with pytest.raises(ValueError, match="max_nodes must be"):
        m.max_nodes = 5


@pytest.mark.parametrize(
    "setting", [{"random_action_rate": 1}, {"random_run": 7}, {"candidates": 1}]
)
def test_the_settings_of_a_choice_take_effect(setting):
    given, assigned, usual = (sa.CBIM(make(MAZE), seed=0, **s) for s in (setting, {}, {}))
    setattr(assigned, *next(iter(setting.items())))
    np.testing.assert_equal(knowledge(assigned.learn(900)), knowledge(given.learn(900)))
    assert not np.array_equal(assigned.history.action, usual.learn(900).history.action)


def test_a_bonus_and_a_render_mode_take_effect():
    env = sa.MapWrapper(make(MAZE), sa.TMGWR())
    env.scale, env.unwrapped.render_mode = 1, "ansi"
    env.reset(seed=0)
    assert env.step(1)[1] > 0
    assert "A" in env.render()
    env.scale = 0
    assert env.step(1)[1] == 0


def test_edits_that_nothing_would_notice_are_refused():
    envs = gym.make_vec(MAZE, 2)
    with pytest.raises(AttributeError, match="noise_variance cannot be changed"):
        envs.noise_variance = 1
    for array in (envs.single.world.rewards, envs.single.layout.walls, envs.single.positions):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1

"""Ctrl-C, raised at chosen lines of this project's code."""

import contextlib
import linecache
import signal
import sys

import gymnasium as gym
import numpy as np
import pytest

import sensorimotor_agents as sa
from saved_files import MAPS, env_of, knowledge
from support import make, open_maze

WALK = sa.paper_walk(open_maze("maze7"), 4000, seed=0)


@pytest.fixture(autouse=True)
def usual_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@contextlib.contextmanager
def ctrl_c_after(lines):
    def trace(frame, event, _):
        nonlocal lines
        if "sensorimotor_" not in frame.f_code.co_filename:
            return None
        # Python never runs a handler between a block and the exit of its `with`.
        if event == "line" and (lines := lines - 1) <= 0 and not is_with(frame):
            sys.settrace(None)
            signal.raise_signal(signal.SIGINT)
        return trace

    sys.settrace(trace)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield
    finally:
        sys.settrace(None)


def is_with(frame):
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno).lstrip().startswith("with ")


def assert_whole(m, path):
    m.save(path)
    m = type(m).load(path).partial_fit(*sa.paper_walk(open_maze("maze7"), 4000, seed=1).stream)
    assert sa.purity(m.predict(*WALK.stream), WALK.states) > 0.8
    assert m.n_nodes < 1.5 * type(m)().fit(*WALK.stream).n_nodes


@pytest.mark.parametrize("name", MAPS)
def test_in_partial_fit(name, tmp_path):
    getattr(sa, name)().fit(*WALK.stream)
    for lines in np.geomspace(20, 6000, 25):
        m = getattr(sa, name)()
        with ctrl_c_after(lines):
            m.partial_fit(*(part[:1100] for part in WALK.stream))
        assert_whole(m, tmp_path / "map")


@pytest.mark.parametrize("name", ["TMGWR", "BeliefMap"])
def test_in_a_wrappers_steps(name, tmp_path):
    env = sa.MapWrapper(open_maze("maze7"), getattr(sa, name)())
    sa.paper_walk(sa.MapWrapper(open_maze("maze7"), getattr(sa, name)()), 1100, seed=0)
    env.reset(seed=0)
    for action, lines in zip(
        WALK.actions, np.random.default_rng(0).integers(300, size=2500), strict=False
    ):
        with ctrl_c_after(lines):
            env.step(action)
    score = sa.score_map(env.learner, WALK, env.unwrapped.world)
    assert (score.purity, score.nodes) == (1, 40)
    assert score.link_error < 1e-4
    assert_whole(env.learner, tmp_path / "map")


def test_a_long_stream_is_left_early_and_ends_where_it_was_cut():
    m, line = sa.TMGWR(unit=1), np.arange(200_000) // 1000
    sa.TMGWR(unit=1).fit([0, 1], [0])
    with ctrl_c_after(150):
        m.fit(line, np.zeros_like(line))
    assert 10 < m.n_nodes < 100
    assert len(m.links) == len(m.partial_fit([500], [0]).links)


@pytest.mark.parametrize("name", ["CBIM", "MapAgent"])
def test_in_learn(name):
    class Interrupted(gym.Wrapper):
        steps = 0

        def step(self, action):
            self.steps += 1
            if self.steps == 333:
                signal.raise_signal(signal.SIGINT)
            return self.env.step(action)

    agent = getattr(sa, name)(Interrupted(env_of(name)), seed=0)
    with pytest.raises(KeyboardInterrupt):
        agent.learn(1000)
    assert agent.num_timesteps == 333
    unbroken = getattr(sa, name)(env_of(name), seed=0).learn(1000)
    np.testing.assert_equal(knowledge(agent.learn(667)), knowledge(unbroken))


def test_a_programs_own_handler_is_called_and_may_let_learning_go_on():
    calls, agent = [], sa.CBIM(make("Bluebot-v0"), seed=0)
    signal.signal(signal.SIGINT, lambda *_: calls.append(agent.num_timesteps))
    agent.learn(9, lambda: signal.raise_signal(signal.SIGINT) if agent.num_timesteps == 4 else None)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert (calls, agent.num_timesteps) == ([4], 9)

import json
import os
import signal
import zipfile

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sensorimotor_agents as sa
from sensorimotor_agents import saving
from support import ROOT, make, python

MAPS = ["TMGWR", "GNG", "GWR", "TGNG", "BeliefMap"]
AGENTS = ["CBIM", "FixWinCBIM", "MonoCBIM", "MemoryCBIM", "MapAgent"]
WALK = sa.paper_walk(make("Maze7-noisy-v0"), 2500, seed=0)


def env_of(name):
    return make("Maze7-noisy-v0") if name == "MapAgent" else make("Bluebot-v0", continuous=True)


def knowledge(learner):
    if isinstance(learner, sa.CBIM):
        return learner.history
    m = getattr(learner, "map", learner)
    return m.node_ids, m.prototypes, m.links


@settings(max_examples=20)
@given(name=st.sampled_from(MAPS), cut=st.integers(1, 2499))
def test_a_loaded_map_goes_on_as_if_unbroken(name, cut, tmp_path_factory):
    kind, path = getattr(sa, name), tmp_path_factory.mktemp("maps") / "map"
    kind().fit(*(part[:cut] for part in WALK.stream)).save(path)
    loaded = kind.load(path).partial_fit(*(part[cut:] for part in WALK.stream))
    np.testing.assert_equal(knowledge(loaded), knowledge(kind().fit(*WALK.stream)))


def test_agents_go_on_in_a_new_process_as_if_unbroken(tmp_path):
    for name in AGENTS:
        getattr(sa, name)(env_of(name), seed=0).learn(1234).save(tmp_path / name)
    script = """
from test_saving import *
for name in AGENTS:
    getattr(sa, name).load(name, env=env_of(name)).learn(900).save(name)
"""
    python("-c", script, cwd=tmp_path, PYTHONPATH=str(ROOT / "tests"))
    for name in AGENTS:
        loaded = getattr(sa, name).load(tmp_path / name, env=env_of(name))
        unbroken = getattr(sa, name)(env_of(name), seed=0).learn(2134)
        np.testing.assert_equal(knowledge(loaded), knowledge(unbroken))


@pytest.mark.parametrize("name", MAPS + AGENTS)
def test_files_of_format_1_open_and_go_on(name):
    """The fixtures learned 300 steps with seed 0, and are never rewritten."""
    kind, path = getattr(sa, name), ROOT / "tests" / "saved" / f"{name}-1.npz"
    if name in MAPS:
        m = kind.load(path)
        assert sa.purity(m.predict(*(p[:300] for p in WALK.stream)), WALK.states[:300]) > 0.6
        assert m.partial_fit(*(part[300:] for part in WALK.stream)).n_nodes >= 30
    else:
        assert kind.load(path, env=env_of(name)).learn(200).num_timesteps == 500


def test_a_bad_file_says_what_is_wrong(tmp_path, monkeypatch):
    path = tmp_path / "map"
    sa.TMGWR().fit(*WALK.stream).save(path)
    whole = path.read_bytes()
    with pytest.raises(ValueError, match="holds a TMGWR, not a GNG"):
        sa.GNG.load(path)
    flipped = whole[:3000] + bytes([whole[3000] ^ 1]) + whole[3001:]
    for content, message in [
        (whole[:-9], "cut short"),
        (flipped, "damaged"),
        (b"a,b\n", "foreign"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            sa.TMGWR.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data", json.dumps({}))
    with pytest.raises(ValueError, match="foreign"):
        sa.TMGWR.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(saving, "VERSION", 99)
        sa.TMGWR().save(path)
    with pytest.raises(ValueError, match="newer format 99"):
        sa.TMGWR.load(path)
    with pytest.raises(ValueError, match="is for 3 sensors"):
        sa.CBIM.load(ROOT / "tests/saved/CBIM-1.npz", env=make("Maze7-v0"))


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    m = sa.TMGWR().fit(*WALK.stream)
    m.save(tmp_path / "map")
    monkeypatch.setattr(os, "fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        sa.TMGWR().save(tmp_path / "map")
    assert sa.TMGWR.load(tmp_path / "map").n_nodes == m.n_nodes
    assert os.listdir(tmp_path) == ["map"]


@pytest.mark.parametrize("name", ["CBIM", "MapAgent"])
def test_ctrl_c_leaves_the_agent_whole(name):
    class Interrupted(gym.Wrapper):
        steps = 0

        def step(self, action):
            self.steps += 1
            if self.steps == 333:
                signal.raise_signal(signal.SIGINT)
            return self.env.step(action)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    agent = getattr(sa, name)(Interrupted(env_of(name)), seed=0)
    with pytest.raises(KeyboardInterrupt):
        agent.learn(1000)
    signal.signal(signal.SIGINT, before)
    assert agent.num_timesteps == 333
    unbroken = getattr(sa, name)(env_of(name), seed=0).learn(1000)
    np.testing.assert_equal(knowledge(agent.learn(667)), knowledge(unbroken))

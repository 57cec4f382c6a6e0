import dataclasses
import json
import os
import re
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sensorimotor_agents as sa
from saved_files import (
    AGENTS,
    FILES,
    FOLDER,
    MAPS,
    answers,
    env_of,
    knowledge,
    load,
    released_answers,
)
from sensorimotor_agents.saving import file as saving
from sensorimotor_gym.files import replacing
from support import ROOT, make, python

WALK = sa.paper_walk(make("Maze7-noisy-v0"), 2500, seed=0)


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
from saved_files import *
for name in AGENTS:
    getattr(sa, name).load(name, env=env_of(name)).learn(900).save(name)
"""
    python("-c", script, cwd=tmp_path, PYTHONPATH=str(ROOT / "tests"))
    for name in AGENTS:
        loaded = getattr(sa, name).load(tmp_path / name, env=env_of(name))
        unbroken = getattr(sa, name)(env_of(name), seed=0).learn(2134)
        np.testing.assert_equal(knowledge(loaded), knowledge(unbroken))


def assert_no_worse(name, found, expected):
    """Takes out the answers that BeliefMap's method has a say in, and compares their quality."""
    walk = sa.random_walk(env_of(name), 100, seed=1)
    clean = env_of(name).unwrapped.world.observations[walk.states[1:]]
    goes_on = ~walk.episode_starts[1:]
    new, old = (each.pop("forecast")[:-1][goes_on] for each in (found, expected))
    assert np.median(np.abs(new - old)) < 1e-3
    assert np.square(new - clean[goes_on]).mean() < np.square(old - clean[goes_on]).mean() + 1e-3
    if "actions" in expected:  # Each answers an episode's first reading, which may be a stray.
        new, old = (np.array(each.pop("actions")) for each in (found, expected))
        is_clean = (walk.observations % 1 == 0).all(axis=1)
        np.testing.assert_equal(new[is_clean], old[is_clean])
        assert np.mean(new == old) > 0.95
    new, old = (each.pop("later ids") for each in (found, expected))
    assert abs(len(new) - 40) <= abs(len(old) - 40)
    new, old = (each.pop("later links") for each in (found, expected))
    assert abs(len(new) - 160) <= abs(len(old) - 160) + 2


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", FILES)
def test_saved_files_answer_as_the_first_release_did(name, version):
    found, expected = (
        answers(name, load(name, FOLDER / f"{name}-{version}.npz")),
        released_answers(name),
    )
    assert found.keys() == expected.keys()
    if "Map" in name:
        assert_no_worse(name, found, expected)
    if name == "MemoryCBIM":  # It goes on learning by another method.
        new, old = (each.pop("later errors")[-20:].mean() for each in (found, expected))
        assert new < 1.1 * old
    for question, answer in expected.items():
        # MemoryCBIM's float32 sums are grouped differently on other processors.
        np.testing.assert_allclose(found[question], answer, atol=1e-4, err_msg=question)


@pytest.mark.parametrize("name", FILES)
def test_a_file_holds_only_plain_arrays_that_the_manual_lists(name, tmp_path):
    load(name, FOLDER / f"{name}-1.npz").save(tmp_path / "file")
    page = (ROOT / "docs" / "saving.md").read_text("utf-8")
    rows = [re.findall(r"`([\w/]+)`", line) for line in page.splitlines() if line.startswith("| `")]
    listed = {f"{row[0]}{word}" for row in rows for word in row[1:]}
    with np.load(tmp_path / "file") as file, np.load(FOLDER / f"{name}-2.npz") as fixture:
        assert set(file) == set(fixture)
        assert {key.replace("map/stream", "stream") for key in file} - listed == {"header"}
        assert all(file[key].dtype.kind in "fiu" for key in file)
        assert not re.search(r'"_|sensorimotor_', file["header"].tobytes().decode())


def test_any_flipped_byte_is_noticed_or_does_not_matter(tmp_path):
    m, path = sa.TMGWR().fit(*(part[:40] for part in WALK.stream)), tmp_path / "map"
    m.save(path)
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 7):
        path.write_bytes(
            whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        )
        try:
            np.testing.assert_equal(knowledge(sa.TMGWR.load(path)), knowledge(m))
        except ValueError:
            refused += 1
    assert refused > len(whole) / 14


def test_a_subclass_keeps_what_it_added(tmp_path):
    class Named(sa.CBIM):
        def __init__(self, label):
            super().__init__(env_of("CBIM"), window=2, seed=0)
            self.label, self.marks = label, np.arange(3)

    Named("mine").learn(50).save(tmp_path / "agent")
    loaded = Named.load(tmp_path / "agent", env_of("CBIM"))
    assert (loaded.label, loaded.marks.tolist(), loaded.window) == ("mine", [0, 1, 2], 2)


def test_added_attributes_and_fields_come_back_as_they_were(tmp_path):
    @dataclasses.dataclass(kw_only=True, eq=False)
    class Labelled(sa.TMGWR):
        labels: dict

    Labelled(labels={3: ("door", -np.inf)}).fit(*WALK.stream).save(tmp_path / "map")
    assert Labelled.load(tmp_path / "map").labels == {3: ("door", -np.inf)}
    agent = sa.MapAgent(env_of("MapAgent")).learn(9)
    agent.map.visits = {7: [np.arange(2)]}
    agent.save(tmp_path / "agent")
    assert sa.MapAgent.load(tmp_path / "agent", agent.env).map.visits[7][0].tolist() == [0, 1]
    agent.log = print
    with pytest.raises(TypeError, match="cannot be saved"):
        agent.save(tmp_path / "agent")


def test_a_killed_save_leaves_no_draft_after_the_next(tmp_path):
    script = """
import os, sensorimotor_agents as sa
os.fsync = lambda _: os._exit(9)
sa.TMGWR().save("one")
"""
    assert python("-c", script, cwd=tmp_path, check=False).returncode == 9
    assert [path.suffix for path in tmp_path.iterdir()] == [".part"]
    with replacing(tmp_path / "slow") as file:
        sa.TMGWR().save(tmp_path / "other")
        file.write(b"still being written")
    assert sorted(os.listdir(tmp_path)) == ["other", "slow"]


def test_a_bad_file_says_what_is_wrong(tmp_path, monkeypatch):
    path = tmp_path / "map"
    sa.TMGWR().fit(*WALK.stream).save(path)
    whole = path.read_bytes()
    with pytest.raises(ValueError, match="holds a TMGWR, not a GNG"):
        sa.GNG.load(path)
    place = whole.index(b"nodes/prototype.npy") + 300
    flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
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

import re
import warnings

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensorimotor_agents
from sensorimotor_agents import TMGWR
from sensorimotor_agents.maps.graph.index import nearest
from sensorimotor_agents.maps.graph.links import live_links
from sensorimotor_agents.maps.graph.nodes import NONE, live_slots
from sensorimotor_gym.compiling.backend import backend


@given(
    seed=st.integers(0, 1000),
    name=st.sampled_from(["TMGWR", "GNG", "GWR", "TGNG"]),
    sensors=st.integers(1, 5),
    max_age=st.integers(1, 6),
    max_nodes=st.integers(2, 400),
)
def test_the_store_stays_whole_under_churn(seed, name, sensors, max_age, max_nodes):
    rng = np.random.default_rng(seed)
    m = getattr(sensorimotor_agents, name)(unit=1, max_age=max_age, max_nodes=max_nodes)
    gone, present = set(), set()
    for _ in range(4):
        stream = rng.normal(0, 2, (500, sensors)), rng.integers(2, size=500), rng.random(500) < 0.02
        with warnings.catch_warnings(action="ignore"):
            ids = set(m.partial_fit(*stream).node_ids)
        gone, present = gone | (present - ids), ids
        assert not gone & present
    graph, slots = m._graph, live_slots(m._graph)
    sources, links = live_links(graph)
    assert len(present) == len(slots) == m.n_nodes <= max_nodes
    assert len(links) == graph.tally["links"][0] == (graph.links["target"] != NONE).sum()
    assert len(np.unique(m.links, axis=0)) == len(links)
    assert set(links["target"]) <= set(slots)
    incoming = np.bincount(links["target"][links["target"] != sources], minlength=len(graph.nodes))
    np.testing.assert_array_equal(graph.nodes["incoming"][slots], incoming[slots])
    np.testing.assert_array_equal(graph.index.slots.ravel()[graph.index.seats[slots]], slots)


@given(seed=st.integers(0, 1000), sensors=st.integers(1, 6), spread=st.sampled_from([1, 10, 300]))
def test_the_index_finds_the_nearest_node(seed, sensors, spread):
    rng = np.random.default_rng(seed)
    m = TMGWR(unit=1, observation_weight=1, winner_rate=0.5, max_age=1)
    m.fit(rng.normal(0, spread, (3000, sensors)), np.zeros(3000, int))
    probes = rng.normal(0, 1.5 * spread, (100, sensors))
    distances = np.linalg.norm(probes[:, None] - m.prototypes, axis=2)
    found = np.searchsorted(m.node_ids, m.predict(probes, np.zeros(100, int)))
    np.testing.assert_allclose(distances[np.arange(100), found], distances.min(axis=1), atol=1e-3)


@pytest.mark.skipif(numba.config.BOUNDSCHECK, reason="bounds checks rule vector instructions out")
def test_the_winner_search_compiles_to_vector_instructions():
    graph = TMGWR().fit([[0, 0], [1, 0]], [0])._graph
    search = numba.njit(**backend.OPTIONS)(lambda index, query: nearest(index, query, True))
    assert search(graph.index, np.array([1.0, 0, 1, 0])) == (1, 0)
    (code,) = search.inspect_llvm().values()
    assert re.search(r"fmul <\d+ x float>", code), "the distances are not vectorised"
    assert re.search(r"llvm\.smin\.v\d+i64", code), "the minimum is not vectorised"

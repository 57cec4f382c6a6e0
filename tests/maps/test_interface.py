"""One suite of checks for every map."""

import copy
import functools
import pickle

import networkx as nx
import numpy as np
import pytest

import sensorimotor_agents
from sensorimotor_agents import NodeLimitWarning, paper_walk, purity
from support import make, open_maze

NAMES = ["TMGWR", "GNG", "GWR", "TGNG", "BeliefMap"]
WALK = paper_walk(make("Maze7-noisy-v0"), 5000, seed=0)
TEST = paper_walk(make("Maze7-noisy-v0"), 600, seed=1)


@pytest.fixture(params=NAMES)
def kind(request):
    return getattr(sensorimotor_agents, request.param)


def contents(m):
    return m.node_ids, m.prototypes, m.links, m.predict(*TEST.stream)


def test_the_result_does_not_depend_on_how_the_stream_is_cut(kind):
    whole, pieces = kind(seed=0).fit(*WALK.stream), kind(seed=0)
    cuts = [1, 2, 7, 7, 130, 1024, 1025, 3000]
    for part in zip(*(np.split(array, cuts) for array in WALK.stream), strict=True):
        pieces.partial_fit(*part)
    np.testing.assert_equal(contents(pieces), contents(whole))


def test_stepping_is_fitting(kind):
    m = kind(seed=0)
    context = m.new_context()
    for t, observation in enumerate(WALK.observations):
        m.step(context, observation, None if WALK.episode_starts[t] else WALK.actions[t - 1])
    np.testing.assert_equal(contents(m), contents(kind(seed=0).fit(*WALK.stream)))


def test_fit_starts_again(kind):
    again = kind().fit(TEST.observations[:, :1], TEST.actions).fit(*WALK.stream)
    np.testing.assert_equal(contents(again), contents(kind().fit(*WALK.stream)))


def test_predict_is_causal_and_learns_nothing(kind):
    m, untouched = kind().fit(*WALK.stream), kind().fit(*WALK.stream)
    nodes = m.predict(*TEST.stream)
    for end in (1, 50, 333):
        early = m.predict(
            TEST.observations[:end], TEST.actions[: end - 1], TEST.episode_starts[:end]
        )
        np.testing.assert_array_equal(early, nodes[:end])
    more = TEST.observations, TEST.actions
    np.testing.assert_equal(contents(m.partial_fit(*more)), contents(untouched.partial_fit(*more)))


def test_the_graph_is_on_the_ids_of_predict(kind):
    m = kind().fit(*WALK.stream)
    graph = m.to_networkx()
    assert isinstance(graph, nx.MultiDiGraph)
    assert set(m.predict(*TEST.stream)) <= set(graph) == set(m.node_ids)
    assert all(prototype.shape == (2,) for _, prototype in graph.nodes(data="prototype"))
    actions = {action for *_, action in graph.edges(data="action")}
    assert actions == ({0, 1, 2, 3} if m.has_action_links else {None})
    assert m.has_action_links or all(graph.has_edge(b, a) for a, b in graph.edges())


def test_nothing_is_linked_across_a_break(kind):
    lap = np.arange(6.0)[:, None]
    flagged = kind().fit(np.tile(lap, (30, 1)), np.zeros(180, int), np.arange(180) % 6 == 0)
    cut = kind()
    for _ in range(30):
        cut.partial_fit(lap, np.zeros(5, int))
    for m in (flagged, cut):
        place = dict(zip(m.node_ids, m.prototypes[:, 0].round(), strict=True))
        linked = sorted((place[a], place[b]) for a, b, _ in m.links)
        if kind.has_action_links:
            assert linked == [(i, i + 1) for i in range(5)]
        else:  # Links by nearness do not depend on breaks.
            assert {(0, 1), (4, 5)} <= set(linked)
            assert not {(5, 0), (0, 5)} & set(linked)


@pytest.mark.parametrize("units", [0.01, 100, (0.001, 50)])
def test_defaults_work_in_any_units(kind, units):
    walk = paper_walk(open_maze("maze7"), 20_000, seed=0)
    readings = (walk.observations + 300) * np.array(units)
    nodes = kind().fit(readings, walk.actions).predict(readings, walk.actions)
    assert purity(nodes, walk.states) > 0.8


def test_reaching_the_limit_warns(kind):
    with pytest.warns(NodeLimitWarning, match="max_nodes=10"):
        assert kind(max_nodes=10).fit(*WALK.stream).n_nodes <= 10


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_goes_on_alike(kind, clone):
    m = kind().fit(*TEST.stream)
    twin = clone(m)
    np.testing.assert_equal(*(contents(each.partial_fit(*WALK.stream)) for each in (twin, m)))


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        (([[0, 0], [np.nan, 0]], [0, 0]), r"observations\[1, 0\] is nan"),
        (([[0, np.inf]], [0]), "is inf"),
        (([[0, 0, 0]], [0]), r"shape \(steps, 2\), got \(1, 3\)"),
        (([["a", "b"]], [0]), "table of numbers"),
        (([[0, 0]], [-1]), "unknown action -1"),
        (([[0, 0]], [0.5]), "unknown action 0.5"),
        (([[0, 0]], [4]), "unknown action 4"),
        (([[0, 0]], [0, 0]), "need 1 actions"),
        (([[0, 0]], [0], [True, False]), "episode_starts must be 1 booleans"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(kind, stream, message):
    m, untouched = (kind(n_actions=4).fit(*TEST.stream) for _ in range(2))
    for method in (m.partial_fit, m.predict):
        with pytest.raises(ValueError, match=message):
            method(*stream)
    assert pickle.dumps(m) == pickle.dumps(untouched)


def test_bad_steps_and_settings_are_named(kind):
    m = kind()
    with pytest.raises(ValueError, match="learned nothing yet"):
        m.predict(*TEST.stream)
    context = m.new_context()
    m.step(context, np.zeros(2), None)
    for observation, action in [
        (np.zeros(3), 0),
        (np.zeros(1), 0),
        (np.full(2, np.nan), 0),
        ([0, 0], -2),
    ]:
        with pytest.raises(ValueError, match="must"):
            m.step(context, observation, action)
    with pytest.raises(ValueError, match=r"max_nodes .* got 0"):
        kind(max_nodes=0)


def test_a_table_by_node_follows_the_map_through_its_restarts(kind):
    m, table, restarts, detours = kind(), {}, 0, []
    context, readings = m.new_context(), WALK.observations * 100.0
    for t in range(1100):
        node = m.step(context, readings[t], None if WALK.episode_starts[t] else WALK.actions[t - 1])
        if m.restarts > restarts > 0:
            new = m.renumbering()
            assert set(new.values()) <= set(m.node_ids)
            assert not new.keys() & set(m.node_ids)
            followed = {new[old]: reading for old, reading in table.items() if old in new}
            gaps = np.linalg.norm(m.prototypes[:, None] - list(followed.values()), axis=2)
            rows = np.searchsorted(m.node_ids, list(followed))
            detours += (gaps[rows, np.arange(len(rows))] - gaps.min(axis=0)).tolist()
            table = followed
        restarts, table[node] = m.restarts, m.prototypes[np.searchsorted(m.node_ids, node)]
    assert restarts > 1
    assert np.mean(detours) < 20  # A fifth of a cell further than the nearest new node.


def test_a_context_serves_one_map_and_outlives_a_new_fit(kind):
    m = kind().fit(*TEST.stream)
    context = m.new_context()
    m.step(context, TEST.observations[0], None)
    with pytest.raises(ValueError, match="not one of this map's"):
        kind().fit(*TEST.stream).step(context, TEST.observations[1], 0)
    twin = copy.deepcopy(context)
    assert len({m.step(each, TEST.observations[1], 1, False) for each in (context, twin)}) == 1
    m.fit(np.arange(9.0)[:, None], np.zeros(9, int))
    assert m.step(context, [4.0], 0, False) in m.node_ids


def test_a_route_leads_from_one_observation_to_another(kind):
    env = open_maze("maze7", 0 if kind.has_action_links else 0.05, noise_probability=1)
    m, world = kind().fit(*paper_walk(env, 20_000, seed=0).stream), env.unwrapped.world
    nodes, actions = m.route([1, 1], np.array([7.1, 6.9]))
    assert (nodes[0], nodes[-1]) == (m.predict([[1, 1]], [0])[0], m.predict([[7.1, 6.9]], [0])[0])
    assert set(zip(nodes, nodes[1:], actions, strict=False)) <= set(map(tuple, m.links.tolist()))
    if m.has_action_links:
        assert len(actions) == 12
        end = functools.reduce(lambda state, action: world.next_states[state, action], actions, 0)
        assert world.observations[end].tolist() == [7, 7]
    assert m.route([1, 1], [1, 1]) == ([nodes[0]], [])


@pytest.mark.parametrize("name", ["TMGWR", "BeliefMap"])
def test_a_route_that_the_map_does_not_know_is_refused(name):
    m = getattr(sensorimotor_agents, name)()
    for _ in range(30):
        m.partial_fit(np.arange(6.0), np.zeros(5, int))
    assert m.route(0, 5).actions == [0] * 5
    with pytest.raises(ValueError, match="knows no way"):
        m.route(5, 0)
    with pytest.raises(ValueError, match="shape"):
        m.route([0, 0], 5)


def test_a_long_fit_can_show_its_progress_and_a_summary_its_size(kind, capsys):
    m = kind().fit(*WALK.stream, progress_bar=True)
    assert "100%" in capsys.readouterr().out
    assert f"has {m.n_nodes} nodes and {m.n_links} links, in one piece." in m.summary()


@pytest.mark.parametrize(("size", "dtype"), [(24, np.uint8), (24, np.float32), (128, np.uint8)])
def test_pictures_are_taken_as_they_come(kind, size, dtype, tmp_path):
    rng, steps = np.random.default_rng(0), 1500 if size == 24 else 200
    views = rng.integers(20, 236, (6, 4, 4, 3)).repeat(size // 4, axis=1).repeat(size // 4, axis=2)
    actions = rng.integers(2, size=steps)
    states = np.cumsum(np.roll(2 * actions - 1, 1)) % 6
    pictures = (views[states] + rng.integers(-20, 20, (steps, size, size, 3))).astype(dtype)
    m, stepped = kind().fit(pictures, actions), kind()
    nodes = m.predict(pictures, actions)
    assert purity(nodes, states) > (0.95 if steps > 200 else 0.45)  # GNG grows slowly.
    assert m.n_nodes < 60
    assert m.forecast(pictures[:5], actions[:5]).shape == (5, size * size * 3)
    if steps > 200:
        found = m.prototypes[np.searchsorted(m.node_ids, nodes)]
        assert np.abs(found - views[states].reshape(steps, -1)).mean() < 8
    context = stepped.new_context()
    for t, picture in enumerate(pictures):
        stepped.step(context, picture, actions[t - 1] if t else None)
    np.testing.assert_equal(stepped.prototypes, m.prototypes)
    m.save(tmp_path / "map")
    loaded = kind.load(tmp_path / "map")
    np.testing.assert_equal(
        *(x.partial_fit(pictures[:99], actions[:99]).prototypes for x in (m, loaded))
    )

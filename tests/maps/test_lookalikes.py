import numpy as np
import pytest

from sensorimotor_agents import (
    BeliefMap,
    NodeLimitWarning,
    bayes_accuracy,
    paper_walk,
    purity,
    random_walk,
    score_map,
)
from support import make, open_maze, random_maze

ROOM = np.zeros((6, 8))
FIRST_PERSON = {"motion": "turning", "noise_probability": 1}


def test_the_toys_ten_states_are_found():
    train, test = (random_walk(make("OverheatingToy-v0"), 8000, seed) for seed in (0, 1))
    m = BeliefMap().fit(*train.stream)
    assert (m.n_nodes, purity(m.predict(*test.stream), test.states)) == (10, 1)


def test_chance_is_not_taken_for_hidden_state():
    walk = random_walk(make("Maze7-v0", slip_probability=0.2), 8000, seed=0)
    assert BeliefMap().fit(*walk.stream).n_nodes == 40


@pytest.mark.parametrize("steps", [5000, 50_000])
@pytest.mark.parametrize("seed", [930, 931, 932])
def test_a_room_of_four_symbols(seed, steps):
    env, looks = open_maze(ROOM), np.eye(4)[np.random.default_rng(seed).integers(4, size=48)]
    train, test = random_walk(env, steps, seed), random_walk(env, 10_000, seed + 10)
    m = BeliefMap().fit(looks[train.states], train.actions)
    assert purity(m.predict(looks[test.states], test.actions), test.states) >= 0.99
    assert m.n_nodes <= 55


def test_the_aliased_maze():
    env = make("Maze15-aliased-v0")
    m = BeliefMap().fit(*paper_walk(env, 130_000, 930).stream)
    score = score_map(m, paper_walk(env, 20_000, 931), env.unwrapped.world)
    assert score.purity >= 0.99
    assert score.links_found >= 0.95


@pytest.mark.parametrize(
    ("side", "settings", "steps", "points"),
    [
        (0, {"sensor": "symbols", "misread_probability": 0.1}, 50_000, 1),
        (0, {"sensor": "symbols", "misread_probability": 0.05, "slip_probability": 0.1}, 50_000, 3),
        (9, {"sensor": "walls", "misread_probability": 0.05}, 50_000, 2),
        (7, {"sensor": "ranges", "slip_probability": 0.05, **FIRST_PERSON}, 100_000, 4),
        (7, {"sensor": "camera", "image_size": 24, **FIRST_PERSON}, 30_000, 1),
    ],
    ids=["misread", "slippery", "walls", "ranges", "camera"],
)
def test_look_alikes_with_noise_come_near_the_bayes_limit(side, settings, steps, points):
    layout = random_maze(933, side) if side else ROOM
    env = open_maze(layout, 0.01 * ("motion" in settings), **settings)
    world, test = env.unwrapped.world, random_walk(env, 10_000, 935)
    score = score_map(BeliefMap().fit(*random_walk(env, steps, 934).stream), test, world)
    assert score.purity >= bayes_accuracy(world, test) - points / 100
    assert score.nodes <= 1.2 * world.n_states


def test_two_rooms_that_are_alike_throughout_are_told_apart():
    """A ring of look-alike corridors, in which only the way in says where one will come out."""
    looks, rng = np.array([0, 1, 2, 3, 4, 5, 6, 7, 1, 2, 3, 4, 5, 6]), np.random.default_rng(0)
    actions = rng.integers(2, size=(2, 20_000))
    train, test = (np.cumsum(np.roll(2 * row - 1, 1)) % 14 for row in actions)
    m = BeliefMap().fit(looks[train], actions[0])
    assert m.n_nodes == 14
    assert purity(m.predict(looks[test], actions[1]), test) > 0.99


def test_nodes_keep_their_ids_once_the_map_no_longer_restarts():
    walk = random_walk(open_maze(ROOM, sensor="symbols"), 7000, 0)
    m = BeliefMap().fit(*(part[:1100] for part in walk.stream))
    ids, restarts, looks = m.node_ids, m.restarts, m.prototypes
    assert not m.may_restart
    m.partial_fit(*(part[1100:] for part in walk.stream))
    kept = np.isin(ids, m.node_ids)
    assert (m.n_nodes, m.restarts) == (48, restarts)
    assert kept.mean() > 0.5
    np.testing.assert_allclose(
        m.prototypes[np.searchsorted(m.node_ids, ids[kept])], looks[kept], atol=0.01
    )
    assert set(m.renumbering().values()) <= set(m.node_ids)


def test_clones_beyond_the_limit_give_a_warning():
    walk = random_walk(open_maze(ROOM, sensor="symbols"), 5000, 0)
    with pytest.warns(NodeLimitWarning, match="max_nodes=10"):
        assert BeliefMap(max_nodes=10).fit(*walk.stream).n_nodes <= 10


@pytest.mark.parametrize("cut", [777, 2000, 2500])
def test_a_map_of_look_alikes_resumes_exactly_from_a_file(cut, tmp_path):
    walk = random_walk(make("SymbolRoom-v0"), 5000, 0)
    BeliefMap().fit(*(part[:cut] for part in walk.stream)).save(tmp_path / "map")
    loaded = BeliefMap.load(tmp_path / "map").partial_fit(*(part[cut:] for part in walk.stream))
    whole = BeliefMap().fit(*walk.stream)
    np.testing.assert_equal(loaded.links, whole.links)
    assert loaded.score(*walk.stream) == whole.score(*walk.stream)

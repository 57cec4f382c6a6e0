import math

import numpy as np
import pytest

from sensorimotor_agents import BeliefMap, forecast_error, paper_walk, score_map
from sensorimotor_agents.maps.belief import filter as belief_filter
from sensorimotor_agents.maps.belief import model
from sensorimotor_agents.maps.graph.links import link_shares, live_links
from support import open_maze, random_maze, rewire


def learn(env, seed, steps=20_000, change=lambda readings: readings):
    train, test = (paper_walk(env, steps, seed + offset) for offset in (0, 1))
    m = BeliefMap().fit(change(train.observations), train.actions)
    world = env.unwrapped.world
    score = score_map(m, test._replace(observations=change(test.observations)), world)
    return score._replace(nodes=score.nodes / world.n_states)


def assert_true_map(score):
    assert score.purity >= 0.99
    assert score.link_error <= 0.02
    assert score.links_found >= 0.95
    assert score.nodes == pytest.approx(1, abs=0.05)


def test_the_noise_model_by_hand():
    numbers = {"tight": 0.25, "wide": 3.75, "tight_share": 0.8}
    tight, wide = model.log_likelihoods(numbers, 1.0, 0.25, 2)
    assert math.exp(tight) == pytest.approx(0.8 * math.exp(-1) / 0.5)
    assert math.exp(wide) == pytest.approx(0.2 * math.exp(-1 / 8) / 4)
    assert model.log_add(math.log(2), math.log(3)) == pytest.approx(math.log(5))


def test_the_belief_matches_a_dense_filter_on_the_same_links():
    env = open_maze("maze7", 0.2, noise_probability=1, slip_probability=0.1)
    m, walk = BeliefMap().fit(*paper_walk(env, 30_000, 0).stream), paper_walk(env, 300, 1)
    numbers, (sources, links) = m._model.numbers[0], live_links(m._graph)
    column = np.searchsorted(m.node_ids, m._graph.nodes["id"])
    moves = np.zeros((4, m.n_nodes, m.n_nodes))
    moves[links["action"], column[sources], column[links["target"]]] = link_shares(sources, links)
    found = m.belief(*walk.stream).toarray()
    np.testing.assert_allclose(found.sum(axis=1), 1)
    belief, gaps = found[0], []
    for t in range(1, 300):
        own = moves[walk.actions[t - 1]]
        step = own * (1 - numbers["slip"]) + (moves.sum(axis=0) - own) * numbers["slip"] / 4
        squares = np.square((m.prototypes - walk.observations[t]) * m._graph.gains).sum(axis=1)
        likelihood = np.exp(
            [model.log_add(*model.log_likelihoods(numbers, s, 0, 2)) for s in squares]
        )
        belief = (belief @ step + belief_filter.MIN_CHANGE / m.n_nodes) * likelihood
        belief /= belief.sum()
        gaps.append(np.abs(belief - found[t]).sum() / 2)
    assert np.mean(gaps) < 0.03


@pytest.mark.parametrize("sixths", range(9))
def test_every_noise_level_of_the_paper(sixths):
    assert_true_map(learn(open_maze(random_maze(900 + sixths), sixths / 6), sixths))


@pytest.mark.parametrize(("scale", "angle"), [(0.01, 0.3), (100, 2.0)])
def test_readings_scaled_shifted_rotated_and_never_repeated(scale, angle):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    rng = np.random.default_rng(0)

    def change(readings):
        return (readings + rng.normal(0, 0.02, readings.shape)) @ turn * scale - 500

    assert_true_map(learn(open_maze(random_maze(910), 1), 0, change=change))


@pytest.mark.parametrize(
    ("settings", "teleports", "purity"),
    [
        ({"noise_probability": 1}, {}, 0.97),
        ({"slip_probability": 0.1}, {}, 0.96),
        ({}, {(20, 2): 150, (100, 0): 7, (170, 3): 60}, 0.99),
    ],
)
def test_harder_worlds(settings, teleports, purity):
    score = learn(rewire(open_maze(random_maze(911), 1 / 3, **settings), teleports), 0)
    assert score.purity >= purity
    assert score.nodes <= 1.1


@pytest.mark.parametrize("sensors", [24, 256])
@pytest.mark.parametrize("noise", [0, 0.04, 0.1])
@pytest.mark.parametrize("encoding", ["linear", "waves", "codes"])
def test_many_sensors_that_encode_the_place(encoding, noise, sensors):
    rng = np.random.default_rng(913)
    mixing, codes = rng.normal(size=(2, sensors)), rng.normal(size=(9, 9, sensors))

    def change(cells):
        if encoding == "codes":
            clean = codes[tuple(cells.astype(int).T)]
        else:
            clean = cells @ mixing if encoding == "linear" else 2 * np.cos(cells @ mixing + 1)
        return clean + rng.normal(0, noise, clean.shape)

    assert_true_map(learn(open_maze("maze7"), 0, 4000, change))


def test_a_stray_first_reading_leaves_no_node():
    walk = paper_walk(open_maze("maze7", 1 / 6), 5000, 1)
    walk.observations[0] = 0.3, 1.6
    assert BeliefMap().fit(*walk.stream).n_nodes == 40


def test_a_large_maze():
    score = learn(open_maze(random_maze(912, 32), 1 / 3), 0, steps=150_000)
    assert score.purity >= 0.99
    assert score.nodes <= 1.1


def test_the_map_follows_a_wall_that_appears_and_goes():
    m = BeliefMap().fit(*paper_walk(open_maze("maze7", 1 / 6), 20_000, 0).stream)
    west, east = m.predict([[3, 2], [4, 2]], [2])

    def leads_to():
        return [b for a, b, action in m.links.tolist() if (a, action) == (west, 2)]

    assert leads_to() == [east]
    for reading, target in [([3, 2], west), ([4, 2], east)]:
        for _ in range(4):
            m.partial_fit([[2, 2], [3, 2], reading], [2, 2])
        assert leads_to() == [target]


def test_forecasts_are_as_good_as_the_noise_allows():
    env = open_maze(variance=1 / 3)
    m = BeliefMap().fit(*paper_walk(env, 20_000, 0).stream)
    assert forecast_error(m, paper_walk(env, 20_000, 1)) == pytest.approx(0.2 * 2 / 3, rel=0.1)

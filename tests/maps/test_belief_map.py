import numpy as np
import pytest

from sensorimotor_agents import BeliefMap, forecast_error, paper_walk, random_walk, score_map
from support import make, open_maze, random_maze, rewire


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


def test_the_score_is_a_log_density_in_the_readings_units():
    env = open_maze("maze7", 0.04, noise_probability=1)
    train, test = paper_walk(env, 10_000, 0), paper_walk(env, 5000, 1)
    m, in_tenths = (BeliefMap().fit(train.observations * k, train.actions) for k in (1, 10))
    assert m.score(*test.stream) == pytest.approx(-np.log(2 * np.pi * np.e * 0.04), abs=0.05)
    in_metres = in_tenths.score(test.observations * 10, test.actions) + 2 * np.log(10)
    assert in_metres == pytest.approx(m.score(*test.stream), abs=0.02)
    assert m.score(test.observations, test.actions[::-1]) < m.score(*test.stream) - 1


def test_the_summary_says_when_the_map_does_not_explain_its_data():
    assert BeliefMap().summary() == "BeliefMap has learned nothing yet."
    good = BeliefMap().fit(*paper_walk(open_maze("maze7", 1 / 6), 5000, 0).stream).summary()
    assert good.startswith("BeliefMap has 40 nodes and ")
    assert good.endswith("The map explains its data.")
    rng, room = np.random.default_rng(0), random_walk(make("SymbolRoom-v0"), 600, 0)
    noise = rng.normal(size=(3000, 2)), rng.integers(4, size=3000)
    for stream in (noise, room.stream, (rng.integers(9, size=3000), noise[1])):
        assert "The map does not explain" in BeliefMap().fit(*stream).summary()


def test_what_was_learned_outlasts_the_kept_steps(monkeypatch):
    monkeypatch.setattr("sensorimotor_agents.maps.belief.priors.KEPT_STEPS", 4000)
    env = open_maze("maze7", 1 / 6)
    m, test = (
        BeliefMap().fit(*paper_walk(env, 10_000, 0).stream),
        paper_walk(open_maze("maze7"), 5000, 1),
    )
    nodes = m.predict(*test.stream)
    room = random_walk(open_maze(np.zeros((3, 3)), sensor="symbols"), 10_000, 0)
    m.partial_fit(np.c_[room.observations, np.full(10_000, -3)], room.actions, room.episode_starts)
    assert m._kept.size <= 4000
    assert m.n_nodes == 49
    assert np.mean(m.predict(*test.stream) == nodes) > 0.99


def test_the_links_of_a_random_action_are_bounded():
    rng = np.random.default_rng(0)
    m = BeliefMap().fit(rng.integers(100, size=30_000), np.zeros(30_000, int))
    assert m.n_nodes == 100
    assert m._graph.tally["links"] <= 100 * 100

import math

import numpy as np
import pytest

from sensorimotor_agents import TMGWR, paper_walk, score_map
from sensorimotor_agents.maps.growing import tmgwr
from support import open_maze

HALL = "\n".join(["." * 20] * 8 + ["...####......####..."] * 2 + ["." * 20] * 9)


def test_equation_3_lets_the_context_break_a_tie():
    np.testing.assert_allclose(tmgwr.distance_weights(0.75), [0.75, 0.25])
    m = TMGWR(unit=1, observation_weight=0.75).fit([[0], [2]], [0, 0], [True, True])
    # After node 1 the context is 2. For 0.8, d0 = .75 * .64 + .25 * 4 = 1.48 and d1 = .75 * 1.44.
    assert m.predict([[2], [0.8]], [0]).tolist() == [1, 1]
    assert m.predict([[0], [0.8]], [0]).tolist() == [0, 0]


def test_equation_4():
    context = np.zeros(2)
    tmgwr.merge_context(np.array([1.0, 2, 6, 7]), 0.8, context)
    np.testing.assert_allclose(context, [2, 3])


def test_equations_5_and_10():
    assert tmgwr.similarity(4, 1) == pytest.approx(math.exp(-2))
    assert tmgwr.neighborhood(0.25, 0.5, 0.6) == pytest.approx(math.exp(-0.5))
    assert tmgwr.neighborhood(0.49, 0.5, 0.6) == 0


def test_equations_6_to_9():
    rates = {"winner_rate": 0.5, "neighbor_rate": 0.2, "neighborhood_radius": 1}
    m = TMGWR(unit=1, recency=0.5, **rates).fit([[0], [1]], [0])
    m.partial_fit([[0.4]], [])  # A new episode, so the global context is 0.4 too.
    share = 0.2 * math.exp(-0.36)
    np.testing.assert_allclose(m._graph.vectors[:2], [[0.2, 0.2], [1 - 0.6 * share, 0.4 * share]])


@pytest.mark.parametrize(
    ("layout", "steps"), [("maze7", 20_000), ("maze15", 20_000), (HALL, 80_000)]
)
def test_defaults_learn_a_clean_maze_exactly(layout, steps):
    env = open_maze(layout)
    world = env.unwrapped.world
    m = TMGWR().fit(*paper_walk(env, steps, seed=200).stream)
    score = score_map(m, paper_walk(env, steps, seed=201), world)
    assert (score.purity, score.nodes) == (1, world.n_states)
    assert score.link_error < 1e-5
    assert score.links_found >= 0.98
    state = dict(zip(m.node_ids, np.argsort(np.lexsort(m.prototypes.T)), strict=True))
    assert all(world.next_states[state[a], action] == state[b] for a, b, action in m.links)


def test_under_noise_purity_holds_and_the_node_count_levels_off():
    env = open_maze(variance=1 / 3)
    walk, test = paper_walk(env, 1_000_000, seed=200), paper_walk(env, 20_000, seed=201)
    maps = [TMGWR().fit(walk.observations[:n], walk.actions[:n]) for n in (20_000, 10**5, 10**6)]
    assert all(score_map(m, test, env.unwrapped.world).purity >= 0.85 for m in maps)
    assert maps[2].n_nodes <= 1.25 * maps[1].n_nodes


def test_a_place_that_is_merely_far_away_is_not_forgotten():
    m = TMGWR().fit(*paper_walk(open_maze(), 20_000, seed=0).stream)
    before = set(m.node_ids)
    corner = paper_walk(open_maze("#####\n#S..#\n#...#", variance=0.1), 50_000, seed=0)
    far = set(m.node_ids[m.prototypes.max(axis=1) > 5])
    assert far <= before & set(m.partial_fit(*corner.stream).node_ids)


def test_table_i_as_printed_merges_neighbouring_cells():
    env = open_maze()
    walk = paper_walk(env, 20_000, seed=0)
    assert score_map(TMGWR.table_i().fit(*walk.stream), walk, env.unwrapped.world).purity < 0.75

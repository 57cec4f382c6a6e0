import math
import warnings

import numpy as np
import pytest

import references
from sensorimotor_agents import GNG, GWR, TGNG, TMGWR, paper_walk, score_map
from sensorimotor_agents.maps.growing import gwr, tgng
from support import make, open_maze


def test_gwr_equations():
    assert gwr.activity(4) == pytest.approx(math.exp(-2))
    assert gwr.habituate(1, 0.3) == pytest.approx(0.7)
    assert gwr.habituate(0.7, 0.1) == pytest.approx(0.7 + 0.0315 - 0.1)


def test_tgng_filter():
    assert tgng.filter_error(0.2, 1, 0.75) == pytest.approx(0.8)


def test_gng_inserts_midway_along_the_worst_edge():
    m = GNG.table_i(insertion_interval=3, winner_rate=0.5, neighbor_rate=0).fit([[0], [10], [2]])
    assert m.prototypes.ravel().tolist() == [1, 10, 5.5]
    assert m.links[:, :2].tolist() == [[0, 2], [1, 2], [2, 0], [2, 1]]


@pytest.mark.parametrize(
    "learner",
    [
        TMGWR(unit=1),
        TMGWR(unit=1, max_age=1, neighbor_rate=0.3, observation_weight=0.7),
        TMGWR.table_i(),
        TMGWR.table_i(kernel_width=0.5, max_age=2, max_nodes=70),
        GNG(unit=1, error_threshold=0.4),
        GNG.table_i(max_age=4, insertion_interval=20, max_nodes=40),
        GWR(unit=1),
        GWR.table_i(max_age=4, max_nodes=50),
        TGNG(unit=1, max_age=1, neighbor_rate=0.1),
        TGNG.table_i(),
    ],
)
def test_the_kernel_matches_a_plain_reference(learner):
    walk = paper_walk(make("Maze7-noisy-v0", noise_probability=1), 1500, seed=0)
    stream = walk.observations.astype(float), walk.actions, walk.episode_starts
    with warnings.catch_warnings(action="ignore"):
        learner.fit(*stream)
    weights, links = getattr(references, type(learner).__name__.lower())(learner, *stream)
    assert learner.node_ids.tolist() == list(weights)
    np.testing.assert_allclose(learner.prototypes, list(weights.values()))
    assert set(map(tuple, learner.links.tolist())) == links


@pytest.mark.parametrize("kind", [GNG, GWR, TGNG])
@pytest.mark.parametrize("layout", ["maze7", "maze15"])
def test_defaults_are_pure_on_a_clean_maze(kind, layout):
    env = open_maze(layout)
    m = kind().fit(*paper_walk(env, seed=400).stream)
    assert score_map(m, paper_walk(env, seed=401), env.unwrapped.world).purity >= 0.8

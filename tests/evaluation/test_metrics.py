import networkx as nx
import numpy as np
import pytest

from sensorimotor_agents import links_found, paper_walk, purity, sensorimotor_link_error
from sensorimotor_agents.evaluation.metrics import true_links
from support import make, open_maze


def test_equation_1():
    assert purity([7, 7, 7, 9, 9], [0, 0, 1, 1, 2]) == pytest.approx(3 / 5)
    with pytest.raises(ValueError, match="one length"):
        purity([1, 2], [1])


def test_equation_2():
    world = open_maze("...").unwrapped.world
    # True, true twice over, a self-link, a jump, and a link to a node that never wins.
    graph = nx.MultiDiGraph([(10, 11), (11, 12), (11, 12), (11, 11), (10, 12), (12, 13)])
    scoring = [10, 11, 12, 12, 12], [0, 1, 2, 2, 0], world
    assert sensorimotor_link_error(graph, *scoring) == pytest.approx(2.0001 / 4.0001)
    assert links_found(graph, *scoring) == 2 / 4
    assert sensorimotor_link_error(nx.MultiDiGraph(), *scoring) == 1


def test_true_links_are_those_that_an_episode_can_travel():
    world = make("CustomMaze-v0", layout="S.G.#..").unwrapped.world
    assert true_links(world) == {(0, 1), (1, 0), (1, 2)}


def test_the_papers_walk_turns_at_walls_and_one_time_in_ten():
    walk = paper_walk(open_maze(variance=1), 30_000, seed=0)
    turned, bumped = np.diff(walk.actions) != 0, np.diff(walk.states) == 0
    assert turned[bumped].all()
    assert turned[~bumped].mean() == pytest.approx(0.1, abs=0.01)
    turns = np.diff(walk.actions)[turned] % 4
    np.testing.assert_allclose(np.bincount(turns)[1:] / len(turns), 1 / 3, atol=0.02)


def test_a_walk_keeps_the_last_move_of_each_episode():
    env = make("CustomMaze-v0")
    walk = paper_walk(env, 500, seed=0)
    starts = np.flatnonzero(walk.episode_starts)
    assert len(starts) > 3
    assert (walk.observations[starts] == (1, 1)).all()
    assert (walk.observations[starts[1:] - 1] == (5, 3)).all()

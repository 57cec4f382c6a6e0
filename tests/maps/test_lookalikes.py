import numpy as np
import pytest

from sensorimotor_agents import BeliefMap, paper_walk, purity, random_walk, score_map
from sensorimotor_agents.maps.belief.automaton import UNKNOWN, infer_states
from support import make, open_maze


def states_of(env, steps):
    walk = random_walk(env, steps, seed=0)
    symbols = np.unique(walk.observations, axis=0, return_inverse=True)[1].ravel()
    return infer_states(symbols, np.where(walk.episode_starts, -1, np.roll(walk.actions, 1))), walk


def test_the_toys_ten_states_are_found():
    states, walk = states_of(make("OverheatingToy-v0"), 8000)
    known = states != UNKNOWN
    assert (states.max() + 1, purity(states[known], walk.states[known])) == (10, 1)
    assert known.mean() > 0.99


def test_chance_is_not_taken_for_hidden_state():
    assert (states_of(make("Maze7-v0", slip_probability=0.2), 8000)[0] == UNKNOWN).mean() > 0.9


@pytest.mark.parametrize("seed", [930, 931, 932])
def test_a_room_of_four_symbols(seed):
    env, looks = (
        open_maze(np.zeros((6, 8))),
        np.eye(4)[np.random.default_rng(seed).integers(4, size=48)],
    )
    train, test = random_walk(env, 50_000, seed), random_walk(env, 10_000, seed + 10)
    m = BeliefMap().fit(looks[train.states], train.actions)
    assert purity(m.predict(looks[test.states], test.actions), test.states) >= 0.99
    assert m.n_nodes <= 55


def test_the_aliased_maze():
    env = make("Maze15-aliased-v0")
    m = BeliefMap().fit(*paper_walk(env, 130_000, 930).stream)
    assert score_map(m, paper_walk(env, 20_000, 931), env.unwrapped.world).purity >= 0.95

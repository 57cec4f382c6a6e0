import gymnasium as gym
import numpy as np
import pytest

import sensorimotor_agents as sa
from memory_cbim import beside_neighbours, on_dials
from sensorimotor_gym.compiling import kernel
from sensorimotor_gym.compiling.matmul import multiply
from support import make


class Glitching(gym.ObservationWrapper):
    """The toy in an unbounded Box, with one wild reading."""

    def __init__(self, at=-1):
        super().__init__(make("OverheatingToy-v0"))
        self.observation_space, self.left = gym.spaces.Box(-np.inf, np.inf, (3,)), at

    def observation(self, observation):
        self.left -= 1
        return np.full(3, -9999, np.float32) if self.left == -1 else observation


@pytest.mark.parametrize("at", [0, 1, 500, 4000])
@pytest.mark.parametrize("kind", [sa.FixWinCBIM, sa.MemoryCBIM])
def test_one_wild_reading_changes_nothing_that_lasts(kind, at):
    walk = sa.random_walk(Glitching(), 3000, seed=1)
    hit, spared = (kind(Glitching(step), seed=0).learn(8000) for step in (at, -1))
    assert sa.forecast_error(hit, walk) < 1.2 * sa.forecast_error(spared, walk) + 0.005


def test_a_wild_reading_while_frozen_does_not_reach_the_next_lesson():
    agent = sa.MemoryCBIM(make("OverheatingToy-v0"), seed=0).learn(100)
    context = agent.new_context()
    agent.observe(context, np.full(3, -1e8), None, learn=False)
    assert agent.observe(context, np.zeros(3), 0)[0] < 2


def test_a_rate_that_must_diverge_is_refused_and_one_that_does_is_an_error():
    with pytest.raises(ValueError, match="learning_rate"):
        sa.MemoryExperts(learning_rate=1000)
    agent = sa.MemoryCBIM(make("OverheatingToy-v0"), seed=0).learn(100)
    agent._state.experts.readout.state[...] = np.nan
    with pytest.raises(ValueError, match="diverged"):
        agent.learn(100)


def test_a_smooth_world_is_forecast_better_than_by_nearest_neighbours():
    own, neighbours = beside_neighbours("Acrobot-v1", 0)
    assert own < neighbours


def test_a_surface_beside_static_is_learned_sooner_than_by_nearest_neighbours():
    own, neighbours = on_dials(0)
    assert own < neighbours


@kernel
def product(out, left, right):
    multiply(out, left, right)


@pytest.mark.parametrize(("rows", "terms", "columns"), [(1, 38, 64), (7, 5, 21), (9, 3, 4)])
def test_the_product_of_matrices_is_numpys(rows, terms, columns):
    left, right = (
        np.random.default_rng(0).random(shape, np.float32)
        for shape in [(terms, rows), (terms, columns)]
    )
    out = np.zeros((rows + 1, columns), np.float32)
    product(out[:rows], left.T, right)
    np.testing.assert_allclose(out, np.r_[left.T @ right, np.zeros((1, columns))], rtol=1e-5)

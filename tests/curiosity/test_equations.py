import numpy as np
import pytest

import references
from sensorimotor_agents import CBIM, FixWinCBIM, MonoCBIM, random_walk
from sensorimotor_agents.curiosity import experts, loop, progress
from support import make


def test_the_error_is_euclidean():
    assert loop.prediction_error(np.array([0.0, 0.1]), np.array([0.3, 0.5])) == pytest.approx(0.5)


def test_progress_is_the_earlier_mean_less_the_present_one():
    assert progress.learning_progress(np.array([5.0, 4, 3, 2, 0]), 3) == pytest.approx(4 - 5 / 3)


def test_one_step_of_backpropagation_by_hand():
    lower, upper = np.zeros((1, 2)), np.array([[2.0, -1]])
    inputs, hidden, forecast = np.array([2.0]), np.zeros(1), np.zeros(1)
    experts.activate(lower, inputs, hidden)
    experts.activate(upper, hidden, forecast)
    assert (hidden[0], forecast[0]) == (0.5, 0.5)
    experts.backpropagate(lower, upper, inputs, hidden, forecast, np.ones(1), 0.5)
    # The output's delta is .5 * (.25 + .1) = .175, and the hidden unit's .175 * 2 * .35 = .1225.
    np.testing.assert_allclose(upper, [[2 + 0.5 * 0.175 * 0.5, -1 + 0.5 * 0.175]])
    np.testing.assert_allclose(lower, [[0.1225, 0.06125]])


@pytest.mark.parametrize("kind", [CBIM, FixWinCBIM, MonoCBIM])
def test_the_kernel_matches_a_plain_reference(kind):
    env = make("OverheatingToy-v0", max_episode_steps=300)
    walk = random_walk(env, 1200, seed=0)
    blur = np.random.default_rng(0).uniform(0, 0.2, walk.observations.shape)  # No exact ties.
    walk = walk._replace(observations=np.abs(walk.observations - blur))
    agent = kind(env, seed=0)
    networks, context = agent._state.experts, agent.new_context()

    def new_network(region):
        layers = np.zeros(networks.lower.shape[2:]), np.zeros(networks.upper.shape[2:])
        for number, layer in enumerate(layers):
            with np.errstate(over="ignore"):
                experts._randomize(layer, networks.key, 2 * region + number)
        return layers

    for t, observation in enumerate(walk.observations):
        agent.observe(context, observation, None if walk.episode_starts[t] else walk.actions[t - 1])
    expected = np.array(list(references.cbim(agent, walk, new_network)))
    history = agent.history
    assert history.progress.any()
    np.testing.assert_array_equal(history.region, expected[:, 2])
    np.testing.assert_allclose(np.c_[history.error, history.progress], expected[:, :2], atol=1e-9)

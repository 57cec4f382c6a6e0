import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.planning.forks import stickiness


def shuttling(outcomes):
    """Episodes that go from node 0 to each of these nodes by action 0, and back by action 1."""
    nodes = np.stack([np.zeros_like(outcomes), outcomes], axis=2)
    actions = np.zeros_like(nodes) + np.array([1, 0])
    actions[:, 0, 0] = START
    return nodes.ravel(), actions.ravel()


def test_luck_is_not_sticky_and_a_hidden_place_is():
    luck = np.random.default_rng(0).integers(1, 3, (100, 10))
    assert stickiness(*shuttling(luck)) == 0
    assert stickiness(*shuttling(luck[:, :1].repeat(10, axis=1))) > 0.99

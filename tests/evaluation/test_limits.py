import numpy as np
import pytest

from sensorimotor_agents import bayes_accuracy, optimal_return, paper_walk, prediction_floor
from support import make, open_maze


@pytest.mark.parametrize(
    ("env_id", "settings", "floors"),
    [
        ("JumpingRobot-v0", {"period": 3}, [0.0694, 0.0611, 0.0354, 0.0143]),
        ("JumpingRobot-v0", {"period": 5}, [0.0524, 0.0511, 0.0473, 0.0278]),
        ("OverheatingToy-v0", {"cooling_rate": 1}, [0.2343, 0.1302, 0.0675, 0.0089]),
        ("OverheatingToy-v0", {"cooling_rate": 2}, [0.2404, 0.1229, 0.0413, 0.0094]),
    ],
)
def test_floors(env_id, settings, floors):
    world = make(env_id, **settings).unwrapped.world
    found = [prediction_floor(world, window) for window in (1, 2, 4, 8)]
    np.testing.assert_allclose(found, floors, atol=5e-5)


def test_a_floor_needs_a_world_without_noise():
    assert prediction_floor(open_maze("maze7").unwrapped.world, 1) == pytest.approx(0, abs=1e-9)
    with pytest.raises(ValueError, match="no noise"):
        prediction_floor(open_maze(variance=1).unwrapped.world, 1)


def test_optimal_returns():
    assert optimal_return(make("OverheatingToy-v0").unwrapped.world, 100) == 2.5 + 48
    maze = make("Maze7-v0").unwrapped.world
    assert [optimal_return(maze, steps) for steps in (11, 12, 200)] == [0, 1, 1]
    slippery = make("CustomMaze-v0", layout="SG", slip_probability=0.4).unwrapped.world
    assert optimal_return(slippery, 2) == pytest.approx(1 - 0.3**2)


@pytest.mark.parametrize("probability", [0.2, 1])
def test_the_bayes_filter_matches_a_dense_one(probability):
    env = open_maze("maze7", 0.5, noise_probability=probability, slip_probability=0.2)
    world, walk = env.unwrapped.world, paper_walk(env, 1000, seed=0)
    moves = np.eye(world.n_states)[world.next_states]
    belief, right = np.eye(world.n_states)[world.start_states[0]], 0
    for reading, action, state in zip(walk.observations, walk.actions, walk.states, strict=True):
        distances = np.square(world.observations - reading).sum(axis=1)
        belief = belief * (distances == 0 if distances.min() == 0 else np.exp(-distances))
        right += belief.argmax() == state
        belief = belief / belief.sum() @ (0.8 * moves[:, action] + 0.2 * moves.mean(axis=1))
    assert bayes_accuracy(world, walk) == pytest.approx(right / 1000, abs=0.002)
    assert 0.7 < right / 1000 < 1

import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from sensorimotor_agents import (
    TMGWR,
    MapWrapper,
    bayes_accuracy,
    optimal_return,
    paper_walk,
    prediction_floor,
    random_walk,
    score_map,
)
from sensorimotor_agents.evaluation.bayes import BayesFilter
from sensorimotor_agents.evaluation.metrics import true_links
from support import SMALL, make, open_maze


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


def likelihoods(world, reading):
    """Of a reading from each state, were it not misread."""
    clean = np.reshape(world.observations, (world.n_states, -1)).astype(float)
    reading, deviation = np.ravel(reading).astype(float), world.noise_variance**0.5
    if not deviation:
        return (clean == reading).all(axis=1) * 1.0
    if world.observations.dtype != np.uint8:
        return stats.norm.pdf(reading, clean, deviation).prod(axis=1)
    low, high = (
        np.where(reading > 0, reading - 0.5, -1e9),
        np.where(reading < 255, reading + 0.5, 1e9),
    )
    masses = np.diff(stats.norm.cdf([[low], [high]], clean, 255 * deviation), axis=0)[0]
    logs = np.log(masses).sum(axis=1)
    return np.exp(logs - logs.max())


@pytest.mark.parametrize(
    "settings",
    [
        {"sensor": "symbols"},
        {"sensor": "ranges", "motion": "turning", "noise_variance": 0.3},
        {"sensor": "camera", "motion": "turning", "noise_variance": 0.5, "image_size": 8},
        {"sensor": "grid", "view_radius": 1, "noise_variance": 0.5},
    ],
)
def test_the_belief_matches_a_dense_one_with_misreads_and_ends(settings):
    chances = {"misread_probability": 0.2, "slip_probability": 0.1, "noise_probability": 1}
    env = make("CustomMaze-v0", start="random", **chances, **settings)
    world, walk = env.unwrapped.world, random_walk(env, 300, seed=0)
    moves, tracker = np.eye(world.n_states)[world.next_states], BayesFilter(world)
    right, action = 0, 0
    for reading, taken, is_start, state in zip(*walk, strict=True):
        if is_start:
            belief = np.bincount(world.start_states, minlength=world.n_states)
        own = likelihoods(world, reading)
        belief = belief * (0.8 * own + 0.2 * own.mean())
        belief = belief / belief.sum()
        right += tracker.follow([reading], [action], [is_start])[0] == state
        np.testing.assert_allclose(tracker.belief, belief, atol=1e-3)
        belief = belief * ~world.terminal @ (0.9 * moves[:, taken] + 0.1 * moves.mean(axis=1))
        action = taken
    assert 0.4 < bayes_accuracy(world, walk) == right / 300 < 1


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        ("RandomMaze-v0", {"size": 5, "num_levels": 3}),
        ("GoalMaze15-v0", {}),
        ("Maze7-camera-v0", {"goal": "random", "image_size": 16, "start": (1, 1)}),
        ("CustomMaze-v0", {"layout": ["maze7", SMALL], "sensor": "walls"}),
        ("TMaze-v0", {}),
    ],
)
def test_the_filter_knows_the_world_of_each_episode(env_id, settings):
    env = make(env_id, max_episode_steps=30, **settings)
    walk = pickle.loads(pickle.dumps(random_walk(env, 1500, seed=0)))
    assert bayes_accuracy(env.unwrapped.world, walk) == 1


def test_each_maze_of_a_walk_has_its_own_states_and_links():
    env = make("RandomMaze-v0", size=5, num_levels=3, task="explore", max_episode_steps=100)
    walk = random_walk(env, 6000, seed=0)
    learner = TMGWR(activity_threshold=0.99).fit(*walk.stream)
    score = score_map(learner, walk, env.unwrapped.world)
    assert score.nodes == 3 * 17
    assert (score.purity, score.link_error, score.links_found) == pytest.approx((1, 0, 1), abs=0.02)


def test_a_walk_of_one_episode_keeps_its_level():
    env = make("RandomMaze-v0", task="explore", max_episode_steps=-1)
    world, walk = env.unwrapped.world, random_walk(env, 200, seed=0)
    assert bayes_accuracy(world, walk) == 1
    with pytest.raises(ValueError, match="another kind of world"):
        bayes_accuracy(make("Maze7-v0").unwrapped.world, walk)


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        ("SymbolRoom-v0", {"n_symbols": 48, "misread_probability": 0}),
        ("GoalMaze15-v0", {"layout": SMALL, "goal": None}),
        ("Maze7-camera-v0", {"layout": "S.G", "image_size": 8, "noise_variance": 0}),
        ("Rover-v0", {"layout": "S.G", "sensor": "pose", "continuous": True}),
    ],
)
def test_a_map_from_the_wrapper_is_scored_on_any_kind_of_walk(env_id, settings):
    env, learner = make(env_id, **settings), TMGWR(activity_threshold=0.9)
    random_walk(MapWrapper(make(env_id, **settings), learner), 3000, seed=0)
    assert score_map(learner, random_walk(env, 1000, seed=1), env.unwrapped.world).purity > 0.7


def test_a_floor_takes_symbols_as_one_hot():
    world = open_maze("..", sensor="symbols", n_symbols=2).unwrapped.world
    assert prediction_floor(world, 1) == 0
    world = open_maze("room6x8", sensor="symbols").unwrapped.world
    assert 0.5 < prediction_floor(world, 1) < 0.75


@pytest.mark.parametrize(
    ("settings", "least", "most"),
    [
        ({"sensor": "pose"}, 0.99, 1),
        ({"continuous": True}, 0.98, 1),
        ({"misread_probability": 0.3, "max_episode_steps": 100}, 0.9, 1),
        ({"sensor": "pose", "noise_variance": 0.25}, 0.75, 0.97),
    ],
)
def test_a_rover_is_scored_on_cells_of_its_pose(settings, least, most):
    env = make("Rover-v0", **settings)
    world, walk = env.unwrapped.world, random_walk(env, 1500, seed=0)
    assert least <= bayes_accuracy(world, walk) <= most
    moves = np.column_stack([walk.states[:-1], walk.states[1:]])[~walk.episode_starts[1:]]
    assert {(a, b) for a, b in moves.tolist() if a != b} < true_links(world)
    places = env.unwrapped.positions[np.array(list(true_links(world)))]
    assert np.abs(places[:, 0] - places[:, 1]).max() == 1
    with pytest.raises(ValueError, match="a rover's world has none"):
        optimal_return(world, 10)


class Cells:
    """A map of a rover's poses, with a node for each cell and each of some headings."""

    def __init__(self, walk, headings):
        self.headings, self.graph = headings, nx.DiGraph()
        for episode in walk.episodes():
            nx.add_path(self.graph, self.predict(*episode).tolist())

    def predict(self, poses, actions):
        x, y, dx, dy = poses.T
        heading = np.rint(np.arctan2(dx, -dy) / 2 / np.pi * self.headings) % self.headings
        return (np.rint(x) * 100 + np.rint(y) * 10 + heading).astype(int)

    def to_networkx(self):
        return self.graph


def test_a_rovers_map_is_scored():
    env = make("Rover-v0", sensor="pose")
    walk = random_walk(env, 50_000, seed=0)
    true, coarse = (score_map(Cells(walk, n), walk, env.unwrapped.world) for n in (4, 2))
    assert (true.purity, true.link_error) == pytest.approx((1, 0), abs=0.002)
    assert 0.8 < true.links_found <= 1
    assert coarse.purity == pytest.approx(0.55, abs=0.08)

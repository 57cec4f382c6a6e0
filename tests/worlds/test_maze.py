import numpy as np
import pytest

from sensorimotor_agents import paper_walk, random_walk
from support import SMALL, make, open_maze


def position(env, info):
    return tuple(env.unwrapped.positions[info["state"]])


def test_moves_walls_and_the_goal():
    env = make("CustomMaze-v0")
    assert env.reset(seed=0)[0].tolist() == [1, 1]
    path = [(0, 1, 1), (3, 1, 1), (2, 2, 1), (1, 2, 1), (2, 3, 1), (1, 3, 2), (2, 4, 2), (2, 5, 2)]
    for action, x, y in path:
        observation, reward, terminated, _, info = env.step(action)
        assert (tuple(observation), position(env, info)) == ((x, y), (x, y))
        assert (reward, terminated) == (0.0, False)
    assert env.step(1)[1:3] == (1.0, True)


def test_the_wall_sensor_follows_the_order_of_the_actions():
    env = make("CustomMaze-v0", sensor="walls")
    assert env.reset(seed=0)[0].tolist() == [1, 0, 0, 1]
    assert env.step(2)[0].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(("layout", "side"), [("maze7", 7), ("maze15", 15)])
@pytest.mark.parametrize("seed", range(100, 105))
def test_the_papers_walk_covers_the_built_in_layouts(layout, side, seed):
    env = open_maze(layout)
    assert np.ptp(env.unwrapped.positions, axis=0).tolist() == [side - 1, side - 1]
    assert len(set(paper_walk(env, 20_000, seed).states)) == env.unwrapped.world.n_states


def test_noise_has_the_stated_rate_and_variance():
    env = make("Maze15-noisy-v0")
    walk = random_walk(env, 50_000, seed=0)
    noise = walk.observations - env.unwrapped.positions[walk.states]
    noisy = noise[noise.any(axis=1)]
    assert len(noisy) / len(noise) == pytest.approx(0.2, abs=0.01)
    np.testing.assert_allclose(np.cov(noisy.T), np.eye(2) / 3, atol=0.015)
    np.testing.assert_allclose(noisy.mean(axis=0), 0, atol=0.02)


def test_a_slip_draws_from_all_four_actions():
    env = open_maze("...\n.S.\n...", slip_probability=0.4)
    env.reset(seed=0)
    ends = [(env.reset(), env.step(0))[1][4]["state"] for _ in range(8000)]
    shares = np.bincount(ends)[[1, 3, 5, 7]] / len(ends)
    np.testing.assert_allclose(shares, [0.7, 0.1, 0.1, 0.1], atol=0.015)


def test_with_no_start_any_cell_that_reaches_the_goal_is_one():
    env = make("CustomMaze-v0", layout="..G#.")
    env.reset(seed=0)
    assert {position(env, env.reset()[1]) for _ in range(50)} == {(0, 0), (1, 0)}


def test_reset_options_hold_for_one_episode():
    env = make("CustomMaze-v0")
    assert env.reset(seed=0, options={"start": (3, 3), "goal": (2, 3)})[0].tolist() == [3, 3]
    assert env.step(3)[1:3] == (1.0, True)
    assert env.reset()[0].tolist() == [1, 1]
    assert env.unwrapped.positions[env.unwrapped.world.terminal].tolist() == [[5, 3]]


def test_every_way_of_giving_a_layout_agrees(tmp_path):
    (tmp_path / "maze.txt").write_text(SMALL)
    rows = SMALL.split("\n")
    numbers = [[int(mark == "#") for mark in row] for row in rows]
    expected = make("CustomMaze-v0").unwrapped.world
    for layout in [
        tmp_path / "maze.txt",
        str(tmp_path / "maze.txt"),
        f"\n{SMALL.replace('.', ' ')}\n\n",
        rows,
        [list(row) for row in rows],
        numbers,
        np.array(numbers),
        np.array(numbers, bool),
    ]:
        world = make("CustomMaze-v0", layout=layout, start=(1, 1), goal=(5, 3)).unwrapped.world
        np.testing.assert_equal(vars(world), vars(expected))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"noise_probability": 1.5}, "noise_probability .* from 0 to 1, got 1.5"),
        ({"noise_variance": -1}, "noise_variance .* got -1"),
        ({"noise_variance": float("nan")}, "got nan"),
        ({"slip_probability": "0.1"}, "got '0.1'"),
        ({"sensor": "sonar"}, "'position', 'walls', got 'sonar'"),
        ({"task": "run"}, "'goal', 'explore', got 'run'"),
        ({"start": (0, 0)}, r"start \(0, 0\) is a wall"),
        ({"goal": (9, 1)}, r"goal \(9, 1\) is outside .* 0 to 6"),
        ({"goal": (1.5, 1)}, "pair of whole numbers"),
        ({"goal": (1, 1)}, "the start is the goal"),
        ({"goal": (2, 1), "task": "explore"}, "has no goal"),
        ({"layout": None}, "layout must be a path"),
        ({"layout": "S..\n..."}, "no goal; .* pass goal="),
        ({"layout": "S#G"}, "cannot be reached"),
        ({"layout": "\nS.\n?G"}, r"'\?' at line 3, column 1"),
        ({"layout": [[0, 2]]}, "mark 2 at line 1, column 2"),
        ({"layout": [[0, 0], [0]]}, "row 2 .* has 1 cells"),
        ({"layout": "##\n##"}, "all wall"),
        ({"layout": "\n"}, "empty"),
        ({"layout": ["." * 5000]}, "1 to 2048 rows"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        make("CustomMaze-v0", **settings)

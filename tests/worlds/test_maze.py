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


def test_turning_moves_along_the_heading():
    env = make("CustomMaze-v0", motion="turning", step_cost=0.25)
    assert env.reset(seed=0)[0].tolist() == [1, 1, 0, -1]
    for action, pose in [
        (0, (1, 1, 0, -1)),
        (2, (1, 1, 1, 0)),
        (0, (2, 1, 1, 0)),
        (1, (2, 1, 0, -1)),
    ]:
        observation, reward, _, _, info = env.step(action)
        assert (tuple(observation), position(env, info), reward) == (pose, pose[:2], -0.25)
    env.reset(options={"start": (5, 2)})
    assert [env.step(action)[1:3] for action in (1, 1, 0)][1:] == [(-0.25, False), (0.75, True)]


def test_a_misread_shows_a_state_drawn_evenly_and_leaves_the_path_alone():
    clean, env = (open_maze("maze7", misread_probability=share) for share in (0, 0.3))
    walk = random_walk(env, 40_000, seed=0)
    np.testing.assert_array_equal(walk.states, random_walk(clean, 40_000, seed=0).states)
    wrong = walk.observations[
        (walk.observations != env.unwrapped.positions[walk.states]).any(axis=1)
    ]
    assert len(wrong) / 40_000 == pytest.approx(0.3 * 39 / 40, abs=0.01)
    counts = np.unique(wrong, axis=0, return_counts=True)[1]
    assert len(counts) == 40
    assert counts.max() < 1.5 * counts.min()


@pytest.mark.parametrize("motion", ["compass", "turning"])
def test_random_ends_are_even_apart_and_connected(motion):
    env = make("CustomMaze-v0", layout="S..#.G", start="random", goal="random", motion=motion)
    env.reset(seed=0)
    pairs = []
    for _ in range(1200):
        state, world = env.reset()[1]["state"], env.unwrapped.world
        (goal,) = set(env.unwrapped.positions[world.terminal][:, 0])
        assert state in world.start_states
        pairs.append((state, goal))
    found, counts = np.unique(pairs, axis=0, return_counts=True)
    assert len(found) == 6 * (4 if motion == "turning" else 1)
    assert found[:, 1].max() == 2
    assert counts.max() < 2.2 * counts.min()


def test_a_list_of_layouts_gives_one_an_episode(tmp_path):
    (tmp_path / "maze.txt").write_text(SMALL)
    layouts = ["maze7", str(tmp_path / "maze.txt"), ["S.", ".G"], np.array([list("S..G")])]
    env = make("CustomMaze-v0", layout=layouts, render_mode="rgb_array")
    env.reset(seed=0)
    seen, shapes = [], set()
    for _ in range(200):
        observation, info = env.reset()
        assert tuple(observation) == position(env, info)
        seen.append((info["layout"], env.unwrapped.world.n_states))
        shapes.add(env.render().shape)
    assert set(seen) == {(0, 40), (1, 12), (2, 4), (3, 4)}
    assert min(map(seen.count, set(seen))) > 30
    assert len(shapes) == 1
    assert env.reset(options={"layout": 3})[1]["layout"] == 3
    assert [env.step(2)[4]["is_success"] for _ in range(3)] == [False, False, True]


def test_a_bad_option_changes_nothing():
    env, twin = make("GoalMaze15-v0"), make("GoalMaze15-v0")
    for each in (env, twin):
        each.reset(seed=0)
    with pytest.raises(ValueError, match="is a wall"):
        env.reset(seed=1, options={"goal": (0, 0)})
    np.testing.assert_equal(env.step(1), twin.step(1))
    np.testing.assert_equal(env.reset(), twin.reset())


def test_a_goal_maze_can_reward_any_goal():
    env = make("GoalMaze15-v0", layout="maze7", noise_variance=1, noise_probability=1)
    env.reset(seed=0)
    steps = []
    for action in np.random.default_rng(0).integers(4, size=3000):
        seen, reward, terminated, truncated, info = env.step(action)
        assert tuple(seen["achieved_goal"]) == position(env, info) != tuple(seen["observation"])
        assert (
            env.unwrapped.compute_reward(seen["achieved_goal"], seen["desired_goal"], info)
            == reward
        )
        steps.append((seen["achieved_goal"], seen["desired_goal"], reward, terminated))
        if terminated or truncated:
            env.reset()
    achieved, desired, rewards, ends = map(np.array, zip(*steps, strict=True))
    np.testing.assert_array_equal(env.unwrapped.compute_reward(achieved, desired, None), rewards)
    np.testing.assert_array_equal(env.unwrapped.compute_terminated(achieved, desired, None), ends)
    assert ends.sum() > 5
    with pytest.raises(ValueError, match="several goals"):
        make("GoalMaze15-v0", layout="G.G", goal=None)
    with pytest.raises(ValueError, match="needs a goal"):
        make("GoalMaze15-v0", task="explore")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"noise_probability": 1.5}, "noise_probability .* from 0 to 1, got 1.5"),
        ({"noise_variance": -1}, "noise_variance .* got -1"),
        ({"noise_variance": float("nan")}, "got nan"),
        ({"slip_probability": "0.1"}, "got '0.1'"),
        ({"sensor": "sonar"}, "'position', 'walls', .* got 'sonar'"),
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
        ({"motion": "flying"}, "'compass', 'turning', got 'flying'"),
        ({"misread_probability": 2}, "misread_probability .* got 2"),
        ({"step_cost": -0.1}, "step_cost .* got -0.1"),
        ({"sensor": "symbols", "noise_variance": 0.1}, "use misread_probability"),
        ({"sensor": "symbols", "n_symbols": 0}, "n_symbols .* got 0"),
        ({"sensor": "ranges", "rays": 2.5}, "rays .* got 2.5"),
        ({"sensor": "ranges", "max_range": 0}, "max_range .* got 0"),
        ({"sensor": "camera", "image_size": 4}, "image_size .* from 8 to 512"),
        ({"sensor": "camera", "noise_variance": 25}, "units of a pixel's whole range"),
        ({"sensor": "grid", "view_radius": 0}, "view_radius .* got 0"),
        ({"start": "anywhere"}, "'random', got 'anywhere'"),
        ({"goal": "random", "task": "explore"}, "has no goal"),
        ({"goal": "random", "layout": "S#."}, "needs a second cell"),
        ({"layout": ["maze7", "S.\n?G"]}, r"layout\[1\]: unknown mark"),
        ({"layout": ["maze7", SMALL], "goal": (7, 7)}, r"layout\[1\]: goal .* outside"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        make("CustomMaze-v0", **settings)

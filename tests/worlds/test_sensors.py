import itertools

import numpy as np
import pytest

from sensorimotor_agents import random_walk
from support import SMALL, THIN, make, open_maze, python, random_maze


def state_at(env, x, y, heading=0):
    return np.flatnonzero((env.unwrapped.positions == (x, y)).all(axis=1))[heading]


def reading_at(env, x, y, heading=0):
    return env.unwrapped.world.observations[state_at(env, x, y, heading)]


@pytest.mark.parametrize("layout", [SMALL, THIN], ids=["solid", "thin"])
@pytest.mark.parametrize("motion", ["compass", "turning"])
@pytest.mark.parametrize("sensor", ["position", "walls", "symbols", "ranges", "camera", "grid"])
def test_each_reading_is_that_of_the_episodes_tables(sensor, motion, layout):
    ends = {"start": "random", "goal": "random", "max_episode_steps": 9}
    env = make("CustomMaze-v0", layout=layout, sensor=sensor, motion=motion, **ends)
    env.action_space.seed(0)
    for seed in range(20):
        (observation, info), ended = env.reset(seed=seed), False
        world = env.unwrapped.world
        while not ended:
            np.testing.assert_array_equal(observation, world.observations[info["state"]])
            assert observation in env.observation_space
            move = info["state"], env.action_space.sample()
            observation, reward, terminated, ended, info = env.step(move[1])
            assert (info["state"], reward) == (world.next_states[move], world.rewards[move])
            assert terminated == info["is_success"] == world.terminal[info["state"]]
            ended |= terminated


def test_walls_and_ranges_turn_with_the_agent():
    walls, ranges = (make("CustomMaze-v0", sensor=s, motion="turning") for s in ("walls", "ranges"))
    assert reading_at(walls, 1, 1, 1).tolist() == [0, 1, 0, 1]
    assert reading_at(ranges, 1, 1, 1).tolist() == [0.5, 2.5, 2.5]
    assert reading_at(ranges, 3, 2, 0).tolist() == [0.5, 1.5, 2.5]
    assert (
        reading_at(make("CustomMaze-v0", sensor="ranges", layout=THIN), 0, 0).tolist() == [0.5] * 3
    )


@pytest.mark.parametrize("rays", [5, 8, 12])
def test_ranges_match_marching_along_each_ray(rays):
    walls = np.pad(random_maze(3, 9), 1, constant_values=True)
    env = open_maze(walls, sensor="ranges", motion="turning", rays=rays, max_range=6)
    lengths = np.arange(0, 6, 0.002)
    for state, (x, y) in list(enumerate(env.unwrapped.positions))[::7]:
        for ray, found in enumerate(env.unwrapped.world.observations[state]):
            angle = 2 * np.pi * (state % 4 / 4 + (ray - (rays - 1) // 2) / rays)
            hit = np.zeros(len(lengths), bool)
            for nudge in (-0.002, 0.002):  # A ray through a corner is stopped from either side.
                across = np.rint(x + lengths * np.sin(angle) + nudge).astype(int).clip(0, 10)
                hit |= walls[np.rint(y - lengths * np.cos(angle)).astype(int).clip(0, 10), across]
            assert found == pytest.approx(lengths[hit][0] if hit.any() else 6, abs=0.015)


def test_symbols_are_scattered_evenly():
    env = make("SymbolRoom-v0")
    assert np.ptp(env.unwrapped.positions, axis=0).tolist() == [7, 5]
    assert np.bincount(env.unwrapped.world.observations).tolist() == [12] * 4
    assert env.unwrapped.world.observations[:8].tolist() == [1, 2, 1, 2, 0, 0, 3, 3]


@pytest.mark.parametrize("heading", range(4))
def test_the_grid_has_the_agent_in_the_middle_facing_up(heading):
    env = make("CustomMaze-v0", sensor="grid", motion="turning", view_radius=1)
    walls, goal = reading_at(env, 3, 2, heading).reshape(2, 3, 3)
    np.testing.assert_array_equal(walls, np.rot90([[0, 0, 1], [1, 0, 0], [0, 0, 1]], heading))
    np.testing.assert_array_equal(goal, np.rot90([[0, 0, 0], [0, 0, 0], [0, 0, 1]], heading))


def test_the_grid_shows_thin_walls():
    env = make("CustomMaze-v0", layout=THIN, sensor="grid", view_radius=1)
    ahead, right, goal = reading_at(env, 1, 1).reshape(3, 3, 3)
    assert (ahead[:2].tolist(), right[:2].tolist()) == (
        [[1, 1, 1], [0, 0, 0]],
        [[1, 0, 1], [0, 1, 1]],
    )
    assert np.argwhere(goal).tolist() == [[1, 2]]


def greenness(picture):
    red, green, blue = np.moveaxis(picture.astype(int), -1, 0)
    return green - np.maximum(red, blue) > 60


def test_the_camera_has_perspective_shading_and_a_goal_that_walls_hide():
    env = make(
        "CustomMaze-v0", layout="........G\n#.#######\n.........", sensor="camera", motion="turning"
    )
    sizes = [greenness(reading_at(env, x, 0, 1)).sum() for x in range(8)]
    assert 0 < sizes[0] <= sizes[2] < sizes[4] < sizes[6] < sizes[7]
    assert not greenness(reading_at(env, 4, 0, 3)).any()
    assert not greenness(reading_at(env, 4, 2, 1)).any()
    near, far = (reading_at(env, x, 2, 1)[30:34, 30:34].mean() for x in (8, 1))
    assert far < 0.6 * near
    corner = make("CustomMaze-v0", layout="...\n...\n..G", sensor="camera", motion="turning")
    assert greenness(reading_at(corner, 0, 1, 1)).nonzero()[1].min() > 32  # It is to the right.


def test_some_places_look_exactly_alike_and_most_do_not():
    env = make("Maze15-camera-v0")
    pictures = np.asarray(env.unwrapped.world.observations)
    assert (pictures.shape, pictures.dtype) == ((780, 64, 64, 3), np.uint8)
    facing_a_wall = env.unwrapped.world.next_states[:, 0] == np.arange(780)
    alike, others = (
        {p.tobytes() for p in pictures[mask]} for mask in (facing_a_wall, ~facing_a_wall)
    )
    assert 4 <= len(alike) <= 5 < facing_a_wall.sum() / 20
    assert len(others) > 0.9 * (~facing_a_wall).sum()


def test_pixel_noise_has_the_stated_rate_and_variance_and_is_independent():
    env = make("Maze7-camera-v0", noise_variance=0.0004, noise_probability=0.5, task="explore")
    walk = random_walk(env, 400, seed=0)
    noise = (walk.observations - env.unwrapped.world.observations[walk.states].astype(float)) / 255
    noise = noise[noise.any(axis=(1, 2, 3))].reshape(-1, 64 * 64 * 3)
    assert len(noise) == pytest.approx(200, abs=30)
    assert noise.mean() == pytest.approx(0, abs=5e-5)
    assert noise.var() == pytest.approx(0.0004, rel=0.01)
    for one, other in [(noise[1:], noise[:-1]), (noise[:, 1:], noise[:, :-1])]:
        assert abs((one * other).mean()) < 2e-6


def test_a_large_maze_draws_only_the_pictures_that_it_needs():
    script = """
import tracemalloc, gymnasium as gym, sensorimotor_gym
gym.make("Maze7-camera-v0").reset()
tracemalloc.start()
env = gym.make("Maze15-camera-v0", layout=sensorimotor_gym.generate_maze(255, seed=0))
env.reset(seed=0)
for action in range(2000):
    env.step(action % 5 % 3)
print(tracemalloc.get_traced_memory()[1] >> 20)
"""
    assert int(python("-c", script).stdout) < 50


def test_a_table_of_pictures_is_indexed_as_an_array_is():
    pictures = make("Maze7-camera-v0", image_size=8).unwrapped.world.observations
    whole = np.asarray(pictures)
    for index in itertools.chain([3, -1, slice(2, 9, 3), [[1], [5]]], [(4, 2), (slice(3), 0, 1)]):
        np.testing.assert_array_equal(pictures[index], whole[index])
    with pytest.raises(IndexError):
        pictures[160]

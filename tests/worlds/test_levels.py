import zlib

import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage

from support import make


def level(env, number):
    env.reset(options={"level": number})
    return env.unwrapped.layout.floor, env.unwrapped.positions[env.unwrapped.world.terminal]


def test_a_level_is_the_same_everywhere():
    env = make("RandomMaze-v0", render_mode="ansi")
    env.reset(seed=0, options={"level": 0, "start": (1, 1)})
    assert env.render().split()[1:4] == ["#A....#...#", "###.#.#.#.#", "#...#...#.#"]
    env = make("RandomMaze-v0", size=21)
    content = b"".join(
        bytes(level(env, n)[0]) + bytes(level(env, n)[1][0].tolist()) for n in (1, 10**9)
    )
    assert zlib.crc32(content) == 3103122199


@pytest.mark.parametrize("size", [5, 6, 9, 16, 31])
def test_every_level_is_one_maze_with_one_way_to_its_goal(size):
    env = make("RandomMaze-v0", size=size)
    for seed in range(60):
        state = env.reset(seed=seed)[1]["state"]
        floor, world = env.unwrapped.layout.floor, env.unwrapped.world
        assert floor.shape == (size + 2, size + 2)
        assert ndimage.label(floor)[1] == world.terminal.sum() == 1
        assert (
            world.next_states != np.arange(world.n_states)[:, None]
        ).sum() == 2 * floor.sum() - 2
        assert not world.terminal[state]


@pytest.mark.parametrize(("size", "count"), [(5, 16), (7, 512), (9, 3000)])
def test_neighbouring_levels_never_share_their_walls(size, count):
    env = make("RandomMaze-v0", size=size)
    assert len({level(env, 12_345 + n)[0].tobytes() for n in range(count)}) == count


def test_levels_stay_in_their_range_and_do_not_depend_on_the_seed():
    env, mazes = make("RandomMaze-v0", start_level=50, num_levels=4), set()
    for seed in range(100):
        number = env.reset(seed=seed)[1]["level"]
        assert env.step(0)[4]["level"] == number
        mazes.add(
            (number, env.unwrapped.layout.floor.tobytes(), env.unwrapped.world.terminal.argmax())
        )
    assert sorted(number for number, *_ in mazes) == [50, 51, 52, 53]
    endless = gym.make_vec("RandomMaze-v0", 500, start_level=10**9).reset(seed=0)[1]["level"]
    assert len(set(endless)) == 500
    assert endless.min() >= 10**9


def test_the_default_view_shows_all_walls_and_the_goal():
    env = make("RandomMaze-v0")
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        walls, goal = observation.reshape(2, 17, 17)
        corner = env.unwrapped.positions[info["state"]] - 8
        np.testing.assert_array_equal(
            np.argwhere(walls == 0)[:, ::-1] + corner, env.unwrapped.positions
        )
        goals = env.unwrapped.positions[env.unwrapped.world.terminal]
        np.testing.assert_array_equal(np.argwhere(goal)[:, ::-1] + corner, goals)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 3}, "size .* from 5 to 255"),
        ({"start_level": -1}, "start_level"),
        ({"start_level": 2**31 - 2, "num_levels": 3}, "num_levels .* from 0 to 2,"),
        ({"layout": "maze7"}, "makes its own layouts"),
        ({"start": (2, 1)}, "only odd x and y"),
        ({"start": (3, 3), "goal": (3, 3)}, "the start is the goal"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        make("RandomMaze-v0", **settings)

import numpy as np
import pytest

from support import THIN, make, random_maze

HALL = "\n".join(["." * 41] * 41)


def rover(**settings):
    env = make("Rover-v0", **{"layout": HALL, "start": (20, 20), "task": "explore"} | settings)
    env.reset(seed=0)
    return env


def test_it_goes_forward_and_turns():
    env = rover(sensor="pose", motion_error=0)
    poses = [env.step(action)[0] for action in (0, 2, 2, 2, 0, 1)]
    expected = [(20, 19.6, 0, -1), (20.4, 19.6, 1, 0), (20.4, 19.6, 0.75**0.5, -0.5)]
    np.testing.assert_allclose([poses[0], *poses[-2:]], expected, atol=1e-5)
    np.testing.assert_allclose(env.unwrapped.pose, poses[-1], atol=1e-5)


def test_each_move_is_five_percent_off():
    env, moves = rover(sensor="pose"), []
    for _ in range(3000):
        env.reset()
        _, y, dx, dy = [env.step(action)[0] for action in (0, 2)][1]
        moves.append(((20 - y) / 0.4, np.degrees(np.arctan2(dx, -dy)) / 30))
    np.testing.assert_allclose(np.mean(moves, axis=0), 1, atol=0.004)
    np.testing.assert_allclose(np.cov(np.transpose(moves)), 0.05**2 * np.eye(2), atol=2e-4)


def test_wheels_at_different_speeds_drive_an_arc():
    env = rover(sensor="pose", motion_error=0, continuous=True)
    poses = np.array([env.step(np.float32([1, 0]))[0] for _ in range(24)])
    np.testing.assert_allclose(poses[-1], (20, 20, 0, -1), atol=1e-5)
    radius = 0.1 / np.sin(np.radians(7.5))
    np.testing.assert_allclose(np.hypot(*(poses[:, :2] - (20 + radius, 20)).T), radius, atol=1e-5)
    for action in ([1, 1.5], [np.nan, 0], [1], 0):
        with pytest.raises(ValueError, match=r"shape \(2,\) with values from -1 to 1"):
            env.step(action)


def wall_segments(layout):
    y, x, side = np.nonzero(layout.walls & layout.floor[..., None])
    outward = np.array([(0, -1), (0, 1), (1, 0), (-1, 0)])[side]
    return np.column_stack([x, y]) + outward / 2, np.abs(outward[:, ::-1]) / 2


@pytest.mark.parametrize("layout", [random_maze(1, 9), THIN, "rooms7"])
@pytest.mark.parametrize("continuous", [False, True])
def test_it_never_enters_a_wall_and_its_state_is_its_cell(layout, continuous):
    env = rover(layout=layout, start="random", continuous=continuous, motion_error=0.5)
    middles, halves = wall_segments(env.unwrapped.layout)
    generator, gaps, cells = np.random.default_rng(0), [], set()
    for _ in range(4000):
        speeds = generator.uniform(-0.3, 1, 2)
        ranges, *_, info = env.step(speeds if continuous else generator.choice([0, 0, 0, 1, 2]))
        x, y, dx, dy = pose = env.unwrapped.pose
        gaps.append(np.hypot(*(np.abs(pose[:2] - middles) - halves).clip(0).T).min())
        assert ranges.min() > gaps[-1] - 1e-5
        assert env.unwrapped.positions[info["state"]].tolist() == [round(x), round(y)]
        assert info["state"] % 4 == round(np.arctan2(dx, -dy) / np.pi * 2) % 4
        cells.add(info["state"] // 4)
    assert min(gaps) == pytest.approx(0.2)
    assert len(cells) > len(env.unwrapped.positions) / 8


@pytest.mark.parametrize("sensor", ["ranges", "camera"])
def test_from_the_middle_of_a_cell_it_reads_as_a_maze_does(sensor):
    settings = {"layout": "rooms7", "sensor": sensor, "rays": 12, "max_range": 8, "start": (4, 5)}
    envs = make("Rover-v0", **settings), make("CustomMaze-v0", motion="turning", **settings)
    np.testing.assert_array_equal(*(env.reset(seed=0)[0] for env in envs))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensor": "walls"}, "'ranges', 'pose', 'camera', got 'walls'"),
        ({"motion_error": -1}, "motion_error"),
        ({"continuous": "yes"}, "continuous"),
        ({"layout": "S#G"}, "cannot be reached"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        make("Rover-v0", **settings)

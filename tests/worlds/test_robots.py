import numpy as np
import pytest

from sensorimotor_gym.robot import camera
from sensorimotor_gym.robot.camera import BLUE, GREEN, RED
from support import ROBOT_IDS, make


def play(env, actions):
    env.reset(seed=0)
    steps = [env.step(action) for action in actions]
    return np.array([step[0] for step in steps]), np.array([step[1] for step in steps])


def film(centers, colors, heading=0.0):
    return camera.film(camera.Scene(np.array(heading), np.array(centers), np.array(colors), GREEN))


def test_a_body_fills_the_columns_that_geometry_says():
    image = film([(0.0, -2.0)], [RED])  # It spans 2 asin(0.35 / 2) = 20 degrees, at 2 a column.
    assert np.flatnonzero(image.colors == RED).tolist() == list(range(25, 35))
    assert image.distances[30] == pytest.approx(1.65, abs=0.01)
    assert camera.largest_blob(image, RED) == pytest.approx((10 / 60, 0.5))
    assert camera.largest_blob(image, BLUE) == (0, 0)
    turned = film([(0.0, -2.0)], [RED], heading=np.radians(30))
    assert camera.largest_blob(turned, RED).position == pytest.approx(0.25)


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_the_nearer_body_hides_the_further(order):
    image = film([(0.0, -2.0), (0.0, -3.0)][order], [RED, BLUE][order])
    assert set(image.colors) == {RED, GREEN}


def test_the_largest_of_two_areas_is_chosen():
    assert camera.largest_blob(film([(1.0, -2.0)], [RED]), GREEN).position < 0.5


@pytest.mark.parametrize(
    ("env_id", "sizes"), list(zip(ROBOT_IDS, [(5, 21), (3, 3), (1, 3), (3, 2)], strict=True))
)
def test_sizes_and_that_continuous_motors_match_discrete_ones(env_id, sizes):
    discrete, continuous = make(env_id), make(env_id, continuous=True)
    assert (*discrete.observation_space.shape, discrete.action_space.n) == sizes
    bins = np.array(continuous.action_space.bins)
    motors = np.random.default_rng(0).uniform(-1, 1, (300, len(bins))).astype(np.float32)
    actions = np.ravel_multi_index(((motors + 1) / 2 * bins).astype(int).T, bins)
    np.testing.assert_equal(play(continuous, motors), play(discrete, actions))
    assert continuous.action_space.index(np.ones(len(bins))) == sizes[1] - 1
    for bad in (motors[0] + 3, motors[0] * np.nan, np.zeros(3), 0):
        with pytest.raises(ValueError, match="from -1 to 1, got"):
            continuous.step(bad)


def test_color_vision_turns_full_circle_and_sees_its_room():
    seen, _ = play(make("ColorVision-v0"), [3 * 4 + RED] * 120)
    np.testing.assert_array_equal(seen[:60, 0], seen[60:, 0])
    assert seen[:, 1].all()
    assert 20 <= seen[:60, 0].sum() <= 25
    np.testing.assert_array_equal(seen[:, 3] > 0, seen[:, 0] == 1)
    assert set(seen[:, 4]) == {0, 0.5, 1}


def test_the_red_robot_sometimes_hides_the_blue_one():
    world = make("ColorVision-v0").unwrapped.world
    blue_seen_facing_up = world.observations[: 80 * 3, 2]
    assert 0.75 < blue_seen_facing_up.mean() < 1


@pytest.mark.parametrize("speed", [1, 4])
def test_bluebot_oscillates_and_is_seen_only_in_focus(speed):
    env, period = make("Bluebot-v0", speed=speed), 80 // speed
    seen, rewards = play(env, [BLUE] * (2 * period + 1))
    np.testing.assert_array_equal(seen[:period], seen[period:-1])
    assert seen[:, 0].all()
    assert seen[:, 2].min() < 0.2 < 0.8 < seen[:, 2].max()
    assert (np.diff(seen[:, 2]) * rewards[:-1] >= 0).all()
    assert not play(env, [RED, GREEN] * 20)[0].any()


@pytest.mark.parametrize(("period", "visible"), [(3, 1), (5, 1), (6, 3)])
def test_the_jumping_robot_keeps_time_and_a_counting_player_wins(period, visible):
    env = make("JumpingRobot-v0", period=period, visible_steps=visible)
    seen = play(env, [BLUE] * 3 * period)[0].reshape(3, period)
    assert (seen == seen[0]).all()
    assert seen[0].sum() == visible
    assert play(env, np.where(seen.ravel(), BLUE, RED))[1].sum() == 3 * visible


@pytest.mark.parametrize(("rate", "expected"), [(1, "RRRRBBBBBGR"), (2, "RRRRBBBGRRR")])
def test_the_toy_overheats_and_cools(rate, expected):
    seen, rewards = play(make("OverheatingToy-v0", cooling_rate=rate), [1] * 11)
    assert "".join("RGB"[i] for i in seen.argmax(axis=1)) == expected
    assert rewards[:6].tolist() == [0.25, 0.5, 0.75, 1, -1, 0]


def test_resting_cools_the_toy_to_green_and_no_further():
    seen, _ = play(make("OverheatingToy-v0"), [1, 1, 0, 0, 0, 1, 0])
    assert "".join("RGB"[i] for i in seen.argmax(axis=1)) == "RRRGGRG"


@pytest.mark.parametrize(
    ("env_id", "setting", "value"),
    [
        ("ColorVision-v0", "speed", 0),
        ("Bluebot-v0", "speed", 1.5),
        ("Bluebot-v0", "continuous", "yes"),
        ("JumpingRobot-v0", "period", 1),
        ("JumpingRobot-v0", "visible_steps", 3),
        ("OverheatingToy-v0", "cooling_rate", 0),
    ],
)
def test_a_bad_setting_is_named(env_id, setting, value):
    with pytest.raises(ValueError, match=f"{setting} must be .*, got {value!r}"):
        make(env_id, **{setting: value})

import gymnasium as gym
import numpy as np
import pytest

import sensorimotor_agents as sa
from sensorimotor_agents import BeliefMap, paper_walk, purity, random_walk, score_map
from support import open_maze, random_maze

ENV = open_maze(variance=1 / 3)
TRAIN, TEST = (paper_walk(ENV, 20_000, seed) for seed in (940, 941))
STEPS = np.arange(20_000)


def replaced(rows, value):
    return lambda readings, rng: np.where(rows(rng)[:, None], value, readings)


def with_sensor(values):
    return lambda readings, rng: np.c_[readings, values(rng)]


TROUBLES = {
    "early glitch": replaced(lambda _: STEPS == 20, -9999),
    "late glitch": replaced(lambda _: STEPS == 19_000, 65_535),
    "dropouts": replaced(lambda rng: rng.random(20_000) < 0.01, -9999),
    "dropouts to zero": replaced(lambda rng: rng.random(20_000) < 0.01, 0),
    "one sensor drops out": lambda x, rng: np.where(rng.random(x.shape) < [0.01, 0], -9999, x),
    "first fix at zero": lambda readings, _: (
        (readings + np.array([5e5, 5e6])) * (STEPS > 0)[:, None]
    ),
    "constant": with_sensor(lambda rng: rng.normal(12, 0.001, 20_000)),
    "noise": with_sensor(lambda rng: rng.normal(size=20_000)),
    "coin": with_sensor(lambda rng: rng.integers(2, size=20_000)),
    "noise from midway": with_sensor(lambda rng: rng.normal(size=20_000) * (STEPS > 11_000)),
    "battery": with_sensor(lambda rng: rng.uniform(50, 100) - STEPS / 500),
    "battery in whole numbers": with_sensor(lambda rng: rng.integers(50, 100) - STEPS // 500),
    "temperature": with_sensor(lambda rng: rng.normal(0, 0.05, 20_000).cumsum()),
}


def assert_right(m, test, world=ENV.unwrapped.world):
    score = score_map(m, test, world)
    assert score.purity >= 0.98
    assert score.nodes <= 1.1 * world.n_states


@pytest.mark.parametrize("name", TROUBLES)
def test_trouble_in_the_readings(name):
    rng = np.random.default_rng(0)
    train, test = (TROUBLES[name](walk.observations.astype(float), rng) for walk in (TRAIN, TEST))
    m = BeliefMap().fit(train, TRAIN.actions)
    assert_right(m, TEST._replace(observations=test))
    assert ("It ignores 1 sensor" in m.summary()) == (train.shape[1] == 3)


def idle(steps, at=0):
    jitter = np.random.default_rng(0).normal(0, 0.01, (steps, 2))
    still = ENV.unwrapped.world.observations[TRAIN.states[at]] + jitter
    actions = np.insert(TRAIN.actions, at, np.full(steps, 4))
    return np.insert(TRAIN.observations, at, still, axis=0), actions


@pytest.mark.parametrize(("steps", "at"), [(1100, 0), (16_000, 0), (3000, 9000)])
def test_standing_still(steps, at):
    assert_right(BeliefMap().fit(*idle(steps, at)), TEST)


@pytest.mark.parametrize("name", ["TMGWR", "GNG", "GWR", "TGNG"])
@pytest.mark.parametrize(
    "trouble", ["early glitch", "dropouts", "first fix at zero", 40, 700, 1100, 3000]
)
def test_the_growing_maps_find_their_scale_all_the_same(name, trouble):
    if trouble in TROUBLES:
        stream = (
            TROUBLES[trouble](TRAIN.observations.astype(float), np.random.default_rng(0)),
            TRAIN.actions,
        )
    else:
        stream = idle(trouble)
    clean, dirty = (getattr(sa, name)().fit(*each) for each in (TRAIN.stream, stream))
    np.testing.assert_allclose(dirty._graph.gains, clean._graph.gains, rtol=0.15)
    # By their equations, each glitch leaves nodes of its own.
    assert dirty.n_nodes < (4 if trouble == "dropouts" else 1.5) * clean.n_nodes


def test_an_action_that_is_first_used_late_gets_its_shift():
    world, rng = ENV.unwrapped.world, np.random.default_rng(0)
    actions = np.where(STEPS < 1100, rng.integers(3, size=20_000), TRAIN.actions)
    states = [TRAIN.states[0]]
    for action in actions[:-1]:
        states.append(world.next_states[states[-1], action])
    noise = TRAIN.observations - world.observations[TRAIN.states]
    m = BeliefMap().fit(world.observations[states] + noise, actions)
    np.testing.assert_allclose(m._model.motion.shifts[3], [[-1, 0]], atol=0.02)
    assert score_map(m, TEST, world).link_error < 0.01


def test_a_robot_that_turns_and_reads_its_pose_through_noise():
    env = open_maze(random_maze(942, 7), 1 / 3, motion="turning", noise_probability=1)
    m = BeliefMap().fit(*random_walk(env, 20_000, 0).stream)
    assert_right(m, random_walk(env, 5000, 1), env.unwrapped.world)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("one_hot", [False, True])
def test_each_cell_of_a_slippery_lake_has_its_node(seed, one_hot):
    walk = random_walk(gym.make("FrozenLake-v1"), 20_000, seed)
    readings = np.eye(16)[walk.observations] if one_hot else walk.observations
    m = BeliefMap().fit(readings, walk.actions, walk.episode_starts)
    assert m.n_nodes == 16
    assert purity(m.predict(readings, walk.actions, walk.episode_starts), walk.observations) == 1


@pytest.mark.parametrize("sensors", [6, 24])
def test_many_sensors_that_mix_two_stray_coordinates(sensors):
    mixing = np.random.default_rng(940).normal(size=(2, sensors))
    m = BeliefMap().fit(TRAIN.observations @ mixing, TRAIN.actions)
    assert purity(m.predict(TEST.observations @ mixing, TEST.actions), TEST.states) >= 0.98
    assert m.n_nodes <= 1.1 * 195
    assert "echoes of others" in m.summary()

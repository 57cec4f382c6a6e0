import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from sensorimotor_agents.evaluation.playground import exam_of
from sensorimotor_gym import PLAYGROUND_IDS

every_id = pytest.mark.parametrize("env_id", PLAYGROUND_IDS)


@every_id
def test_each_world_passes_the_checker_and_draws_itself(env_id):
    check_env(gym.make(env_id).unwrapped, skip_render_check=True)
    frames, text = (gym.make(env_id, render_mode=mode) for mode in ("rgb_array", "ansi"))
    for env in (frames, text):
        env.reset(seed=0)
        part = env.step(env.unwrapped.guide())[4]["part"]
    assert len(np.unique(frames.render().reshape(-1, 3), axis=0)) > 5
    assert part in text.render()


@every_id
def test_an_exam_is_mostly_of_the_learnable_part_and_differs_by_level(env_id):
    one, same, other = (exam_of(env_id, level) for level in (1, 1, 2))
    np.testing.assert_equal(one, same)
    assert not np.array_equal(one.observations, other.observations)
    assert one.counts.mean() > 0.6
    assert 0 <= one.observations.min() < one.observations.max() <= 1
    assert not one.episode_starts[1:][one.counts[:-1]].any()


def test_a_rule_changes_once_and_for_good():
    env = gym.make("Playground-Change-v0").unwrapped
    env.reset(seed=0)
    action = env.guide()
    readings = np.array([env.step(action)[0] for _ in range(env.settles_at + 100)])
    assert np.flatnonzero(np.diff(readings, axis=0).any(axis=1)).tolist() == [env.settles_at - 1]


@pytest.mark.parametrize(
    ("name", "action"), [("Dials", [0, 0]), ("Dials", [0, np.nan, 0]), ("Lock", 4), ("Lock", 0.5)]
)
def test_a_bad_action_is_refused(name, action):
    env = gym.make(f"Playground-{name}-v0")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="action must be"):
        env.step(action)

import gymnasium as gym
import pytest

from sensorimotor_agents import TMGWR, paper_walk, random_walk, score_map
from support import make, open_maze


def test_an_env_that_reuses_its_buffer_is_recorded_step_by_step():
    env = make("Maze7-v0")
    buffer = env.observation_space.sample()

    def into_buffer(observation):
        buffer[:] = observation
        return buffer

    walk = random_walk(gym.wrappers.TransformObservation(env, into_buffer, None), 50, 0)
    assert (walk.observations == env.unwrapped.positions[walk.states]).all()


def test_the_papers_walk_needs_the_true_state():
    with pytest.raises(ValueError, match="use random_walk"):
        paper_walk(gym.make("CartPole-v1"), 10, 0)


def test_a_walk_is_scored_only_in_its_own_world():
    walk = paper_walk(open_maze("maze7"), 500, 0)
    m = TMGWR().fit(*walk.stream)
    with pytest.raises(TypeError, match=r"env\.unwrapped\.world"):
        score_map(m, walk, open_maze("maze7"))
    for other in ("OverheatingToy-v0", "Bluebot-v0"):
        with pytest.raises(ValueError, match="not those of this world"):
            score_map(m, walk, make(other).unwrapped.world)

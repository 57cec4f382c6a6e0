import numpy as np
import pytest

from sensorimotor_agents import random_walk
from sensorimotor_agents.core.streams import START
from sensorimotor_agents.planning.anchors import find_axes, is_smooth, project
from support import make


def looks_smooth(env, steps):
    walk = random_walk(env, steps, 0)
    readings, actions = walk.observations.astype(float), np.append(START, walk.actions[:-1])
    axes = find_axes(readings, actions, np.ones(readings.shape[1], bool))
    return is_smooth(project(readings, axes), actions)


@pytest.mark.parametrize("steps", [3000, 30_000])
def test_more_steps_do_not_turn_a_smooth_world_into_noise(steps):
    settings = {"task": "explore", "max_episode_steps": -1}
    assert looks_smooth(make("Rover-v0", noise_variance=0.005, **settings), steps)
    assert not looks_smooth(make("Maze7-ranges-v0", **settings), steps)

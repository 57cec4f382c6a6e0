from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import sensorimotor_agents as sa
from sensorimotor_agents.curiosity.moves import bins_of
from sensorimotor_agents.curiosity.places import map_steps


def share_in_the_room(**settings):
    env, parts = gym.make("Playground-FarRoom-v0"), []
    agent = sa.MemoryCBIM(env, seed=0, **settings).learn(1500)
    agent.learn(2000, lambda _: parts.append(env.unwrapped._look()[1]))
    return parts.count("learnable") / len(parts)


def test_it_travels_to_a_far_room_only_with_a_planner():
    assert share_in_the_room() > 0.5 > 0.25 > share_in_the_room(planner=None)


def test_the_map_has_a_node_for_each_place_whatever_static_it_sees():
    generator = np.random.default_rng(0)
    moves, cells = generator.integers(2, size=4000), [0]
    for move in moves:
        cells.append(np.clip(cells[-1] + 2 * move - 1, 0, 11))
    readings = np.c_[cells, 1000 * generator.random((4001, 5))]
    assert map_steps(readings[:-1], moves, readings[1:], 100).graph.tally["nodes"] == 12
    assert map_steps(readings[:-1], moves, readings[1:], 5).graph.tally["nodes"] <= 5


def test_a_screen_that_stays_on_in_some_cells_makes_no_places():
    generator = np.random.default_rng(0)
    moves, cells = generator.integers(2, size=4000), [0]
    for move in moves:
        cells.append(np.clip(cells[-1] + 2 * move - 1, 0, 11))
    screen = np.isin(cells, [4, 5, 6, 7])[:, None] * generator.random((4001, 4))
    readings = np.c_[cells, screen]
    assert map_steps(readings[:-1], moves, readings[1:], 100).graph.tally["nodes"] == 12


def test_motors_are_cut_into_few_moves():
    found = [bins_of(np.array(levels)).tolist() for levels in ([4], [0, 0], [1000], [0] * 7)]
    assert found == [[4], [3, 3], [32], [2] * 5 + [1] * 2]


def test_the_papers_agent_takes_the_planner_and_keeps_it_in_its_file(tmp_path):
    def new():
        return sa.CBIM(gym.make("Playground-Lock-v0"), planner=sa.MapPlanner(), seed=0)

    new().learn(700).save(tmp_path / "agent")
    loaded = sa.CBIM.load(tmp_path / "agent", gym.make("Playground-Lock-v0"))
    np.testing.assert_equal(loaded.learn(500).history, new().learn(1200).history)


def test_curiosity_is_scored_beside_its_control():
    control = partial(sa.MemoryCBIM, random_action_rate=1.0)
    agents = {"curious": sa.MemoryCBIM, "same": control}
    settings = ["Playground-Change-v0"], [0], 8000, sa.Runner(jobs=1)
    table = sa.score_curiosity(agents, control, *settings).set_index(["agent", "error"])
    assert (table.loc["same", "ratio"] == 1).all()
    assert table.loc[("curious", 0.3), "ratio"] > 2
    with pytest.raises(ValueError, match="env_id"):
        sa.score_curiosity(agents, control, ["Maze7-v0"])

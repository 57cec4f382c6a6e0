"""MapAgent with its defaults, in small cases of each kind of world in docs/agent.md."""

import gymnasium as gym
import numpy as np
import pytest

import classic_worlds as classic
from agent import by_coverage, by_gap, by_paths, by_return, by_success, minigrid, play
from sensorimotor_agents import MapAgent
from support import make


def test_a_slippery_lake_is_crossed_nearly_as_often_as_is_possible():
    agent = MapAgent(gym.make("FrozenLake-v1"), seed=0).learn(50_000)
    assert by_success(agent, gym.make("FrozenLake-v1"))[0][0] >= 0.9


@pytest.mark.parametrize("world", [classic.tiger, classic.cheese])
def test_hidden_state_is_found_and_planned_for(world):
    agent = MapAgent(classic.PomdpEnv(world()), seed=0).learn(50_000)
    assert by_gap(agent, classic.PomdpEnv(world()))[0][0] >= 0.9


def test_a_cue_that_only_the_reward_depends_on_is_remembered():
    agent = MapAgent(make("TMaze-v0"), seed=0).learn(50_000)
    assert play(agent, make("TMaze-v0"), 40)[2] == 1


def test_every_transition_of_a_shuffled_chain_is_soon_tried():
    agent = MapAgent(classic.Chain(0), seed=0)
    assert -by_coverage(agent, None)[0][0] <= 7


def test_a_key_is_fetched_to_open_a_door():
    agent = MapAgent(minigrid("DoorKey-5x5", 0), seed=0).learn(5000)
    assert by_return(agent, minigrid("DoorKey-5x5", 0))[0][0] >= 0.9


def test_a_plan_that_worked_outlives_a_map_with_false_shortcuts():
    agent = MapAgent(minigrid("KeyCorridorS3R1", 6000), seed=6000).learn(20_000)
    assert play(agent, minigrid("KeyCorridorS3R1", 6000), 1)[0] >= 0.9


def test_a_first_person_maze_is_solved_from_anywhere():
    agent = MapAgent(make("Maze7-ranges-v0"), seed=0).learn(50_000)
    success, path = by_paths(agent, make("Maze7-ranges-v0"))[0]
    assert success >= 0.95
    assert -path <= 1.25


def test_a_car_swings_up_the_mountain():
    agent = MapAgent(gym.make("MountainCar-v0"), seed=0).learn(30_000)
    assert play(agent, gym.make("MountainCar-v0"), 30)[0] >= -125


def test_taxi_is_driven_well():
    env_id = max(name for name in gym.registry if name.startswith("Taxi"))
    agent = MapAgent(gym.make(env_id), seed=0).learn(50_000)
    assert play(agent, gym.make(env_id))[0] > 7


class Corridor(gym.Env):
    """Each step costs 1. The left end is near and ends the episode; the right one may pay more."""

    observation_space, action_space = gym.spaces.Discrete(9), gym.spaces.Discrete(2)

    def __init__(self, prize):
        self.prize = prize

    def reset(self, *, seed=None, options=None):
        self.cell = 2
        return self.cell, {}

    def step(self, action):
        self.cell += 1 if action else -1
        return self.cell, self.prize * (self.cell == 8) - 1, self.cell in (0, 8), False, {}


@pytest.mark.parametrize(("prize", "length"), [(3, 2), (5, 6), (-5, 2)])
def test_a_prize_is_weighed_against_the_cost_of_the_way(prize, length):
    agent = MapAgent(Corridor(prize), seed=0).learn(1000)
    assert play(agent, Corridor(prize), 1)[1] == length


def test_a_time_limit_is_no_way_out_of_costs():
    env = gym.wrappers.TimeLimit(Corridor(0), 3)
    agent = MapAgent(env, seed=0).learn(1000)
    rewards = agent._behavior.rewards
    rewards.settle()
    ended = rewards.links[rewards.means[:, 2] > 0, 2]
    cells = agent.map.prototypes[np.searchsorted(agent.map.node_ids, ended)].argmax(axis=1)
    assert set(cells) == {0}


def test_forks_that_are_luck_cost_no_tolls():
    agent = MapAgent(gym.make("FrozenLake8x8-v1"), seed=5000).learn(100_000)
    assert by_success(agent, gym.make("FrozenLake8x8-v1"))[0][0] >= 0.8

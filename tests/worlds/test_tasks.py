"""Each task is what it claims to be."""

import numpy as np
import pytest

from sensorimotor_agents import optimal_return
from sensorimotor_agents.bench.tasks import choose_tasks
from sensorimotor_agents.evaluation.memoryless import memoryless_return
from sensorimotor_agents.evaluation.planners import planner_for
from sensorimotor_gym import ENV_IDS
from support import ROBOT_IDS, distances, make

TABLE_TASKS = [i for i in ENV_IDS if i not in [*ROBOT_IDS, "Rover-v0"]]


def episode(env, policy, seed):
    """Returns the return and the success of a policy of the reading, the info and the step."""
    (observation, info), total = env.reset(seed=seed), 0
    for step in range(1000):
        observation, reward, terminated, truncated, info = env.step(policy(observation, info, step))
        total += reward
        if terminated or truncated:
            return total, info["is_success"]


def steps_to_goal(world):
    return distances(world)[:, world.success].min(axis=1)


@pytest.mark.parametrize("env_id", TABLE_TASKS)
def test_a_scripted_perfect_player_earns_the_top_score(env_id):
    env, earned, best, known = make(env_id, slip_probability=0), [], [], {}
    bare = env.unwrapped

    def perfect(observation, info, step):
        if bare.world not in known:
            known[bare.world] = steps_to_goal(bare.world)
        if step == 0:
            best.append(1 - bare.step_cost * known[bare.world][info["state"]])
        return known[bare.world][bare.world.next_states[info["state"]]].argmin()

    earned, successes = zip(*(episode(env, perfect, seed) for seed in range(20)), strict=True)
    assert all(successes)
    np.testing.assert_allclose(earned, best)
    tops = 1 - bare.step_cost * known[bare.world][bare.world.start_states]
    assert optimal_return(bare.world, 200) == pytest.approx(tops.mean())


def test_the_t_mazes_cue_shows_once_and_decides_the_reward():
    env, cues = make("TMaze-v0", length=4, step_cost=0), []
    for seed in range(40):
        cues.append(env.reset(seed=seed)[0][4])
        corridor = [env.step(2)[0].tolist() for _ in range(4)]
        assert corridor == [[1, 1, 0, 0, 0]] * 3 + [[0, 0, 1, 0, 0]]
        _, reward, terminated, _, info = env.step(0)
        assert (reward, terminated, info["is_success"]) == (cues[-1] == 1, True, cues[-1] == 1)
    assert 12 < cues.count(1) == 40 - cues.count(-1) < 28
    with pytest.raises(ValueError, match=r"length .* from 1 to 999"):
        make("TMaze-v0", length=1000)


@pytest.mark.parametrize("task", choose_tasks("memory"), ids=lambda task: task.name)
def test_a_memory_task_is_solved_from_its_readings_but_not_without_memory(task):
    env = task.make()
    world, limit = env.unwrapped.world, env.spec.max_episode_steps
    planner = planner_for(world, limit)
    results = [episode(env, lambda seen, _, t: planner.act(seen, t == 0), s) for s in range(150)]
    earned, success = np.mean(results, axis=0)
    assert success == 1
    assert earned > optimal_return(world, limit) - 0.04
    assert memoryless_return(world, limit) < earned - 0.35


def test_the_search_finds_the_best_policy_where_no_memory_is_needed():
    world = make("Maze7-v0", start="random", step_cost=0.02, slip_probability=0.1).unwrapped.world
    assert memoryless_return(world, 50) == pytest.approx(optimal_return(world, 50), abs=0.005)


def test_the_planner_pays_to_find_out_where_it_is():
    env = make("Maze7-ranges-v0")
    planner = planner_for(env.unwrapped.world, 200)
    results = [episode(env, lambda seen, _, t: planner.act(seen, t == 0), s) for s in range(150)]
    assert np.mean(results, axis=0).tolist() == [pytest.approx(0.935, abs=0.01), 1]


@pytest.mark.parametrize("settings", [{}, {"sensor": "pose", "continuous": True}])
def test_a_rover_is_driven_to_its_goal_by_about_the_shortest_way(settings):
    env = make("Rover-v0", layout="S....\n####.\nG....", start=None, step_cost=1, **settings)
    planner = planner_for(env.unwrapped.world, 500)
    results = [episode(env, lambda seen, _, t: planner.act(seen, t == 0), s) for s in range(10)]
    # Round the wall's end is 8.3 cells, or 21 strides, and 9 turns would face along every side.
    assert all(success and 21 + 6 <= 1 - earned <= 21 + 9 + 1 for earned, success in results)

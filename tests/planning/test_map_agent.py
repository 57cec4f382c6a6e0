import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from sensorimotor_agents import GNG, TGNG, TMGWR, MapAgent, paper_walk
from sensorimotor_gym.rendering import canvas
from support import distances, make, open_maze, random_maze, rewire


def episode(agent, env, seed, until=None):
    observation, info = env.reset(seed=seed)
    path, state = [info["state"]], None
    while len(path) < 300:
        action, state = agent.predict(observation, state, deterministic=True)
        observation, _, terminated, _, info = env.step(action)
        path.append(info["state"])
        if terminated or path[-1] == until:
            break
    return path


@pytest.mark.parametrize("seed", [None, 920, 921])
def test_goals_are_reached_on_short_paths(seed):
    layout = {} if seed is None else {"layout": random_maze(seed)}
    if layout:
        layout["goal"] = np.argwhere(~layout["layout"])[-1][::-1]
    agent = MapAgent(make("Maze15-noisy-v0", **layout), seed=0).learn(10_000)
    env = make("Maze15-noisy-v0", **layout)
    world, paths = env.unwrapped.world, [episode(agent, env, 500 + n) for n in range(60)]
    assert all(world.terminal[path[-1]] for path in paths)
    shortest = distances(world)[[path[0] for path in paths], world.terminal]
    assert sum(len(path) - 1 for path in paths) <= 1.05 * shortest.sum()


@pytest.mark.parametrize("kind", [TMGWR, TGNG])
def test_other_maps_and_evaluate_policy(kind):
    agent = MapAgent(make("Maze7-v0"), kind(), seed=0).learn(1000)
    results = evaluate_policy(agent, make_vec_env("Maze7-v0", 2), 4, return_episode_rewards=True)
    assert results == ([1] * 4, [12] * 4)


def test_it_covers_a_maze_five_times_sooner_than_the_papers_walk():
    env, visited = open_maze(random_maze(922), 1 / 3), set()
    walks = [
        np.unique(paper_walk(env, seed=s).states, return_index=True)[1].max() for s in range(5)
    ]

    class Watched(gym.Wrapper):
        def step(self, action):
            result = self.env.step(action)
            visited.add(result[4]["state"])
            return result

    MapAgent(Watched(env), seed=0).learn(int(np.median(walks) / 5))
    assert len(visited) == env.unwrapped.world.n_states


def test_a_goal_in_a_large_maze_of_look_alikes_is_reached():
    agent = MapAgent(make("Maze15-aliased-v0"), seed=0).learn(200_000)
    assert len(episode(agent, make("Maze15-aliased-v0"), 0)) - 1 <= 1.25 * 28


def test_a_new_goal_and_a_newly_blocked_passage_need_no_training():
    agent = MapAgent(open_maze("maze7", 1 / 6), seed=0).learn(3000)
    env = open_maze("maze7", 1 / 6, start=(3, 2))
    state = {tuple(cell): n for n, cell in enumerate(env.unwrapped.positions.tolist())}
    links = agent.map.links
    agent.set_goal([5.1, 1.9])
    assert len(episode(agent, env, 0, state[5, 2])) - 1 == 2
    rewire(env, {(state[3, 2], 2): state[3, 2]})
    path = episode(agent, env, 0, state[5, 2])
    assert path[-1] == state[5, 2]
    assert len(path) - 1 <= 14 + 6
    np.testing.assert_array_equal(agent.map.links, links)


def test_more_learning_puts_a_new_wall_on_the_map():
    agent = MapAgent(make("Maze7-noisy-v0"), seed=0).learn(2000)
    env = make("Maze7-noisy-v0")
    path = episode(agent, env, 0)
    door = next(n for n, s in enumerate(path) if 4 in env.unwrapped.positions[s])
    action = env.unwrapped.world.next_states[path[door - 1]].tolist().index(path[door])
    for each in (agent.env, env):
        rewire(each, {(path[door - 1], action): path[door - 1]})
    assert len(episode(agent.learn(500), env, 0)) - 1 == 12


def test_costs_and_traps_are_planned_round():
    agent = MapAgent(gym.make("CliffWalking-v1", max_episode_steps=200), seed=0).learn(3000)
    assert evaluate_policy(agent, make_vec_env("CliffWalking-v1"), 1)[0] == -13


def test_a_second_learn_goes_on_from_the_first():
    whole, parts = (MapAgent(make("Maze7-noisy-v0"), seed=0) for _ in range(2))
    episode(parts.learn(300), make("Maze7-noisy-v0"), 0)
    np.testing.assert_equal(parts.learn(900).map.prototypes, whole.learn(1200).map.prototypes)


def test_the_frame_shows_the_route():
    env = make("Maze7-noisy-v0", render_mode="rgb_array")
    agent = MapAgent(env, seed=0).learn(1500)
    agent.predict(env.reset(seed=0)[0])
    assert len(agent.route) == 13
    green = [(frame == canvas.GREEN).all(axis=2).sum() for frame in (env.render(), agent.render())]
    assert green[1] > green[0] + 1000


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match="hold no actions"):
        MapAgent(make("Maze7-v0"), GNG())
    with pytest.raises(ValueError, match="call learn first"):
        MapAgent(make("Maze7-v0")).predict([1, 1])
    agent = MapAgent(make("Maze7-v0"), seed=0).learn(10)
    agent.map.partial_fit([[1, 1], [1, 2]], [9])
    with pytest.raises(ValueError, match="the map has 10 actions, the env 4"):
        agent.learn(10)


def test_a_goal_among_look_alikes_is_reached():
    agent = MapAgent(make("Maze7-v0", sensor="walls"), seed=0).learn(20_000)
    assert len(episode(agent, make("Maze7-v0", sensor="walls"), 0)) - 1 == 12


def test_the_history_is_that_of_the_episodes():
    env = gym.wrappers.RecordEpisodeStatistics(make("Maze7-v0", step_cost=0.01), 1000)
    agent = MapAgent(env, seed=0).learn(3000)
    history = agent.history
    assert history.length.tolist() == list(env.length_queue)
    assert history.episode_return == pytest.approx(list(env.return_queue))
    assert history.step.tolist() == history.length.cumsum().tolist()
    assert history.nodes[-1] == agent.map.n_nodes


def test_a_callback_stops_the_run():
    agent = MapAgent(make("Maze7-v0"), seed=0)
    agent.learn(10_000, lambda agent: len(agent.history.length) < 3)
    assert agent.num_timesteps == agent.history.step[2]


def test_a_picture_is_a_goal_and_the_frame_shows_the_way():
    settings = {"task": "explore", "render_mode": "rgb_array"}
    env = make("Maze7-camera-v0", **settings)
    agent, world = MapAgent(env, seed=0).learn(6000), env.unwrapped.world
    for seed in range(5):
        picture, info = env.reset(seed=100 + seed)
        agent.set_goal(picture)
        path = episode(agent, env, seed, info["state"])
        assert path[-1] == info["state"]
        assert len(path) - 1 <= distances(world)[path[0], path[-1]] + 4
    agent.predict(env.reset(seed=4)[0])
    green = [(frame == canvas.GREEN).all(axis=2).sum() for frame in (env.render(), agent.render())]
    assert green[1] > green[0] + 100


def test_of_several_places_that_look_like_the_goal_the_nearest_will_do():
    settings = {"sensor": "walls", "task": "explore"}
    agent, env = MapAgent(make("Maze7-v0", **settings), seed=0), make("Maze7-v0", **settings)
    world = env.unwrapped.world
    looks, start = np.asarray(world.observations), env.reset(seed=0)[1]["state"]
    agent.learn(20_000).set_goal(looks[-1])
    alike = np.flatnonzero((looks == looks[-1]).all(axis=1))
    nearest = alike[distances(world)[start, alike].argmin()]
    assert len(alike) > 1
    assert len(episode(agent, env, 0, nearest)) - 1 == distances(world)[start, nearest]


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "MountainCar-v0", "sensorimotor_gym:TMaze-v0"])
def test_a_loaded_agent_goes_on_with_the_same_plans(env_id, tmp_path):
    agent = MapAgent(gym.make(env_id), seed=0).learn(3210)
    agent.save(tmp_path / "agent")
    loaded = MapAgent.load(tmp_path / "agent", gym.make(env_id)).learn(2000)
    np.testing.assert_equal(loaded.history, agent.learn(2000).history)
    np.testing.assert_equal(loaded.map.prototypes, agent.map.prototypes)
    np.testing.assert_array_equal(loaded.map.links, agent.map.links)


@pytest.mark.parametrize("seed", range(3))
def test_the_noisy_maze_takes_a_thousand_steps(seed):
    agent = MapAgent(make("Maze15-noisy-v0"), seed=seed).learn(1000)
    assert len(episode(agent, make("Maze15-noisy-v0"), 0)) - 1 == 28

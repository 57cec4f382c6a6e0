import contextlib
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from stable_baselines3.common.env_checker import check_env

from sensorimotor_agents import (
    CBIM,
    TMGWR,
    BeliefMap,
    CuriosityWrapper,
    GasRegions,
    MapWrapper,
    paper_walk,
    purity,
    random_walk,
)
from sensorimotor_agents.maps.graph_view import layout_of
from sensorimotor_gym.rendering.canvas import pygame
from support import make, open_maze


def both(env):
    return CuriosityWrapper(MapWrapper(env, TMGWR()), CBIM(env, seed=0))


def test_the_map_wrapper_learns_what_fit_would():
    env = MapWrapper(make("Maze7-noisy-v0"), TMGWR())
    walk = paper_walk(env, 3000, seed=0)
    np.testing.assert_equal(env.learner.links, TMGWR().fit(*walk.stream).links)


def test_a_frozen_map_tracks_and_stays_as_it_is():
    env = MapWrapper(make("Maze7-noisy-v0"), TMGWR(), use_estimate=True)
    paper_walk(env, 3000, seed=0)
    m, links = env.learner, env.learner.links
    env.freeze()
    steps = [env.reset(seed=5)] + [env.step(a)[::4] for a in [1, 2, 2, 2, 2, 1] * 5]
    for estimate, info in steps:
        assert estimate in env.observation_space
        np.testing.assert_allclose(estimate, m.prototypes[m.node_ids == info["node"]][0], 1e-6)
    np.testing.assert_equal(m.links, links)
    env.unfreeze()
    paper_walk(env, 500, seed=1)
    assert not np.array_equal(m.links, links)


@pytest.mark.parametrize("mode", [*gym.vector.AutoresetMode, "inner wrapper"])
def test_no_autoreset_mode_links_the_goal_to_the_start(mode):
    m = TMGWR()

    def new_env():
        env = make("CustomMaze-v0", layout="S..G")
        return MapWrapper(gym.wrappers.Autoreset(env) if mode == "inner wrapper" else env, m)

    if mode == "inner wrapper":
        env = new_env()
        env.reset(seed=0)
        for _ in range(40):
            env.step(2)
    else:
        envs = gym.vector.SyncVectorEnv([new_env] * 2, autoreset_mode=mode)
        envs.reset(seed=0)
        for _ in range(40):
            ended = envs.step([2, 2])[2]
            if mode == gym.vector.AutoresetMode.DISABLED and ended.any():
                envs.reset(options={"reset_mask": ended})
    x = dict(zip(m.node_ids, m.prototypes[:, 0], strict=True))
    assert sorted((x[a], x[b]) for a, b, _ in m.links) == [(0, 1), (1, 2), (2, 3)]


def test_curiosity_is_added_to_the_reward_until_frozen():
    toy = make("OverheatingToy-v0")
    env = CuriosityWrapper(toy, CBIM(toy, seed=0))
    with pytest.raises(gym.error.ResetNeeded):
        env.curious_action()
    assert type(env.reset(seed=0)[1]["curiosity_reward"]) is float
    steps = [env.step(env.curious_action()) for _ in range(600)]
    assert all(r == i["task_reward"] + i["curiosity_reward"] for _, r, _, _, i in steps)
    assert sum(info["curiosity_reward"] for *_, info in steps) > 0
    env.freeze()
    assert not any(env.step(env.curious_action())[4]["curiosity_reward"] for _ in range(50))
    assert len(env.agent.history.step) == 600


@pytest.mark.parametrize("env_id", ["Maze7-noisy-v0", "Maze15-aliased-v0", "ColorVision-v0"])
def test_wrappers_draw_on_frames_of_one_size_and_pass_the_checker(env_id):
    env = both(make(env_id, render_mode="rgb_array"))
    env.reset(seed=0)
    first = env.render()
    random_walk(env, 100, seed=0)
    assert env.render().shape == first.shape
    assert first.shape[0] % 2 == first.shape[1] % 2 == 0
    assert (env.render() == (170, 84, 150)).all(axis=2).sum() > (first == (170, 84, 150)).all(
        2
    ).sum()
    with warnings.catch_warnings(action="error"):
        check_env(env)
    assert isinstance(gym.make(env.spec), CuriosityWrapper)


def test_the_window_shows_what_the_frames_show():
    shown, drawn = (both(make("Maze7-v0", render_mode=mode)) for mode in ("human", "rgb_array"))
    for env in (shown, drawn):
        env.reset(seed=0), env.step(1)
    window = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    shown.close()
    np.testing.assert_array_equal(window, drawn.render())


def test_text_gains_a_line_for_each_learner():
    env = both(make("Maze7-v0", render_mode="ansi"))
    env.reset(seed=0), env.step(1)
    assert env.render().splitlines()[-2] == "TMGWR: 2 nodes, 1 links"


def test_a_wrong_learner_is_named():
    with pytest.raises(TypeError, match="must be a map"):
        MapWrapper(make("Maze7-v0"), TMGWR)
    with pytest.raises(ValueError, match="the agent is for"):
        CuriosityWrapper(make("Maze7-v0"), CBIM(make("Bluebot-v0")))


def test_each_bonus_is_reported_apart_from_the_tasks_reward():
    maze = make("Maze7-v0")
    env = CuriosityWrapper(MapWrapper(maze, TMGWR(), scale=1), CBIM(maze, seed=0))
    env.reset(seed=0)
    for action in [1, 2, 0, 3] * 40:
        _, reward, _, _, info = env.step(action)
        assert info["task_reward"] == 0 < info["count_reward"]
        assert reward == info["count_reward"] + info["curiosity_reward"]


def test_steps_past_the_step_limit_are_linked():
    envs = [MapWrapper(open_maze("maze7", max_episode_steps=n), TMGWR()) for n in (20, -1)]
    for env in envs:
        env.reset(seed=0)
        for action in np.random.default_rng(0).integers(4, size=2000):
            env.step(action)
    np.testing.assert_equal(*(env.learner.links for env in envs))


def test_a_step_that_the_learner_missed_leaves_no_false_link():
    def fails_at_3(observation):
        if observation[0] == 3:
            raise KeyboardInterrupt
        return observation

    maze = gym.wrappers.TransformObservation(open_maze("S......"), fails_at_3, None)
    env = MapWrapper(maze, TMGWR(unit=1))
    env.reset(seed=0)
    for _ in range(5):
        with contextlib.suppress(KeyboardInterrupt):
            env.step(2)
    x = dict(zip(env.learner.node_ids, env.learner.prototypes[:, 0], strict=True))
    assert [(x[a], x[b]) for a, b, _ in env.learner.links] == [(0, 1), (1, 2), (4, 5)]


@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_collected_pictures_show_the_learners_as_they_were(mode):
    listing, single = (both(make("Maze7-v0", render_mode=m)) for m in (f"{mode}_list", mode))
    listing.reset(seed=0), single.reset(seed=0)
    pictures = [single.render()]
    for action in (1, 2, 2):
        listing.step(action), single.step(action)
        pictures.append(single.render())
    np.testing.assert_equal(listing.render(), pictures)


def test_a_spec_goes_through_json_with_the_learners_settings():
    maze = make("Maze7-v0")
    mapped = MapWrapper(maze, TMGWR(max_age=9), use_estimate=True, scale=2)
    env = CuriosityWrapper(mapped, CBIM(maze, regions=GasRegions(max_regions=7), seed=3))
    shared = gym.make(env.spec)
    assert (shared.agent, shared.env.learner) == (env.agent, mapped.learner)
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert (again.agent.regions.max_regions, again.env.learner.max_age) == (7, 9)
    np.testing.assert_equal(*((e.reset(seed=0), e.step(1)) for e in (env, again)))

    class Mine(TMGWR):
        pass

    with pytest.raises(ValueError, match="Mine is not one of this project's classes"):
        gym.make(EnvSpec.from_json(MapWrapper(maze, Mine()).spec.to_json()))


def test_the_belief_tells_look_alikes_apart_in_a_space_of_fixed_size():
    room = make("SymbolRoom-v0", task="explore", max_episode_steps=-1)
    env = MapWrapper(room, BeliefMap(), use_belief=True)
    walk = random_walk(env, 20_000, seed=0)
    assert all(belief in env.observation_space for belief in walk.observations[::50])
    assert walk.observations.shape[1:] == (512,)
    assert purity(walk.observations[-4000:].argmax(axis=1), walk.states[-4000:]) > 0.98
    with pytest.raises(ValueError, match="either the estimate or the belief"):
        MapWrapper(room, BeliefMap(), use_belief=True, use_estimate=True)


def test_a_camera_is_mapped_as_by_fit_and_drawn_by_its_links():
    env = MapWrapper(make("Maze7-camera-v0", render_mode="rgb_array"), BeliefMap())
    walk = random_walk(env, 1200, seed=0)
    np.testing.assert_equal(env.learner.links, BeliefMap().fit(*walk.stream).links)
    points, by_links = layout_of(env.learner)
    ends = points[np.searchsorted(env.learner.node_ids, env.learner.links[:, :2])]
    assert by_links
    any_two = np.linalg.norm(points[:, None] - points, axis=2).mean()
    assert np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1).mean() < any_two / 2
    assert env.render().shape[1] > env.env.render().shape[1]
    with pytest.raises(ValueError, match="a curious agent's limit is 4096"):
        CBIM(env)

import warnings

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_checker import check_env

from sensorimotor_agents import CBIM, TMGWR, CuriosityWrapper, MapWrapper, paper_walk, random_walk
from sensorimotor_gym.rendering.canvas import pygame
from support import make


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

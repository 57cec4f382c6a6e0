import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest

from sensorimotor_gym import ENV_IDS, World, WorldEnv, register_world
from sensorimotor_gym.maze.env import MazeEnv
from sensorimotor_gym.vector import WorldVectorEnv
from support import SMALL, THIN, WHEELED_IDS, assert_close

VARIANTS = [
    (i, {"layout": SMALL, "slip_probability": 0.3} if "Custom" in i else {}) for i in ENV_IDS
]
VARIANTS += [(i, {"continuous": True}) for i in WHEELED_IDS]
MISHAPS = {"slip_probability": 0.2, "misread_probability": 0.2, "step_cost": 0.25}
NOISE = {"noise_variance": 0.01, "noise_probability": 0.5}
SEVERAL = {"layout": [SMALL, THIN, "maze7", "S..\n..G\nG.."], "image_size": 9, "view_radius": 2}
MIXES = [
    ("CustomMaze-v0", {"sensor": sensor, "motion": motion, **ends, **SEVERAL, **MISHAPS, **noise})
    for sensor, motion, ends, noise in [
        ("position", "turning", {"goal": "random"}, NOISE),
        ("walls", "turning", {"start": "random"}, NOISE),
        ("symbols", "compass", {"task": "explore"}, {}),
        ("ranges", "turning", {"start": "random", "goal": "random"}, NOISE),
        ("camera", "turning", {}, NOISE),
        ("grid", "turning", {"start": "random"}, NOISE),
    ]
]
MIXES += [
    ("RandomMaze-v0", {"size": 6, "motion": "turning", "num_levels": 3, **MISHAPS}),
    ("RandomMaze-v0", {"size": 5, "start": (3, 3), "goal": "random", "view_radius": 1}),
    ("RandomMaze-v0", {"task": "explore", "start_level": 2**31 - 9}),
    ("GoalMaze15-v0", {"layout": [SMALL, "maze7"], "goal": None, **NOISE}),
    ("TMaze-v0", {"length": 2, **MISHAPS, **NOISE}),
    ("Rover-v0", {"layout": [SMALL, THIN], "goal": "random", **MISHAPS, **NOISE}),
]


def pair(env_id, mode, **settings):
    settings["max_episode_steps"] = 40
    native = gym.make_vec(env_id, 5, autoreset_mode=mode, **settings)
    assert isinstance(native, WorldVectorEnv)
    return native, gym.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, **settings)


def assert_same(ours, theirs):
    assert_close(ours[0], theirs[0])
    np.testing.assert_equal(ours[1:-1], theirs[1:-1])
    for last in zip(*(each[-1].pop("final_obs", []) for each in (ours, theirs)), strict=True):
        assert last == (None, None) if last[1] is None else assert_close(*last) is None
    np.testing.assert_equal(ours[-1], theirs[-1])


@pytest.mark.parametrize("mode", gym.vector.AutoresetMode)
@pytest.mark.parametrize(("env_id", "settings"), VARIANTS + MIXES)
def test_the_batch_behaves_exactly_as_single_envs_do(env_id, settings, mode):
    envs = pair(env_id, mode, **settings)
    is_plain = (env_id, settings) in VARIANTS and env_id.startswith(("Maze", "Custom", "Goal"))
    options = {"goal": (2, 1)} if is_plain else {}
    assert_same(*(env.reset(seed=3, options=dict(options)) for env in envs))
    envs[0].action_space.seed(0)
    for _ in range(560):
        actions = envs[0].action_space.sample()
        results = [env.step(actions) for env in envs]
        assert_same(*results)
        ended = results[0][2] | results[0][3]
        if mode == gym.vector.AutoresetMode.DISABLED and ended.any():
            assert_same(*(env.reset(options={"reset_mask": ended}) for env in envs))


@pytest.mark.parametrize(
    ("env_id", "settings", "options"),
    [
        ("Maze7-v0", {}, {"start": "random", "goal": "random"}),
        (
            "CustomMaze-v0",
            {"layout": [SMALL, "maze7"], "goal": "random"},
            {"layout": 1, "goal": None},
        ),
        ("RandomMaze-v0", {}, {"level": 77, "start": (1, 1)}),
        ("Maze7-camera-v0", {}, {"goal": (2, 2)}),
        ("GoalMaze15-v0", {}, {"goal": (2, 2)}),
        ("Rover-v0", {}, {"start": (1, 1), "goal": "random"}),
    ],
)
def test_each_copy_has_its_own_episode_and_frame(env_id, settings, options):
    envs = pair(env_id, gym.vector.AutoresetMode.SAME_STEP, render_mode="rgb_array", **settings)
    assert_same(*(env.reset(seed=1) for env in envs))
    for step in range(64):
        if step == 5:
            mask = np.arange(5) % 2 == 0
            assert_same(*(env.reset(options={"reset_mask": mask, **options}) for env in envs))
            envs = pickle.loads(pickle.dumps(envs[0])), envs[1]
        assert_same(*(env.step((np.arange(5) + step // 3) % 3) for env in envs))
        if step % 21 == 0:
            np.testing.assert_equal(*(env.render() for env in envs))
            np.testing.assert_equal(*(env.get_attr("positions") for env in envs))
            for ours, theirs in zip(*(env.get_attr("world") for env in envs), strict=True):
                for name in ("terminal", "start_states"):
                    np.testing.assert_equal(*(getattr(each, name, 0) for each in (ours, theirs)))


def test_frames_match_and_bad_actions_change_nothing():
    envs = pair("Maze7-noisy-v0", gym.vector.AutoresetMode.NEXT_STEP, render_mode="rgb_array")
    with pytest.raises(gym.error.ResetNeeded):
        envs[0].step([0] * 5)
    for env in envs:
        env.reset(seed=0)
    for actions, message in [
        ([1, 1, 4, 1, 1], "got 4"),
        ([1.5] * 5, "got 1.5"),
        ([1], "1 of them"),
    ]:
        with pytest.raises(ValueError, match=message):
            envs[0].step(actions)
    assert_same(*(env.step([1, 2, 1, 2, 0]) for env in envs))
    for actions in np.random.default_rng(0).integers(4, size=(5, 11, 5)):
        np.testing.assert_equal(*(env.render() for env in envs))
        for each in actions:
            assert_same(*(env.step(each) for env in envs))


class Rings(WorldEnv):
    """A ring whose size, direction and noise are options of an episode."""

    def __init__(self, **usual):
        self.usual = usual
        super().__init__(self.ring(5, 1), gym.spaces.Box(-99, 99, (1,)))

    def world_for(self, options):
        options = options or self.usual
        return self.ring(**options) if options else super().world_for(None)

    def ring(self, size, stride, **chances):
        room = np.arange(size)
        next_states = np.c_[room, room + stride] % size
        return World(next_states, room[:, None] * stride, next_states, room == 4, [0, 1], **chances)


class Doubled(Rings):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, 2 * reward, *rest


register_world("Rings-v0", Rings)
register_world("Doubled-v0", Doubled)


@pytest.mark.parametrize(
    "mode", [gym.vector.AutoresetMode.NEXT_STEP, gym.vector.AutoresetMode.SAME_STEP]
)
@pytest.mark.parametrize("usual", [{}, {"size": 7, "stride": 2}])
def test_a_variant_may_differ_in_every_table(mode, usual):
    envs = pair("Rings-v0", mode, **usual)
    assert_same(*(env.reset(seed=0) for env in envs))
    variant = {
        "size": 9,
        "stride": -1,
        "slip_probability": 0.5,
        "noise_variance": 1,
        "noise_probability": 0.5,
    }
    for step in range(90):
        if step % 30 == 3:
            mask = np.arange(5) % 2 == step // 30 % 2
            assert_same(*(env.reset(options={"reset_mask": mask, **variant}) for env in envs))
        assert_same(*(env.step(np.ones(5, int)) for env in envs))


class Mirrored(MazeEnv):
    def world_for(self, options):
        world = super().world_for(None)
        swapped = world.next_states[:, [1, 0, 3, 2]]
        return dataclasses.replace(world, next_states=swapped) if options else world


register_world("Mirrored-v0", Mirrored, layout="maze7")


def test_a_subclass_of_the_maze_may_have_variants_too():
    envs = pair("Mirrored-v0", gym.vector.AutoresetMode.NEXT_STEP, render_mode="ansi")
    assert_same(*(env.reset(seed=0, options={"mirror": True}) for env in envs))
    results = [env.step([3] * 5) for env in envs]
    assert results[0][0].tolist() == [[2, 1]] * 5
    assert_same(*results)
    assert envs[0].render() == envs[1].render()


def test_rules_beyond_the_tables_are_not_lost():
    envs = gym.make_vec("Doubled-v0", 2)
    start = envs.reset(seed=0)[1]["state"]
    assert envs.step(np.ones(2, int))[1].tolist() == (2 * (start + 1)).tolist()


def test_attributes_are_read_as_from_gymnasiums_own_env():
    envs = pair("Maze7-noisy-v0", gym.vector.AutoresetMode.NEXT_STEP, disable_env_checker=True)
    for env in envs:
        env.reset(seed=7)
    for name in ("noise_variance", "positions", "np_random_seed", "render_mode"):
        np.testing.assert_equal(*(env.get_attr(name) for env in envs))
    assert envs[0].call("action_for_key", "down") == (1,) * 5
    for env in envs:
        with pytest.raises(AttributeError, match="noise_variance cannot be"):
            env.set_attr("noise_variance", 1.0)

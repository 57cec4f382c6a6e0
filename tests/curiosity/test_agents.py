import copy
import functools
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

import sensorimotor_agents
from sensorimotor_agents import (
    CBIM,
    FixWinCBIM,
    GasRegions,
    MonoCBIM,
    NodeLimitWarning,
    forecast_error,
    random_walk,
)
from sensorimotor_agents.curiosity import parts
from support import make

NAMES = ["CBIM", "FixWinCBIM", "MonoCBIM", "MemoryCBIM"]
TOY = "OverheatingToy-v0"
# The lowest squared error for windows of 1, 2 and 4, and whether 4 is enough to beat 1 clearly.
TASKS = [
    ("JumpingRobot-v0", {"period": 3}, (0.0694, 0.0611, 0.0354), True),
    ("JumpingRobot-v0", {"period": 5}, (0.0524, 0.0511, 0.0473), False),
    (TOY, {"cooling_rate": 1}, (0.2343, 0.1302, 0.0675), True),
    (TOY, {"cooling_rate": 2}, (0.2404, 0.1229, 0.0413), True),
]


@pytest.fixture(params=NAMES)
def kind(request):
    return getattr(sensorimotor_agents, request.param)


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize(("env_id", "settings", "floors", "memory_pays"), TASKS)
def test_agents_come_close_to_their_floors(env_id, settings, floors, memory_pays, continuous):
    new_env = functools.partial(make, env_id, continuous=continuous, **settings)
    walk = random_walk(new_env(), 40_000, seed=300)

    def error(kind, **options):
        return forecast_error(kind(new_env(), seed=301 + continuous, **options).learn(20_000), walk)

    errors = [error(CBIM), error(FixWinCBIM), error(FixWinCBIM, window=4)]
    assert all(0.93 < e / floor < 1.3 for e, floor in zip(errors, floors, strict=True))
    assert errors[2] < floors[0] or not memory_pays
    assert error(MonoCBIM) < min(1.3 * floors[0], walk.observations.var(axis=0).sum())


def test_a_second_learn_goes_on_from_the_first(kind):
    whole = kind(make(TOY), seed=0).learn(2500)
    parts = kind(make(TOY), seed=0).learn(700)
    parts.predict(np.zeros(3))
    parts = copy.deepcopy(parts).learn(0).learn(1800, progress_bar=True)
    np.testing.assert_equal(parts.history, whole.history)
    assert parts.num_timesteps == len(parts.history.error) == 2500
    assert not np.array_equal(
        kind(make(TOY), seed=1).learn(2500).history.action, whole.history.action
    )


def test_forecast_is_causal_and_learns_nothing(kind):
    agent, untouched = (kind(make(TOY), seed=0).learn(1000) for _ in range(2))
    observations, actions, _ = random_walk(make(TOY), 200, seed=0).stream
    forecasts = agent.forecast(observations, actions)
    assert forecasts.shape == (200, 3)
    np.testing.assert_array_equal(agent.forecast(observations[:51], actions[:50]), forecasts[:50])
    broken = agent.forecast(observations, actions, np.arange(200) == 80)
    np.testing.assert_array_equal(broken[80:], agent.forecast(observations[80:], actions[80:]))
    np.testing.assert_equal(agent.learn(300).history, untouched.learn(300).history)


@pytest.mark.parametrize("continuous", [False, True])
def test_predict_works_in_evaluate_policy(kind, continuous):
    agent = kind(make(TOY, continuous=continuous), seed=0).learn(500)
    envs = make_vec_env(lambda: make(TOY, continuous=continuous, max_episode_steps=30), 2)
    rewards, lengths = evaluate_policy(agent, envs, 4, return_episode_rewards=True)
    assert lengths == [30] * 4
    assert len(set(rewards)) == 1
    assert agent.predict(np.float32([0, 1, 0]))[0] in agent.env.action_space


def test_the_history_is_bounded():
    history = CBIM(make(TOY), history_size=100, seed=0).learn(250).history
    np.testing.assert_equal(history, CBIM(make(TOY), seed=0).learn(250).latest(100))
    assert history.step[[0, -1]].tolist() == [150, 249]


class Favourite(NamedTuple):
    """A user's own progress part, which likes the region that the first step fell in."""

    first: np.ndarray

    def build(self, shape):
        return self


parts.renew.register(Favourite, lambda part, region, region_id: None)
parts.interest.register(Favourite, lambda part, region: 1.0 * (region == part.first[0]))
parts.record_error.register(Favourite, lambda part, region, error, actual: 0.0)


class Still(gym.Env):
    observation_space = gym.spaces.Box(0, 1, (1,))
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), 0.0, False, False, {}


@pytest.mark.parametrize(("rate", "share"), [(0.15, 0.925), (1.0, 0.5)])
def test_the_most_interesting_candidate_wins_unless_the_action_is_random(rate, share):
    settings = {"candidates": 20, "random_action_rate": rate, "seed": 0}
    actions = CBIM(Still(), progress=Favourite(np.zeros(1)), **settings).learn(4000).history.action
    assert np.mean(actions == actions[0]) == pytest.approx(share, abs=0.02)


def test_truly_continuous_motors_at_their_own_scale():
    env = gym.make("Pendulum-v1")
    agent = CBIM(env, seed=0).learn(4000)
    assert len(np.unique(agent.history.action)) > 3000
    walk = random_walk(env, 1000, seed=1)
    assert forecast_error(agent, walk) < 0.3 * walk.observations.var(axis=0).sum()


def test_reaching_the_region_limit_warns():
    with pytest.warns(NodeLimitWarning, match="max_regions=3"):
        assert CBIM(make(TOY), regions=GasRegions(max_regions=3), seed=0).learn(500).n_regions == 3


def test_bad_input_is_named():
    for build, message in [
        (lambda: FixWinCBIM(make(TOY), window=0), "window .* got 0"),
        (lambda: MonoCBIM(make(TOY), context_size=2.5), "context_size .* got 2.5"),
        (lambda: CBIM(make(TOY), random_action_rate=15), "from 0 to 1, got 15"),
        (lambda: CBIM(make(TOY)).learn(-1), "total_timesteps"),
        (lambda: CBIM(make(TOY)).forecast(np.zeros((2, 3)), [0, 2]), "unknown action 2"),
        (lambda: CBIM(make(TOY)).forecast(np.zeros((2, 4)), [0, 1]), r"shape \(steps, 3\)"),
        (lambda: CBIM(make(TOY)).predict([0, np.nan, 0]), "is nan"),
    ]:
        with pytest.raises(ValueError, match=message):
            build()
    with pytest.raises(TypeError, match="one Gymnasium env"):
        CBIM(TOY)


def test_a_region_with_no_expert_yet_borrows_the_nearest():
    agent = CBIM(make("ColorVision-v0"), candidates=1, seed=0).learn(300)
    assert agent.n_regions > len(set(agent.history.region))
    forecasts = agent.forecast(*random_walk(make("ColorVision-v0"), 500, 1).stream)
    assert not (forecasts == 0.5).all(axis=1).any()


def test_another_agents_state_is_refused():
    _, state = FixWinCBIM(make(TOY), window=4).predict(np.zeros(3))
    with pytest.raises(ValueError, match="another kind of agent"):
        CBIM(make(TOY)).predict(np.zeros(3), state)
    with pytest.raises(ValueError, match="the observation alone"):
        CBIM(make(TOY)).predict(make(TOY).reset())


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"regions": GasRegions}, r"regions must be a part such as GasRegions\(\)"),
        ({"experts": GasRegions()}, "experts must be a part"),
        ({"progress": GasRegions()}, "cannot serve as progress: renew is not registered for Gas"),
    ],
)
def test_a_wrong_part_is_named(part, message):
    with pytest.raises(TypeError, match=message):
        CBIM(make(TOY), **part)


@pytest.mark.parametrize("favourite", range(21))
def test_a_deterministic_choice_is_the_best_of_all_actions(favourite):
    env, first = Still(), np.zeros(1)
    env.action_space = gym.spaces.Discrete(21)
    agent = CBIM(env, progress=Favourite(first), regions=GasRegions(error_threshold=1e-6), seed=0)
    context = agent.learn(3000).new_context()
    agent.observe(context, [0], None)
    first[0] = agent.observe(context, [0], favourite)[2]
    assert agent.predict(np.zeros(1), deterministic=True)[0] == favourite


def test_a_slip_in_a_users_part_is_an_error_and_no_crash():
    class Short(NamedTuple):
        counts: np.ndarray

        def build(self, shape):
            return self

    parts.renew.register(Short, lambda part, region, region_id: None)
    parts.interest.register(Short, lambda part, region: part.counts[region + 10**9])
    parts.record_error.register(Short, lambda part, region, error, actual: 0.0)
    with pytest.raises(IndexError):
        CBIM(Still(), progress=Short(np.zeros(1)), seed=0).learn(100)

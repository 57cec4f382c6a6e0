import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import sensorimotor_agents as sa
from saved_files import AGENTS, env_of, knowledge
from support import make


@pytest.mark.parametrize("name", AGENTS)
def test_a_callback_follows_each_step_and_can_stop_learning(name):
    agent, seen = getattr(sa, name)(env_of(name), seed=0), []
    agent.learn(3, lambda variables, _: seen.append(variables["self"].num_timesteps))
    agent.learn(2, lambda own, log=seen: log.append(own.num_timesteps) or 0.0, True)
    agent.learn(900, callback=lambda: np.int64(agent.num_timesteps) < 600)
    assert (seen, agent.num_timesteps) == ([1, 2, 3, 4, 5], 600)
    np.testing.assert_equal(
        knowledge(agent), knowledge(getattr(sa, name)(env_of(name), seed=0).learn(600))
    )


def test_what_is_no_callback_is_named():
    agent = sa.CBIM(make("Bluebot-v0"))
    with pytest.raises(TypeError, match="pass progress_bar=True"):
        agent.learn(9, True)
    with pytest.raises(TypeError, match=r"must take \(locals, globals\)"):
        agent.learn(9, lambda a, b, c: None)


@pytest.mark.filterwarnings("ignore:Evaluation environment")
@pytest.mark.parametrize("wrap", [lambda env: env, Monitor])
@pytest.mark.parametrize(
    "borrow",
    [
        lambda agent, env: evaluate_policy(agent, env, 1),
        lambda agent, env: env.unwrapped.reset(),
        lambda agent, env: [env.unwrapped.step(action) for action in (1, 1, 2)],
        lambda agent, env: sa.CBIM(env, seed=agent.num_timesteps).learn(9),
    ],
)
def test_others_may_use_the_env_between_calls(wrap, borrow):
    env = wrap(make("Maze7-v0"))
    agent = sa.MapAgent(env, sa.TMGWR(unit=1, max_age=10**6), seed=0)
    for _ in range(10):
        borrow(agent.learn(53), env)
    ends = agent.map.prototypes[np.searchsorted(agent.map.node_ids, agent.map.links[:, :2])]
    moves = np.array([(0, -1), (0, 1), (1, 0), (-1, 0)])[agent.map.links[:, 2]]
    changes = (ends[:, 1] - ends[:, 0]).round()
    assert ((changes == moves).all(axis=1) | ~changes.any(axis=1)).all()


def test_an_env_keeps_nothing_of_the_agent_once_it_is_used():
    env = gym.make("CartPole-v1")
    sa.CBIM(env, seed=0).learn(3)
    env.reset(), env.step(0)
    assert not {"reset", "step"} & vars(env.unwrapped).keys()


def test_rewards_follow_a_restart_that_another_stream_caused():
    agent = sa.MapAgent(make("CustomMaze-v0", layout="S..G"), sa.TMGWR(), seed=0).learn(100)
    restarts, hall = agent.map.restarts, np.c_[np.arange(900) / 2 % 2 + 9, np.zeros(900)]
    assert agent.map.partial_fit(hall, np.full(900, 2)).restarts > restarts
    assert [agent.predict(np.float32([x, 0]), deterministic=True)[0] for x in range(3)] == [2] * 3
    assert len(agent.route) == 2

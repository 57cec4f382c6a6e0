import gymnasium as gym
import numpy as np
import pytest

from sensorimotor_agents import CBIM, MemoryCBIM, ReducibleError, forecast_error, random_walk
from sensorimotor_agents.curiosity import layers, likelihood, memory, network, reducible, tree
from sensorimotor_agents.curiosity.parts import Shape
from support import make


class Machine(gym.Env):
    """A random machine of nine states, of which only one bit shows."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.moves = rng.permuted(np.c_[np.roll(np.arange(9), 1), rng.integers(9, size=9)], axis=1)
        self.looks = rng.permutation(np.arange(9, dtype=np.float32) % 2)[:, None]

    def reset(self, *, seed=None, options=None):
        self.state = 0
        return self.looks[0].copy(), {}

    def step(self, action):
        self.state = self.moves[self.state, action]
        return self.looks[self.state].copy(), 0.0, False, False, {}


class Dials(gym.Env):
    """The first motor picks noise, a constant, or a wave in the second motor."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Box(0, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        outcomes = self.np_random.random(), 0.2, 0.5 + 0.5 * np.sin(12 * action[1])
        return np.float32([outcomes[min(int(action[0] * 3), 2)]]), 0.0, False, False, {}


def test_equations_by_hand():
    assert reducible.expected_fall(0.1, 1.5, 3, 0.5) == pytest.approx(0.1 * 2 / 4)
    assert reducible.expected_fall(0.1, -2, 3, 0.5) == reducible.expected_fall(0, 1, 1, 1) == 0
    assert likelihood.log_loss(2, 1) == pytest.approx(2.5 * np.log(2))
    outputs = np.float32([0, 0, 2, 0])  # A level and a gate of a half, and a change of 2 strides.
    assert likelihood.forecast_of(outputs, 0, 1, 0.1, 0.1) == pytest.approx((0.5, 0.077))
    assert tree.explained_squares(60, 20, 20, 20) == pytest.approx(20 * 40 / 60)
    assert layers.squash(np.float32(1)) == pytest.approx(28 / 36)


def test_backpropagation_through_time_matches_torch():
    import torch

    net = memory.MemoryExperts(units=3, features=5).build(Shape(2, 1, 1, 0))
    rng, length, runs = np.random.default_rng(0), network.RUN_LENGTH, network.RUNS
    contexts = rng.normal(size=(length, runs, 2)).astype(np.float32)
    net.rows[:], net.following[:] = np.arange(length * runs), np.arange(len(net.following)) + runs
    weights = [torch.tensor(layer.state[0], requires_grad=True) for layer in net[1:5]]
    state, total, ones = torch.zeros(runs, 3), 0, torch.ones(runs, 1)
    for t, context in enumerate(torch.tensor(contexts)):
        net.cell.inputs[t * runs : (t + 1) * runs, :5] = np.c_[state.detach(), contexts[t]]
        network.forward(net, t * runs, (t + 1) * runs, 0)
        gate, candidate = torch.tanh(torch.cat([state, context, ones], 1) @ weights[0]).split(3, 1)
        state = state + (gate + 1) / 2 * (candidate - state)
        features = torch.relu(torch.cat([state, context, ones], 1) @ weights[1])
        features = torch.relu(torch.cat([features, ones], 1) @ weights[2])
        total = total + (torch.cat([features, ones], 1) @ weights[3]).sum()
    assert net.readout.outputs.sum() == pytest.approx(total.item(), rel=0.05)
    total.backward()
    net.readout.outputs[:] = 1
    network.backward(net)
    for layer, expected in zip(net[1:5], weights, strict=True):
        gap = np.linalg.norm(layer.inputs.T @ layer.outputs - expected.grad.numpy())
        assert gap < 0.08 * expected.grad.norm()  # The rational tanh is within 0.024 of tanh.


@pytest.mark.parametrize(
    "new_env",
    [
        lambda: make("JumpingRobot-v0", period=3),
        lambda: make("JumpingRobot-v0", period=5, continuous=True),
        lambda: make("OverheatingToy-v0", cooling_rate=1, continuous=True),
        lambda: make("OverheatingToy-v0", cooling_rate=2),
        lambda: make("Bluebot-v0", speed=4),
        lambda: Machine(940),
        lambda: Machine(941),
    ],
)
def test_memory_all_but_removes_the_error(new_env):
    agent = MemoryCBIM(new_env(), seed=940).learn(20_000)
    assert forecast_error(agent, random_walk(new_env(), 10_000, seed=941)) <= 0.003


def dial_turners(kind, **settings):
    return [kind(Dials(), seed=seed, **settings).learn(8000) for seed in (950, 951, 952)]


def shares(agents, first, end):
    zones = np.concatenate([agent.history.action[first:end, 0] * 3 for agent in agents])
    return np.bincount(zones.astype(int)) / len(zones)


def test_curiosity_leaves_noise_for_what_can_be_learned():
    agents, walk = dial_turners(MemoryCBIM), random_walk(Dials(), 2000, seed=1)
    _, constant, wave = shares(agents, 500, 2000)
    assert wave > max(constant, 0.5)
    assert shares(agents, 4000, 8000)[0] < 0.15
    for agent in agents:  # By then it has mastered the wave, whose variance is 0.125.
        misses = agent.forecast(*walk.stream)[:-1] - walk.observations[1:]
        assert np.square(misses[walk.actions[:-1, 0] > 2 / 3]).mean() < 0.006


def test_both_halves_of_a_cut_region_keep_its_interest():
    agent = MemoryCBIM(Dials(), seed=0)
    while agent.n_regions < 2:
        agent.learn(1)
    one, other = agent._state.progress.regions[:2]
    assert one == other
    assert one["visits"] > 0


def test_the_measure_keeps_the_papers_agents_off_noise_too():
    ours, papers = dial_turners(CBIM, progress=ReducibleError()), dial_turners(CBIM)
    assert shares(ours, 4000, 8000)[0] < shares(papers, 4000, 8000)[0]

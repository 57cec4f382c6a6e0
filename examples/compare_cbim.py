"""Compares CBIM with FixWinCBIM on the overheating toy, where memory matters."""

import argparse

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from sensorimotor_agents import CBIM, FixWinCBIM, forecast_error, random_walk

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=20_000)
steps = parser.parse_args().steps


def toy() -> gym.Env:
    return gym.make("sensorimotor_gym:OverheatingToy-v0", cooling_rate=2)


# An agent can lower its own error by looking away, so all are scored on the same random actions.
test = random_walk(toy(), steps, seed=1)
figure = Figure(layout="constrained")
axes = figure.subplots(subplot_kw={"xlabel": "step", "ylabel": "own error (Euclidean)"})
for name, agent in {
    "CBIM": CBIM(toy(), seed=0),
    "FixWinCBIM, window 2": FixWinCBIM(toy(), seed=0),
    "FixWinCBIM, window 4": FixWinCBIM(toy(), window=4, seed=0),
}.items():
    agent.learn(steps)
    print(f"{name}: squared error {forecast_error(agent, test):.3f}, {agent.n_regions} regions")
    span = steps // 20
    smooth = np.convolve(agent.history.error, np.ones(span) / span, "valid")
    axes.plot(agent.history.step[span - 1 :], smooth, label=name)
axes.legend()
figure.savefig("compare_cbim.png")
print("wrote compare_cbim.png")

"""Single trials of the papers' protocols. Each returns rows of tidy tables."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.curiosity.regions import GasRegions
from sensorimotor_agents.curiosity.variants import MemoryCBIM
from sensorimotor_agents.evaluation.bayes import bayes_accuracy
from sensorimotor_agents.evaluation.labels import BAYES
from sensorimotor_agents.evaluation.limits import prediction_floor
from sensorimotor_agents.evaluation.methods import Method
from sensorimotor_agents.evaluation.metrics import forecast_error, judge_links, score_map
from sensorimotor_agents.evaluation.runner import Rows
from sensorimotor_agents.evaluation.walks import Walk, paper_walk, random_walk, record
from sensorimotor_agents.maps.graph.projection import flatten_to_plane
from sensorimotor_gym.world import World

TEST_SEED_OFFSET = 1_000_000
"""A trial with seed s learns from seed s, and is scored on seed s plus this."""

CURVE_POINTS = 40
_WARM_UP, _WATCHED = 30, 300
"""Steps that a memory gets to fall into step, and then a whole number of the robot's periods."""


class Task(NamedTuple):
    """A world for curious agents: an id, and its settings.

    Attributes:
        spec: For an id of a user's, its entry in the registry, which worker processes lack.
    """

    env_id: str
    settings: dict[str, Any]
    spec: EnvSpec | None = None

    def make(self) -> gym.Env[Any, Any]:
        """Returns a new env."""
        return gym.make(self.spec or self.env_id, **self.settings)

    @property
    def name(self) -> str:
        """The id without its version, with the settings that tell variants apart."""
        shown = (f"{name}={value}" for name, value in self.settings.items() if name != "continuous")
        return " ".join([self.env_id.removesuffix("-v0"), *shown])


def maze_walk(layout: Any, variance: float, steps: int, seed: int) -> tuple[Walk, World]:
    """Returns the paper's unbroken walk, and the tables of its maze."""
    env: Any = gym.make("CustomMaze-v0", layout=layout, task="explore", noise_variance=variance)
    return paper_walk(env, steps, seed), env.unwrapped.world


def map_trial(
    methods: Sequence[Method],
    layout: Any,
    variance: float,
    test_variances: Sequence[float],
    steps: int,
    seed: int,
    draw: bool = False,
) -> Rows:
    """Fits each map to one walk, and scores it on a new walk at each test variance.

    With `draw`, the nodes and the judged links are returned too.
    """
    train, _ = maze_walk(layout, variance, steps, seed)
    learners = [method.build(seed=seed) for method in methods]
    for learner in learners:
        learner.fit(train.observations.copy(), train.actions.copy())
    rows: Rows = {"scores": [], "nodes": [], "links": []} if draw else {"scores": []}
    for test_variance in test_variances:
        test, world = maze_walk(layout, test_variance, steps, seed + TEST_SEED_OFFSET)
        trial = {"variance": variance, "test_variance": test_variance, "steps": steps, "seed": seed}
        best = {"purity": bayes_accuracy(world, test), "nodes": world.n_states}
        limit = {"method": BAYES, "label": BAYES, "link_error": 0.0, "links_found": 1.0}
        rows["scores"].append(limit | trial | best)
        for method, learner in zip(methods, learners, strict=True):
            score = score_map(learner, test, world)._asdict()
            rows["scores"].append(method.columns(learner) | trial | score)
            if draw:
                names = {"method": type(learner).__name__, "label": method.label} | trial
                _add_drawing(rows, names, learner, test, world)
    return rows


def _add_drawing(rows: Rows, names: dict[str, Any], learner: Any, test: Walk, world: World) -> None:
    graph = learner.to_networkx()
    for node, (x, y) in graph.nodes(data="prototype"):
        rows["nodes"].append(names | {"node": int(node), "x": float(x), "y": float(y)})
    verdicts = judge_links(
        graph, learner.predict(test.observations, test.actions), test.states, world
    )
    for (source, target), true in verdicts.items():
        rows["links"].append(names | {"source": int(source), "target": int(target), "true": true})


def curiosity_trial(methods: Sequence[Method], task: Task, steps: int, seed: int) -> Rows:
    """Trains each agent, and scores it by its own error and, frozen, on random actions."""
    test = random_walk(task.make(), max(steps // 2, 2), seed + TEST_SEED_OFFSET)
    rows: Rows = {"scores": [], "curves": []}
    for method in methods:
        agent = method.build(task.make(), seed=seed)
        agent.learn(steps)
        names: dict[str, Any] = {"method": type(agent).__name__, "label": method.label}
        names |= {"task": task.name, "steps": steps, "seed": seed}
        score = {"frozen_error": forecast_error(agent, test)}
        if task.env_id == "JumpingRobot-v0":
            score["blue_accuracy"] = _accuracy_on_blue(agent, task, seed)
        if isinstance(agent, CBIM):
            history = agent.history  # A long run's has lost its beginning.
            score["own_error"] = history.error[-steps // 4 :].mean()
            if history.step[0] == 0:
                score["early_error"] = history.error[: steps // 4 + 1].mean()
            score["regions"] = agent.n_regions
            rows["curves"] += [names | point for point in _curve(agent)]
        rows["scores"].append(method.columns(agent) | names | score)
    return rows


def regions_trial(task: Task, steps: int, seed: int) -> Rows:
    """Returns the regions that each window grows under one threshold, laid out on a plane."""
    rows = []
    regions = GasRegions(error_threshold=0.6)
    builders: dict[str, Any] = {
        "CBIM": partial(CBIM, regions=regions),
        "window 2": partial(CBIM, window=2, regions=regions),
        "window 4": partial(CBIM, window=4, regions=regions),
        "MemoryCBIM": MemoryCBIM,
    }
    for name, build in builders.items():
        agent = build(task.make(), seed=seed).learn(steps)
        names = {"label": name, "regions": repr(agent.regions), "seed": seed}
        rows += [
            names | {"x": x, "y": y} for x, y in flatten_to_plane(agent.region_centers).tolist()
        ]
    return {"regions": rows}


def _curve(agent: CBIM) -> list[dict[str, float]]:
    """Returns the mean error over time, and the share of each level of the last motor."""
    history = agent.history
    chosen = agent.motors.commands(history.action)[:, -1]
    levels = agent.motors.levels[-1]
    points = []
    for span in np.array_split(np.arange(len(chosen)), min(CURVE_POINTS, len(chosen))):
        shares = {f"share_{n}": np.mean(chosen[span] == n) for n in range(min(levels, 8))}
        step = int(history.step[span[-1]]) + 1
        error = history.error[span].mean()
        points.append({"step": step, "error": error} | shares)
    return points


def _accuracy_on_blue(agent: Any, task: Task, seed: int) -> float:
    """Returns how often a rounded forecast is right while the robot focuses on nothing but blue."""
    env: Any = task.make()
    blue = env.unwrapped.action_for_key("b")
    walk = record(env, lambda _: blue, _WARM_UP + _WATCHED, seed)
    forecasts = np.asarray(agent.forecast(walk.observations, walk.actions))
    return float(
        np.mean(forecasts[_WARM_UP - 1 :][:_WATCHED].round() == walk.observations[_WARM_UP:])
    )


def limits_trial(task: Task, windows: Sequence[int]) -> Rows:
    """Returns a task's floors, and the errors of guessing at random or always the mean."""
    env: Any = task.make()
    seen = random_walk(env, 20_000, TEST_SEED_OFFSET).observations.astype(float)
    misses = np.square(np.random.default_rng(0).random(seen.shape) - seen).sum(axis=1)
    limits = {f"floor_{n}": prediction_floor(env.unwrapped.world, n) for n in windows}
    limits |= {"constant_guess": seen.var(axis=0).sum(), "random_guess": misses.mean()}
    return {"limits": [{"task": task.name, **limits, "random_distance": np.sqrt(misses).mean()}]}

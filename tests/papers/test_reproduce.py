import json
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from gymnasium.spaces import Box

from sensorimotor_agents import (
    CBIM,
    TMGWR,
    FixWinCBIM,
    Runner,
    plot_forecast_errors,
    plot_map_scores,
    reproduce,
    sweep_curiosity,
    sweep_maps,
)
from sensorimotor_agents.core.spreadsheets import write_csv
from sensorimotor_agents.evaluation import trials
from sensorimotor_agents.papers.claims.verdicts import Claim, interval, verdict
from sensorimotor_agents.papers.tuning import TUNING_SEEDS, read_tuned, tune
from sensorimotor_gym import World, WorldEnv, register_world

HERE = Runner(jobs=1)
small_sweep = partial(sweep_maps, layout="maze7", variances=[0, 0.5], seeds=[0, 1], steps=500)


def test_intervals_and_verdicts():
    np.testing.assert_allclose(interval(pd.Series([1, 2, 3])), [2, -0.4841, 4.4841], atol=1e-4)
    claim = Claim("", "", "", None, low=0, high=1)
    spans = [(0.1, 0.9), (0.5, 1.5), (1.1, 2), (-1, 0)]
    assert [verdict(*span, claim) for span in spans] == ["holds", "unclear", "fails", "fails"]


def test_a_quick_run_writes_everything(tmp_path):
    claims = reproduce(tmp_path, quick=True, runner=HERE)
    assert set(claims["paper"]) >= {"TMGWR", "CBIM"}
    assert claims["mean"].notna().all()
    maps, agents = (pd.read_csv(tmp_path / f"{n}.csv") for n in ("large_maze", "curiosity_scores"))
    assert set(maps["method"]) >= {"GNG", "GWR", "TGNG", "TMGWR", "Bayes filter"}
    assert set(agents.query("method == 'FixWinCBIM'")["window"]) == {2, 4}
    run = json.loads((tmp_path / "run.json").read_text())
    assert "numba" in run["versions"]
    assert not set(run["seeds"]) & set(TUNING_SEEDS)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index("<table>") < page.index("<img")
    assert page.count('src="data:') == page.count("src=") == len(list(tmp_path.glob("figures/*")))


def test_one_experiment_judges_only_its_own_claims(tmp_path):
    claims = reproduce(tmp_path, only=["disambiguation"], quick=True, runner=HERE)
    assert set(claims["section"]) == {"V-B3"}
    with pytest.raises(ValueError, match="got 'figure9'"):
        reproduce(tmp_path, only=["figure9"])


def test_an_interrupted_sweep_resumes_and_never_mixes_settings(tmp_path, monkeypatch):
    runner, walk, walks = Runner(jobs=1, store=tmp_path), trials.maze_walk, []

    def counted_walk(*arguments):
        walks.append(arguments)
        if len(walks) == 5:
            raise KeyboardInterrupt
        return walk(*arguments)

    monkeypatch.setattr(trials, "maze_walk", counted_walk)
    with pytest.raises(KeyboardInterrupt):
        small_sweep([TMGWR], runner=runner)
    resumed = small_sweep([TMGWR], runner=runner)
    assert len(walks) == 5 + 4  # Two trials of two walks each were left.
    pd.testing.assert_frame_equal(resumed, small_sweep([TMGWR], runner=HERE))
    other = small_sweep({"TMGWR": partial(TMGWR, max_nodes=5)}, runner=runner)
    assert set(other.query("method == 'TMGWR'")["nodes"]) == {5}


@pytest.mark.parametrize(
    "damage", [lambda text: "", lambda text: "{}", lambda text: text.replace("500", "501")]
)
def test_a_damaged_trial_runs_again(damage, tmp_path):
    runner = Runner(jobs=1, store=tmp_path)
    whole = small_sweep([TMGWR], runner=runner)
    path = min(tmp_path.iterdir())
    path.write_text(damage(path.read_text()))
    pd.testing.assert_frame_equal(small_sweep([TMGWR], runner=runner), whole)


def test_workers_know_a_world_that_was_registered_here():
    def pair(**_):
        return WorldEnv(
            World([[0, 1], [1, 0]], [[0], [1]], np.zeros((2, 2)), [0, 0], [0]), Box(0, 1, (1,))
        )

    register_world("Pair-v0", pair, 50)
    sweep = partial(sweep_curiosity, [CBIM], tasks=[("Pair-v0", {})], seeds=[0, 1], steps=300)
    pd.testing.assert_frame_equal(sweep(runner=Runner(jobs=2)), sweep(runner=HERE))


def test_results_are_the_same_on_one_core_on_two_and_on_a_cluster():
    alone = small_sweep([TMGWR], runner=HERE)
    pd.testing.assert_frame_equal(small_sweep([TMGWR], runner=Runner(jobs=2)), alone)
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **settings) as cluster:
        runner = Runner(scheduler=cluster.scheduler_address)
        pd.testing.assert_frame_equal(small_sweep([TMGWR], runner=runner), alone)


class OneNode:
    def fit(self, observations, actions):
        pass

    def predict(self, observations, actions):
        return [0] * len(observations)

    def to_networkx(self):
        return nx.empty_graph(1)


class Persistence:
    def __init__(self, env):
        pass

    def learn(self, steps):
        pass

    def forecast(self, observations, actions):
        return observations


def test_a_users_own_learners_join_the_tables_and_plots(tmp_path):
    maps = small_sweep({"=$mine$_": OneNode, "TMGWR": TMGWR}, runner=HERE)
    assert maps.query("method == 'OneNode'")["purity"].max() < 0.3
    plot_map_scores(maps).savefig(tmp_path / "maps.png")
    write_csv(maps, tmp_path / "maps.csv")
    assert "'=$mine$_" in set(pd.read_csv(tmp_path / "maps.csv")["label"])

    methods, tasks = [Persistence, CBIM, partial(FixWinCBIM, window=3)], [("OverheatingToy-v0", {})]
    agents = sweep_curiosity(methods, tasks=tasks, seeds=[0], steps=3000, runner=HERE)
    assert agents["frozen_error"].is_monotonic_decreasing
    assert agents["label"].tolist() == ["Persistence", "CBIM", "FixWinCBIM window=3"]
    assert len(plot_forecast_errors(agents).legends[0].texts) == 3


def test_tuning_gives_every_algorithm_one_budget(tmp_path):
    best = tune(tmp_path, trials=3, steps=500, runner=HERE)
    assert set(pd.read_csv(tmp_path / "tuning.csv")["method"].value_counts().items()) == {
        (name, 3) for name in ("GNG", "GWR", "TGNG", "TMGWR")
    }
    assert read_tuned(tmp_path / "tuned.json")[TMGWR] == best["TMGWR"]
    with pytest.raises(ValueError, match=r"not a tuned\.json"):
        read_tuned(tmp_path / "tuning.csv")

import copy
import re

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from stable_baselines3 import PPO

from sensorimotor_agents import MapAgent, Runner, benchmark
from sensorimotor_agents.bench.baselines import BASELINES
from sensorimotor_agents.bench.episodes import _alone, play
from sensorimotor_agents.bench.references import (
    BASELINE_CURVES,
    REFERENCES,
    measure_references,
    with_scores,
)
from sensorimotor_agents.bench.tasks import GROUPS, TASKS, choose_tasks
from sensorimotor_agents.bench.trial import FULL
from support import ROOT, cli, python

HERE = Runner(jobs=1)


class Random:
    def __init__(self, env, seed=None):
        self.env, self.generator = env, np.random.default_rng(seed)

    def learn(self, total_timesteps):
        return self

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return self.generator.integers(self.env.action_space.n), None


class RemembersTheCue(Random):
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        cue = observation[4] if episode_start[0] else state
        return 2 if observation[0] else int(cue < 0), cue


def test_random_actions_score_0_and_a_perfect_player_1():
    scores = benchmark(Random, ["memory", "new-goals"], range(4), runner=HERE)
    assert (
        scores["task"].tolist()
        == np.repeat([t.name for t in TASKS[3:6]] + ["new-goals"], 4).tolist()
    )
    assert scores.groupby("task")["score"].mean().abs().max() < 0.06
    perfect = benchmark(RemembersTheCue, "TMaze-v0", runner=HERE)
    assert perfect[["score", "success", "length"]].to_numpy() == pytest.approx(
        np.tile([1, 1, 11], (3, 1))
    )


def test_an_agent_sees_no_info_no_world_and_no_step_past_its_budget():
    infos, seeds = [], []

    class Greedy(Random):
        def __init__(self, env, seed):
            super().__init__(env)
            seeds.append(seed)

        def learn(self, total_timesteps):
            env = self.env
            assert env.unwrapped is env
            assert not any(isinstance(value, gym.Env) for value in vars(env).values())
            with pytest.raises(TypeError, match="cannot be copied"):
                copy.deepcopy(env)
            with pytest.raises(ValueError, match="no reset options"):
                env.reset(options={"level": 300})
            assert env.reset()[1] == {}
            while True:
                try:
                    infos.append(env.step(0)[4])
                except Exception:
                    return

    scores = benchmark(Greedy, "new-levels", [7], quick=True, runner=HERE)
    assert scores["reason"].tolist() == [""]
    assert infos == [{}] * scores["taken"][0] == [{}] * (choose_tasks("new-levels")[0].steps // 8)
    assert seeds == [7]


def test_test_levels_have_other_walls_than_any_that_was_learned_in():
    (task,), walls = choose_tasks("new-levels"), []
    for env in (task.make(), task.make(for_test=True)):
        walls.append(
            {(env.reset(seed=s), env.unwrapped.layout.floor.tobytes())[1] for s in range(2000)}
        )
    assert len(walls[0]) == 200
    assert not walls[0] & walls[1]


def test_a_refused_task_is_shown_with_its_reason_and_the_others_go_on(tmp_path):
    def make_agent(env):
        if env.observation_space.shape != (5,):
            raise ValueError("<b>only</b> five sensors")
        return RemembersTheCue(env)

    scores = benchmark(make_agent, "memory", [0, 1], out=tmp_path, name="=1+<i>$_$", runner=HERE)
    assert scores["score"].isna().tolist() == [False] * 2 + [True] * 4
    (reason,) = set(scores["reason"][2:])
    assert re.fullmatch(
        r"ValueError: <b>only</b> five sensors \(test_benchmark.py, line \d+\)", reason
    )
    assert scores["taken"][0] == 0
    assert set(pd.read_csv(tmp_path / "scores.csv")["agent"]) == {"'=1+<i>$_$"}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;only" in page
    assert "<b>" not in page
    assert "<i>" not in page
    assert re.search(r"t-maze</td><td>1\.00 ± 0\.00(</td><td>-?\d\.\d\d ± \d\.\d\d){4}", page)
    assert page.count("data:image/png") == 3
    assert len(list((tmp_path / "trials").iterdir())) == 2  # A failure is tried again.


def test_our_own_agent_learns_along_its_curve(tmp_path):
    scores = benchmark(MapAgent, "noisy-position", [0], quick=True, out=tmp_path, runner=HERE)
    curve = pd.read_csv(tmp_path / "curves.csv")
    assert curve["steps"].tolist() == [TASKS[0].steps // divisor for divisor in (32, 16, 8)]
    assert curve["score"].iloc[-1] == pytest.approx(scores["score"][0])
    assert scores["score"][0] > 0.5


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize("task", choose_tasks(["symbol-room", "new-goals"]), ids=lambda t: t.name)
def test_playing_side_by_side_is_playing_alone(name, task):
    agent, envs = BASELINES[name](task.make(), seed=1), [task.make() for _ in range(6)]
    if name == "MapAgent":  # It does not act before it has a map.
        agent.learn(200)
    alone = [_alone(agent, env, 5 + n, True) for n, env in enumerate(envs)]
    np.testing.assert_allclose(play(agent, envs, 5, True), alone)


def test_an_algorithm_that_overshoots_its_budget_is_stopped_and_scored():
    def make_agent(env, seed):
        return PPO("MlpPolicy", env, n_epochs=1, batch_size=2048, seed=seed)

    scores = benchmark(make_agent, "noisy-position", [0], quick=True, runner=HERE)
    assert scores["steps"].tolist() == [TASKS[0].steps // 8]
    assert -0.3 < scores["score"][0] < 1


AGENT = """
import pathlib
class Agent:
    def __init__(self, env):
        with pathlib.Path("made.txt").open("a") as log:
            log.write("+")
    def learn(self, steps): ...
    def predict(self, seen, state, episode_start, deterministic):
        from policy import act
        return act(seen, seen[4] if episode_start[0] else state)
"""


def test_the_command_resumes_but_never_reuses_the_trials_of_other_code(tmp_path):
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "policy.py").write_text(
        "act = lambda seen, cue: (2 if seen[0] else int(cue < 0), cue)"
    )

    def run():
        options = "--out", "out", "--quick", "--task", "t-maze", "--jobs", 2
        return cli("bench", "mine:Agent", *options, cwd=tmp_path).stdout

    assert "t-maze          1.00 ± 0.00" in run()
    next((tmp_path / "out" / "trials").iterdir()).unlink()
    assert "t-maze          1.00 ± 0.00" in run()
    assert (tmp_path / "made.txt").read_text() == "++++"
    (tmp_path / "policy.py").write_text("act = lambda seen, cue: (3, cue)")
    assert "t-maze          -0." in run()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_session_that_edits_its_agent_gets_no_stale_score(jobs, tmp_path):
    policy = "act = lambda seen, cue: (2 if seen[0] else int(cue < 0), cue)"
    (tmp_path / "mine.py").write_text(
        AGENT.replace("from policy import act", "") + "from policy import act"
    )
    (tmp_path / "policy.py").write_text("act = lambda seen, cue: (3, cue)")
    script = f"""
import importlib, pathlib, mine, policy
from sensorimotor_agents import Runner, benchmark
def score():
    runner = Runner(jobs={jobs})
    print(benchmark(mine.Agent, "t-maze", [0], quick=True, out="out", runner=runner)["score"][0])
score()
pathlib.Path("policy.py").write_text({policy!r})
score()
importlib.reload(policy), importlib.reload(mine)
score()
"""
    first, _, last = map(float, python("-c", script, cwd=tmp_path).stdout.split())
    assert (first < 0, last) == (True, pytest.approx(1))


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("mine.py", "write my_agent:make_agent"),
        ("nowhere:make", "No module named 'nowhere'"),
        ("math:pi", "must be a function or a class"),
        ("builtins:id", "needs learn and predict"),
    ],
)
def test_a_bad_agent_is_named(reference, message, tmp_path):
    done = cli("bench", reference, "--out", tmp_path, "--task", "t-maze", "--jobs", 1, check=False)
    assert done.returncode == 1
    assert message in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None,), "make_agent must be"),
        ((Random, ["memroy"]), "got 'memroy'"),
        ((Random, []), "tasks is empty"),
        ((Random, None, 3), "such as range"),
        ((Random, None, [-1]), "a seed must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        benchmark(*arguments)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_the_shipped_references_are_those_of_todays_worlds(task):
    shipped = pd.read_csv(REFERENCES, index_col="task").loc[task.name]
    (found,) = measure_references(task._replace(group="vision" * (task.group == "vision")), 60)[
        "references"
    ]
    assert found["random"] == pytest.approx(shipped["random"], abs=0.1)
    assert found["planner"] == pytest.approx(shipped["planner"], abs=0.03)
    assert shipped["random"] + 0.8 < shipped["planner"]
    assert not shipped["planner"] > shipped["bound"] + 0.002


def test_the_shipped_results_cover_every_task_and_seed():
    found = pd.read_csv(BASELINE_CURVES).groupby(["agent", "task", "seed"])["steps"].agg(list)
    steps = {task.name: [task.steps // divisor for divisor in FULL.divisors] for task in TASKS}
    assert found.to_dict() == {
        (a, t, s): steps[t] for a in BASELINES for t in steps for s in range(3)
    }
    assert tuple(dict.fromkeys(task.group for task in TASKS)) == GROUPS


def test_the_manual_gives_the_shipped_figures():
    page = (ROOT / "docs" / "benchmark.md").read_text("utf-8").replace("\N{MINUS SIGN}", "-")
    curves = with_scores(pd.read_csv(BASELINE_CURVES))
    means = curves[curves["steps"] == 50_000].groupby(["task", "agent"])["score"].mean()
    for task, planner in zip(TASKS, pd.read_csv(REFERENCES)["planner"], strict=True):
        assert " | ".join([task.words, *(f"{means[task.name, a]:z.2f}" for a in BASELINES)]) in page
        assert re.search(rf"\| `{task.name}` \|.* {planner:.3f} \|", page)

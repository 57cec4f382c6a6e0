"""Learners that are copied, sent to other processes, or used by several threads."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import sensorimotor_agents as sa
from saved_files import AGENTS, MAPS, env_of, knowledge
from support import make

WALK = sa.paper_walk(make("Maze7-noisy-v0"), 3000, seed=0)


def learn(learner):
    return learner.learn(700) if hasattr(learner, "learn") else learner.partial_fit(*WALK.stream)


def new(name):
    return getattr(sa, name)(env_of(name), seed=0) if name in AGENTS else getattr(sa, name)()


@pytest.mark.parametrize("name", MAPS + AGENTS)
def test_any_copy_goes_on_alike_and_leaves_the_original_alone(name, tmp_path):
    learner, path = learn(new(name)), tmp_path / "learner"
    joblib.dump(learner, path)
    before = path.read_bytes()
    copies = [joblib.load(path, mmap_mode=mode) for mode in ("r", "r+")] + [copy.copy(learner)]
    found = [knowledge(learn(each)) for each in copies]
    np.testing.assert_equal(found, [knowledge(learn(learner))] * 3)
    assert path.read_bytes() == before


def test_joblibs_workers_get_learners_that_work():
    learners = [learn(new(name)) for name in ("BeliefMap", "CBIM")]
    found = joblib.Parallel(2, max_nbytes=0)(joblib.delayed(learn)(each) for each in learners)
    np.testing.assert_equal(
        list(map(knowledge, found)), [knowledge(learn(each)) for each in learners]
    )


@pytest.mark.parametrize("name", MAPS + AGENTS)
def test_threads_take_turns(name):
    def use(learner):
        if name in MAPS:
            learner.partial_fit(
                WALK.observations[:300], WALK.actions[:299], WALK.episode_starts[:300]
            )
        else:
            learner.learn(300)
        return knowledge(pickle.loads(pickle.dumps(learner)))

    shared, alone, interval = new(name), new(name), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(use, [shared] * 8))
    finally:
        sys.setswitchinterval(interval)
    np.testing.assert_equal(knowledge(shared), [use(alone) for _ in range(8)][-1])

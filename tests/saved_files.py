"""The files in tests/saved, and the questions whose answers the first release gave.

Run this to write the files of the present format, from those of format 1. A released format's
files are never written again.
"""

from pathlib import Path

import numpy as np

import sensorimotor_agents as sa
from support import make

FOLDER = Path(__file__).parent / "saved"
MAPS = ["TMGWR", "GNG", "GWR", "TGNG", "BeliefMap"]
AGENTS = ["CBIM", "FixWinCBIM", "MonoCBIM", "MemoryCBIM", "MapAgent"]
FILES = [*MAPS, *AGENTS, "BeliefMap-aliased", "MapAgent-trained"]


def env_of(name):
    if "aliased" in name:
        return make("Maze7-v0", sensor="walls", task="explore")
    return make("Bluebot-v0", continuous=True) if "CBIM" in name else make("Maze7-noisy-v0")


def knowledge(learner):
    if isinstance(learner, sa.CBIM):
        return learner.history
    m = getattr(learner, "map", learner)
    return m.node_ids, m.prototypes, m.links


def load(name, path):
    kind = getattr(sa, name.split("-")[0])
    return kind.load(path, env=env_of(name)) if hasattr(kind, "learn") else kind.load(path)


def answers(name, learner):
    """Returns what a learner knows and says, and then what it knows after learning more."""
    walk = sa.random_walk(env_of(name), 100, seed=1)
    found = {}
    if isinstance(learner, sa.CBIM):
        found |= learner.history._asdict() | {"centers": learner.region_centers}
        found["forecast"] = learner.forecast(*walk.stream)
        found["later errors"] = learner.learn(20).history.error
        return found
    m = getattr(learner, "map", learner)
    found |= {"ids": m.node_ids, "prototypes": m.prototypes, "links": m.links}
    found |= {"nodes": m.predict(*walk.stream), "forecast": m.forecast(*walk.stream)}
    if m is learner:
        m.partial_fit(*sa.random_walk(env_of(name), 1000, seed=2).stream)
    else:
        found["actions"] = [learner.predict(o, deterministic=True)[0] for o in walk.observations]
        learner.learn(1000)
    return found | {"later ids": m.node_ids, "later links": m.links}


def released_answers(name):
    with np.load(FOLDER / "answers.npz") as stored:
        return {k.split("/")[1]: stored[k] for k in stored if k.startswith(f"{name}/")}


if __name__ == "__main__":
    from sensorimotor_agents.saving.file import VERSION

    for name in FILES:
        load(name, FOLDER / f"{name}-1.npz").save(FOLDER / f"{name}-{VERSION}.npz")

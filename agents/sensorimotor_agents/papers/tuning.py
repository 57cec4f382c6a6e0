"""The paper's tuning: Bayesian optimisation of purity, with one budget for every algorithm."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sensorimotor_agents.core.extras import require
from sensorimotor_agents.core.spreadsheets import write_csv
from sensorimotor_agents.evaluation.metrics import purity
from sensorimotor_agents.evaluation.runner import Rows, Runner
from sensorimotor_agents.evaluation.trials import TEST_SEED_OFFSET, maze_walk
from sensorimotor_agents.maps.growing.base import GrowingMap
from sensorimotor_agents.maps.growing.gng import GNG
from sensorimotor_agents.maps.growing.gwr import GWR
from sensorimotor_agents.maps.growing.tgng import TGNG
from sensorimotor_agents.maps.growing.tmgwr import TMGWR
from sensorimotor_gym.checks import check_integer
from sensorimotor_gym.files import replacing

TUNED = Path(__file__).with_name("tuned.json")
TUNING_SEEDS = (500_001, 500_002)
VARIANCE = 1 / 3

_SHARED = {"winner_rate": (0.0, 1.0), "neighbor_rate": (0.0, 1.0), "max_age": (1, 100)}
RANGES: dict[type[GrowingMap], dict[str, Any]] = {
    GNG: _SHARED
    | {"insertion_interval": (1, 200), "split_factor": (0.0, 1.0), "error_decay": (0.8, 1.0)},
    GWR: _SHARED | {"activity_threshold": (0.0, 1.0)},
    TGNG: _SHARED | {"error_threshold": (0.0, 1.0), "error_weight": (0.0, 1.0)},
    TMGWR: _SHARED
    | {
        "observation_weight": (0.5, 1.0),
        "recency": (0.0, 1.0),
        "activity_threshold": (0.0, 1.0),
        "neighborhood_radius": (0.0, 1.5),
    },
}
"""What is tuned. All else is as in Table I, whose ω only rescales TMGWR's threshold."""


def tune(
    out: str | os.PathLike[str],
    trials: int = 150,
    steps: int = 20_000,
    runner: Runner | None = None,
) -> dict[str, dict[str, Any]]:
    """Tunes the four algorithms, and writes `tuned.json` and `tuning.csv` to `out`."""
    check_integer("trials", trials, 1)
    require("optuna", "tune")
    studies = [partial(study, kind, trials, steps) for kind in RANGES]
    table = (runner or Runner()).run(studies, "Tuning")["trials"]
    best = {}
    for kind, ranges in RANGES.items():
        own = table[table["method"] == kind.__name__]
        row = own.iloc[own["purity"].argmax()]
        best[kind.__name__] = {name: type(low)(row[name]) for name, (low, _) in ranges.items()}
    write_csv(table, Path(out, "tuning.csv"))
    with replacing(Path(out, "tuned.json")) as file:
        file.write(f"{json.dumps(best, indent=2)}\n".encode())
    return best


def study(kind: type[GrowingMap], trials: int, steps: int) -> Rows:
    """Searches one algorithm's settings for the highest purity on new walks of the 15x15 maze."""
    optuna = require("optuna", "tune")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    walks = [
        [maze_walk("maze15", VARIANCE, steps, seed + offset)[0] for offset in (0, TEST_SEED_OFFSET)]
        for seed in TUNING_SEEDS
    ]

    def objective(trial: Any) -> float:
        settings = {
            name: (trial.suggest_int if isinstance(low, int) else trial.suggest_float)(
                name, low, high
            )
            for name, (low, high) in RANGES[kind].items()
        }
        maps = [(kind.table_i(**settings).fit(*train.stream), test) for train, test in walks]
        return float(np.mean([purity(m.predict(*test.stream), test.states) for m, test in maps]))

    search = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    search.optimize(objective, trials)
    rows = [{"trial": t.number, "purity": t.value, **t.params} for t in search.trials]
    return {"trials": [{"method": kind.__name__} | row for row in rows]}


def read_tuned(path: str | os.PathLike[str] = TUNED) -> dict[type[GrowingMap], dict[str, Any]]:
    """Returns each algorithm's settings from a `tuned.json`, having checked them."""
    try:
        stored = json.loads(Path(path).read_bytes())
        tuned = {kind: dict(stored[kind.__name__]) for kind in RANGES}
        for kind, settings in tuned.items():
            kind.table_i(**settings)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is not a tuned.json from `sensorimotor tune`: {error!r}"
        ) from None
    return tuned

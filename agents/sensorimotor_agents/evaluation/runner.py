"""Runs trials on all cores or on a cluster, and keeps each one that finishes."""

import contextlib
import functools
import hashlib
import itertools
import json
import platform
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from rich.console import Console
from rich.progress import track

import sensorimotor_gym
from sensorimotor_agents.core.extras import require
from sensorimotor_agents.core.limits import NodeLimitWarning
from sensorimotor_gym.files import replacing

type Rows = dict[str, list[dict[str, Any]]]
"""What a trial returns: rows for each of some tables, by name."""
type Trial = functools.partial[Rows]


def versions() -> dict[str, str]:
    """Returns the versions that results depend on, with a hash of this project's source."""
    libraries = ["sensorimotor-gym", "gymnasium", "numba", "numpy", "pandas", "scipy"]
    roots = Path(sensorimotor_gym.__file__).parent, Path(__file__).parent.parent
    source = b"".join(path.read_bytes() for root in roots for path in sorted(root.rglob("*.py")))
    return {name: metadata.version(name) for name in libraries} | {
        "python": platform.python_version(),
        "source": hashlib.sha256(source).hexdigest()[:16],
    }


@dataclass(frozen=True, kw_only=True)
class Runner:
    """Where trials run. Each has its own seed, so the results do not depend on this.

    Attributes:
        jobs: The number of local processes; -1 is one for each core.
        scheduler: The address of a Dask scheduler to use in their place.
        store: A folder in which to keep finished trials. A trial is taken from there only if its
            settings, the libraries' versions and this project's source are all the same.
        progress: Whether to show a progress bar.
    """

    jobs: int = -1
    scheduler: str | None = None
    store: Path | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs != -1 and self.jobs < 1:
            raise ValueError(f"jobs must be at least 1, or -1 for every core, got {self.jobs}")

    def run(
        self, trials: Sequence[Trial], title: str, keep: bool = True
    ) -> dict[str, pd.DataFrame]:
        """Returns the tables that the trials fill, with rows in the order of the trials.

        A trial that returns a table named `errors` is not kept, and so is tried again next time.
        """
        salt = repr(versions())
        paths = [self._path(trial, salt) if keep else None for trial in trials]
        done = {n: rows for n, p in enumerate(paths) if p and (rows := _read_trial(p)) is not None}
        todo = [(number, trial) for number, trial in enumerate(trials) if number not in done]
        for number, rows in track(
            itertools.chain(list(done.items()), self._results(todo)),
            title,
            total=len(trials),
            console=Console(stderr=True),
            disable=not self.progress,
        ):
            if number not in done and "errors" not in rows and (path := paths[number]):
                _write_trial(path, rows)
            done[number] = rows
        tables: Rows = {}
        for number in range(len(trials)):
            for name, rows in done[number].items():
                tables.setdefault(name, []).extend(rows)
        return {name: pd.DataFrame(rows) for name, rows in tables.items()}

    def _path(self, trial: Trial, salt: str) -> Path | None:
        if self.store is None:
            return None
        key = repr((salt, trial.func.__name__, trial.args, trial.keywords))
        return Path(self.store, f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json")

    def _results(self, todo: list[tuple[int, Trial]]) -> Iterator[tuple[int, Rows]]:
        if todo:
            with self._backend(), warnings.catch_warnings():
                # joblib renews a worker whose memory has grown, as torch's does. No trial is lost.
                warnings.filterwarnings("ignore", "A worker stopped while")
                parallel = joblib.Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
                yield from parallel(joblib.delayed(_attempt)(*item) for item in todo)

    @contextlib.contextmanager
    def _backend(self) -> Iterator[None]:
        if self.scheduler is None:
            yield
            return
        client = require("distributed", "cluster").Client(self.scheduler, timeout=10)
        with client, joblib.parallel_config(backend="dask"):
            yield


def _write_trial(path: Path, rows: Rows) -> None:
    with replacing(path) as file:
        file.write(json.dumps({"checksum": _checksum(rows), "rows": rows}).encode())


def _read_trial(path: Path) -> Any:
    """Returns a kept trial's rows, or None if its file is missing or damaged."""
    try:
        kept = json.loads(path.read_bytes())
        return kept["rows"] if kept["checksum"] == _checksum(kept["rows"]) else None
    except FileNotFoundError, KeyError, TypeError, ValueError:
        return None


def _checksum(rows: Rows) -> int:
    return zlib.crc32(json.dumps(rows).encode())


def _attempt(number: int, trial: Callable[[], Rows]) -> tuple[int, Rows]:
    # The papers cap the nodes on purpose, and every table gives their number.
    with warnings.catch_warnings(action="ignore", category=NodeLimitWarning):
        return number, trial()

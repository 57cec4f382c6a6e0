"""What each use of Numba's internals gains, by doing without it. Each row is a new process."""

import os
import subprocess
import sys
import tempfile

from timing import row, table

_IMPORTS = "from sensorimotor_gym.compiling import decorators, internals\n"
_WITHOUT = (
    "[each.pop({!r}, 0) for each in (internals.OPTIONS, decorators._CALLEE, decorators._INLINE)]"
)
_DISPATCHED = (
    "internals.build = lambda f, types, _: (numba.njit([types], **internals.OPTIONS)(f), None)"
)
PRELUDES = {
    "all of the internals": "",
    "without the shortcut for callees": _IMPORTS + _WITHOUT.format("pipeline_class"),
    "with reference counts": _IMPORTS + _WITHOUT.format("_nrt"),
    "with Numba's dispatch": _IMPORTS + _DISPATCHED,
    "none of them, as on an untested version": "numba.__version__ = '0.999.0'",
}
CACHED = {"all of the internals", "none of them, as on an untested version"}

SCRIPT = """
import time
start = time.perf_counter()
import numba
{prelude}
import gymnasium as gym, sensorimotor_gym, sensorimotor_agents as sa
from timing import seconds, stepping
walk = sa.paper_walk(gym.make("Maze15-noisy-v0"), 1000, seed=0)
sa.BeliefMap().fit(*walk.stream)
first = time.perf_counter() - start
walk = sa.paper_walk(gym.make("Maze15-noisy-v0"), seed=0)
fit = seconds(lambda: sa.BeliefMap().fit(*walk.stream))
steps = seconds(stepping(sa.MapWrapper(gym.make("Maze15-noisy-v0"), sa.BeliefMap()), 2000))
print(first, 20_000 / fit, 2000 / steps)
"""


def measure(prelude: str, cache: str) -> list[float]:
    command = [sys.executable, "-c", SCRIPT.format(prelude=prelude)]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": os.path.dirname(__file__)}
    return list(map(float, subprocess.check_output(command, env=environment).split()))


def internals() -> None:
    table(
        "BeliefMap",
        "First use, seconds",
        "The same, cached",
        "Steps of `fit` a second",
        "Of `MapWrapper`",
    )
    for name, prelude in PRELUDES.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, *rates = measure(prelude, cache)
            warm = f"{measure(prelude, cache)[0]:.2f}" if name in CACHED else ""
        row(name, f"{cold:.0f}", warm, *(f"{round(rate, -3):,.0f}" for rate in rates))

"""Chooses how to drive Numba: through its internals only where those have been tested."""

import re
from typing import Any

import numba

TESTED_SERIES = {(0, 68)}
"""Add a series once `.ci/numbas` has passed on it."""


def is_tested(version: str) -> bool:
    """Says whether a version of Numba is a final release of a tested series."""
    release = re.fullmatch(r"(\d+)\.(\d+)\.\d+", version)
    return release is not None and (int(release[1]), int(release[2])) in TESTED_SERIES


backend: Any
if is_tested(numba.__version__):
    from sensorimotor_gym.compiling import internals as backend
else:
    from sensorimotor_gym.compiling import public as backend

__all__ = ["backend"]

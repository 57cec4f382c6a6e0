"""All of the project's use of Numba: its decorators, and calls that skip its dispatch."""

from sensorimotor_gym.compiling.decorators import (
    fused,
    generic,
    inline,
    kernel,
    regrouped,
    subroutine,
)
from sensorimotor_gym.compiling.direct import Direct

__all__ = ["Direct", "fused", "generic", "inline", "kernel", "regrouped", "subroutine"]

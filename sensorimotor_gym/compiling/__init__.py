"""All of the project's use of Numba: its decorators, checked calls and the cache."""

from sensorimotor_gym.compiling.decorators import (
    generic,
    inline,
    kernel,
    regrouped,
    subroutine,
)
from sensorimotor_gym.compiling.kernels import Direct

__all__ = ["Direct", "generic", "inline", "kernel", "regrouped", "subroutine"]

"""Random smooth functions, for the playground's worlds to be learned by."""

import math

import numpy as np

_WAVES = 4


class Surface:
    """A smooth random function of two numbers from -1 to 1, with values from 0 to 1.

    It is a sum of plane waves, each of which has from a half to one and a half cycles across.
    """

    def __init__(self, generator: np.random.Generator) -> None:
        angles, phases = generator.uniform(0, 2 * np.pi, (2, _WAVES))
        rates = np.pi * generator.uniform(0.5, 1.5, _WAVES)
        self._waves = np.c_[rates * np.cos(angles), rates * np.sin(angles), phases].tolist()

    def __call__(self, x: float, y: float) -> float:
        """Returns the height at a point."""
        total = sum(math.sin(a * x + b * y + phase) for a, b, phase in self._waves)
        return 0.5 + 0.5 * math.tanh(total / 2)

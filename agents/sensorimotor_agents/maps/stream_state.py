"""Where one stream stands in a map."""

from typing import Any, Protocol

import numpy as np

from sensorimotor_agents.core.streams import check_observations, in_range
from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.compiling import Direct, kernel


@kernel
def _is_in_range(values: Array) -> bool:
    return in_range(values)


class Evidence(Protocol):
    """What the owner of a stream knows of its steps, beyond their readings."""

    @property
    def is_unexplained(self) -> bool:
        """Whether some link has had outcomes of several kinds."""

    def outcomes(self, steps: int) -> Array:
        """Returns the kind of outcome of each of the latest steps, or -1 where none is known."""


class StreamState(ArrayOwner):
    """Where one stream stands in a map. A map serves any number of these, and alone looks inside.

    Args:
        key: Tells this stream's steps from those of others.
        follow: The map's kernel.
    """

    def __init__(self, key: int, follow: Any) -> None:
        self._key = key
        self._follow = Direct(follow)
        self._check = Direct(_is_in_range)
        self._place: Any = None  # The map's own record of the position, made on the first step.
        self._row: Any = None  # The arrays that `_as_stream` last returned, and a reading's shape.
        self._sketch: Any = None  # The array that `_in_place` last returned.
        self._evidence: Evidence | None = None
        self._map: Any = None  # None in a copy, which any map of the same kind may adopt.
        self._n_fits = 0  # The map's count, which tells whether it has been fitted anew since.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_map": None, "_row": None, "_sketch": None}

    def _in_place(self, sketches: Array) -> Array:
        """Returns a single step's sketch in the last one's array, which needs no new checks."""
        if len(sketches) > 1:
            return sketches
        if self._sketch is None or self._sketch.shape != sketches.shape:
            self._sketch = np.empty_like(sketches)
        self._sketch[...] = sketches
        return self._sketch  # type: ignore[no-any-return]

    def _as_stream(self, observation: Any, sensors: int | None) -> tuple[Array, Array, Array]:
        """Returns an observation as a checked table, with space for its action and its node."""
        # The usual step reuses the last one's arrays; all else goes through the full checks.
        try:
            stream, reading, shape = self._row
            reading[...] = observation
            fine = observation.shape == shape and reading.size == sensors
        except AttributeError, TypeError, ValueError:
            fine = False
        if not (fine and self._check.call(reading)):
            (checked,) = check_observations([observation], sensors)
            if self._row is None or np.shape(observation) != shape:
                stream = np.empty((1, len(checked))), *np.zeros((2, 1), np.int64)
                self._row = stream, stream[0].reshape(np.shape(observation)), np.shape(observation)
            stream[0][0] = checked
        return stream  # type: ignore[no-any-return]

"""A walk's observations, as the filters that know the world take them."""

from typing import Any

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.world import World

_MAX_BYTES = 2**31


def flat_readings(observations: Any, shape: tuple[int, ...], dtype: Any) -> Array:
    """Returns a row for each reading of this shape. Of a goal maze's, that is `observation`."""
    if isinstance(observations[0], dict):
        observations = [each["observation"] for each in observations]
    readings = np.asarray(observations)
    if readings.shape[1:] != shape or (np.dtype(dtype) == np.uint8 and readings.dtype != np.uint8):
        raise ValueError("the walk's observations are not those of this world's sensors")
    return np.ascontiguousarray(readings.reshape(len(readings), -1), dtype)


def looks_of(world: World) -> Array:
    """Returns a number for each state, which those that give the same clean reading share."""
    numbers: dict[bytes, int] = {}
    readings = np.reshape(world.observations, (world.n_states, -1)) + 0  # No negative zeros.
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in readings])


def check_fits_in_memory(n_bytes: int) -> None:
    """Refuses a world whose clean readings are too many to keep."""
    if n_bytes > _MAX_BYTES:
        raise ValueError(
            f"the filter needs the reading in every state, which takes {n_bytes / 2**30:.1f} GB "
            f"here, and the limit is {_MAX_BYTES // 2**30}; use a smaller image_size or maze"
        )

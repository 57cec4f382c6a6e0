"""Where one stream stands in a map."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensorimotor_agents.streams import check_observations, in_range
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import Direct

_IN_RANGE = Direct(in_range)


@dataclass(eq=False)
class Context:
    """Where one stream stands in a map. A map serves any number of these.

    Attributes:
        key: Tells this stream's steps from those of others.
        place: The map's own record of the position, made on the first step.
        row: The arrays that `as_stream` last returned, and the shape of an observation.
    """

    key: int
    place: Any = None
    row: Any = field(default=None, repr=False)

    def as_stream(self, observation: Any, sensors: int | None) -> tuple[Array, Array, Array]:
        """Returns an observation as a checked table, with space for its action and its node."""
        # The usual step reuses the last one's arrays; all else goes through the full checks.
        try:
            observations, arrivals, nodes, shape = self.row
            observations[0] = observation
            fine = observation.shape == shape and shape[0] == sensors
        except (AttributeError, TypeError, ValueError):
            fine = False
        if not (fine and _IN_RANGE.call(observations)):
            observations = check_observations([observation], sensors).copy()
            arrivals, nodes = np.zeros((2, 1), np.int64)
            self.row = observations, arrivals, nodes, observations.shape[1:]
        return observations, arrivals, nodes

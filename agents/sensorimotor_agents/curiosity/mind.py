"""The arrays of a curious agent: what it has learned, and where each of its streams stands."""

from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.parts import region_id
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

SETTINGS = np.dtype(
    [("random_action_rate", "f8"), ("random_run", "i8"), ("candidates", "i8"), ("steps", "i8")]
)
STATUS = np.dtype(
    [
        ("key", "u8"),
        ("draws", "i8"),
        ("error", "f8"),
        ("progress", "f8"),
        ("region", "i8"),
        ("run_left", "i8"),
    ]
)
ERROR, PROGRESS, REGION, COMMAND = range(4)
"""The columns of the history. The command takes one for each motor."""


class Mind(NamedTuple):
    """All that an agent learns.

    Attributes:
        regions: The arrays of the part that divides the space of contexts.
        experts: Those of the part that forecasts.
        progress: Those of the part that says which regions are worth a visit.
        settings: One record, which also counts the steps learned.
        owners: The id of the region that each expert was last trained for.
        ranges: The lowest and highest value seen of each sensor.
        levels: The number of levels of each motor, or 0 for a continuous one.
        history: A ring with a row for each of the latest steps.
    """

    regions: Any
    experts: Any
    progress: Any
    settings: Array
    owners: Array
    ranges: Array
    levels: Array
    history: Array


class Stance(NamedTuple):
    """Where one stream stands.

    Attributes:
        status: One record: the stream's random numbers, and the last error, progress and region.
        reading: The observation handed in.
        command: The action taken before it; after CHOOSE, the one to take next.
        context: The window of steps.
        memory: What the experts remember of this stream.
        scratch: The forecast and the scaled reading, shape (2, sensors).
        candidate: A command being considered.
        sizes: The lengths of the four after `status`, by which an agent knows its own.
    """

    status: Array
    reading: Array
    command: Array
    context: Array
    memory: Array
    scratch: Array
    candidate: Array
    sizes: tuple[int, int, int, int]


@inline
def is_trained(mind: Mind, region: int) -> bool:
    """Says whether a region has its own expert yet, and not that of one that has gone."""
    return bool(region >= 0 and mind.owners[region] == region_id(mind.regions, region))


@inline
def encode_command(levels: Array, command: Array, code: Array) -> None:
    """Writes each motor's level one-hot, or a continuous motor's share of its range as it is."""
    offset = 0
    for motor in range(len(levels)):
        code[offset] = command[motor]
        for level in range(levels[motor]):
            code[offset + level] = level == command[motor]
        offset += max(levels[motor], 1)

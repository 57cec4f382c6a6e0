"""The arrays of a curious agent: what it has learned, and where each of its streams stands."""

from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.parts import region_id
from sensorimotor_gym.arrays import Array, ArrayOwner
from sensorimotor_gym.compiling import Direct, inline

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
        ("place", "i8"),
        ("appeal", "f8"),
    ]
)
_PLACE, _APPEAL = map(list(STATUS.names or ()).index, ["place", "appeal"])
ERROR, PROGRESS, REGION, COMMAND = range(4)
"""The columns of the history. The command takes one for each motor."""


class AgentState(NamedTuple):
    """All that an agent learns.

    Attributes:
        regions: The arrays of the part that divides the space of contexts.
        experts: Those of the part that forecasts.
        progress: Those of the part that says which regions are worth a visit.
        plan: Those of the planner.
        settings: One record, which also counts the steps learned.
        owners: The id of the region that each expert was last trained for.
        ranges: The values of each sensor that scale to 0 and to 1.
        extremes: Its two lowest and two highest readings.
        levels: The number of levels of each motor, or 0 for a continuous one.
        bases: The base in which each motor's level is written; see `encode_command`.
        history: A ring with a row for each of the latest steps.
    """

    regions: Any
    experts: Any
    progress: Any
    plan: Any
    settings: Array
    owners: Array
    ranges: Array
    extremes: Array
    levels: Array
    bases: Array
    history: Array


class StreamArrays(NamedTuple):
    """Where one stream stands.

    Attributes:
        status: One record: the stream's random numbers, and the last error, progress and region.
            A bonus goes by `place` and `appeal`, which without a planner equal the last two.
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


class StreamState(ArrayOwner):
    """Where one stream stands. An agent serves any number of these, and alone looks inside."""

    def __init__(self, arrays: StreamArrays, take_step: Any) -> None:
        self._arrays = arrays
        self._step = Direct(take_step)

    @property
    def memory(self) -> Array:
        """A copy of what the experts remember of the stream."""
        return self._arrays.memory.copy()

    def _appeal_and_place(self) -> tuple[float, int]:
        """Returns what the last step that was learned from is worth to a policy, and where."""
        status = self._arrays.status.item()
        return status[_APPEAL], status[_PLACE]


@inline
def is_trained(agent: AgentState, region: int) -> bool:
    """Says whether a region has its own expert yet, and not that of one that has gone."""
    if region >= len(agent.owners):
        raise IndexError("the regions gave a number that is not below their max_regions")
    return bool(region >= 0 and agent.owners[region] == region_id(agent.regions, region))


@inline
def code_size(levels: int, base: int) -> int:
    """Returns how many values of a context one motor takes."""
    return max(base, 1) + ((levels + base - 1) // base if base < levels else 0)


@inline
def encode_command(agent: AgentState, command: Array, code: Array) -> None:
    """Writes each motor's level one-hot, or a continuous motor's share of its range as it is.

    A motor with more levels than its base is written as two one-hot digits.
    """
    offset = 0
    for motor in range(len(command)):
        base = agent.bases[motor]
        size = code_size(agent.levels[motor], base)
        low, high = command[motor], -1.0
        if size > max(base, 1):
            low, high = low % base, base + low // base
        code[offset] = low
        for place in range(size if base else 0):
            code[offset + place] = (place == low) | (place == high)
        offset += size

"""How a kernel says that it wanted more nodes or regions than it may have."""

import warnings
from typing import Any

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

UNREPORTED, REPORTED = 1, 2


class NodeLimitWarning(UserWarning):
    """A learner wanted more nodes than it is allowed."""


@inline
def refuse(tally: Any) -> None:
    """Notes in a tally's record that a node was wanted beyond the limit."""
    tally["refusal"] = max(tally["refusal"], UNREPORTED)


def take_refusal(tally: Array) -> bool:
    """Says whether the tally shows a refusal that has not been reported, and marks it so."""
    is_new = bool(tally["refusal"][0] == UNREPORTED)
    if is_new:
        tally["refusal"] = REPORTED
    return is_new


def warn_of_limit(message: str) -> None:
    """Gives a `NodeLimitWarning`."""
    warnings.warn(message, NodeLimitWarning, stacklevel=3)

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


def warn_of_limit(tally: Array, message: str) -> None:
    """Gives a `NodeLimitWarning` if the tally shows a refusal that has not been reported."""
    if tally["refusal"][0] == UNREPORTED:
        tally["refusal"] = REPORTED
        warnings.warn(message, NodeLimitWarning, stacklevel=2)

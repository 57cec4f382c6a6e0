"""CBIM's variants with memory. Each swaps parts of CBIM, and adds no logic.

The first two are from Ontiveros and Sutherland, "Robotic Curiosity and Memory".
"""

from typing import Any

import gymnasium as gym

from sensorimotor_agents.curiosity.cbim import CBIM
from sensorimotor_agents.curiosity.experts import ElmanExpert
from sensorimotor_agents.curiosity.memory import MemoryExperts
from sensorimotor_agents.curiosity.planner import MapPlanner
from sensorimotor_agents.curiosity.reducible import ReducibleError
from sensorimotor_agents.curiosity.tree import ErrorRegions
from sensorimotor_gym.settings import guard_settings

_CONTEXT_SIZE = ElmanExpert().context_size


class FixWinCBIM(CBIM):
    """CBIM whose context is the last `window` steps (section 2.2). Other settings are CBIM's."""

    def __init__(self, env: gym.Env[Any, Any], *, window: int = 2, **settings: Any) -> None:
        super().__init__(env, window=window, **settings)


@guard_settings()
class MonoCBIM(CBIM):
    """CBIM with one Elman network in place of local experts (section 2.3).

    Args:
        env: The env to learn in.
        context_size: The number of hidden units that the network feeds back.
        **settings: Those of CBIM.
    """

    def __init__(
        self, env: gym.Env[Any, Any], *, context_size: int = _CONTEXT_SIZE, **settings: Any
    ) -> None:
        settings.setdefault("experts", ElmanExpert(context_size=context_size))
        super().__init__(env, **settings)
        self.context_size = getattr(self.experts, "context_size", _CONTEXT_SIZE)
        if context_size not in (self.context_size, _CONTEXT_SIZE):
            raise ValueError("give MonoCBIM either context_size or experts, and not both")


class MemoryCBIM(CBIM):
    """CBIM with a learned global memory under its local experts, and curiosity that plans.

    Its defaults are `ErrorRegions(explained=0)`, `MemoryExperts()`, `ReducibleError()` and
    `MapPlanner()`, with 20 candidates and random runs of 10. Other settings are CBIM's.
    """

    def __init__(self, env: gym.Env[Any, Any], **settings: Any) -> None:
        defaults: dict[str, Any] = {
            "regions": ErrorRegions(explained=0),
            "experts": MemoryExperts(),
            "progress": ReducibleError(),
            "planner": MapPlanner(),
            "candidates": 20,
            "random_run": 10,
        }
        super().__init__(env, **defaults | settings)

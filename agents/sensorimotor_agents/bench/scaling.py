"""Scales the readings of the baselines, since a network learns slowly from raw coordinates."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor


class Standardised(BaseFeaturesExtractor):
    """Flattens an observation. A value whose range is wider than 4 is scaled to -2 to 2."""

    def __init__(self, space: gym.Space[Any]) -> None:
        flat: Any = gym.spaces.flatten_space(space)
        super().__init__(space, len(flat.low))
        low, high = flat.low.astype(np.float32), flat.high.astype(np.float32)
        self._keys = list(space.keys()) if isinstance(space, gym.spaces.Dict) else []
        self._middle = torch.as_tensor((low + high) / 2 * (high - low > 4))
        self._scale = torch.as_tensor(np.minimum(4 / (high - low), 1))

    def forward(self, observations: Any) -> Any:
        """Returns the features of a batch."""
        parts = [observations[key] for key in self._keys] or [observations]
        return (torch.cat([part.flatten(1) for part in parts], 1) - self._middle) * self._scale

"""How an agent moves from cell to cell. Headings 0 to 3 are up, right, down and left."""

from typing import NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array

SIDES = np.array([[0, 1, 2, 3], [2, 3, 1, 0], [1, 0, 3, 2], [3, 2, 0, 1]])
"""For each heading, the side of a cell that is ahead, behind, to the right and to the left."""


def unit_vectors(count: int) -> Array:
    """Returns `count` unit vectors `(x, y)`, evenly spaced clockwise from up.

    They are rounded, so that what is symmetric in a maze reads exactly alike.
    """
    angles = 2 * np.pi * np.arange(count) / count
    vectors: Array = np.column_stack([np.sin(angles), -np.cos(angles)]).round(12) + 0.0
    return vectors


def heading_of(dx: float, dy: float) -> int:
    """Returns the heading that is nearest to a direction."""
    if abs(dx) > abs(dy):
        return 1 if dx > 0 else 3
    return 2 if dy > 0 else 0


class Compass(NamedTuple):
    """Actions 0 to 3 move up, down, right and left. The agent always faces up.

    Attributes:
        directions: Where the agent may face at a random start.
    """

    directions: Array = unit_vectors(1)
    n_headings: int = 1
    n_actions: int = 4

    def next_states(self, neighbours: Array) -> Array:
        """Returns the state that each action leads to."""
        return neighbours


class Turning(NamedTuple):
    """Action 0 moves forward, 1 turns left and 2 turns right. State 4c + h is cell c, heading h."""

    directions: Array = unit_vectors(4)
    n_headings: int = 4
    n_actions: int = 3

    def next_states(self, neighbours: Array) -> Array:
        """Returns the state that each action leads to."""
        cells = np.empty((len(neighbours), 4, 3), np.int32)
        cells[...] = np.arange(len(neighbours))[:, None, None]
        cells[:, :, 0] = neighbours[:, SIDES[:, 0]]
        return (4 * cells + HEADING_AFTER).reshape(-1, 3)


HEADING_AFTER = ((np.arange(4)[:, None] + [0, -1, 1]) % 4).astype(np.int32)
"""The heading after each action of `Turning`, from each heading."""

MOTIONS = {"compass": Compass, "turning": Turning}
KEYS = {
    "compass": ({"up": 0, "down": 1, "right": 2, "left": 3}, "Arrow keys move"),
    "turning": ({"up": 0, "left": 1, "right": 2}, "Up goes forward, Left and Right turn"),
}
"""For keyboard play, the action of each key, and the same in words."""

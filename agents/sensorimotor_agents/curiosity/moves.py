"""Groups a curious agent's commands into the few moves that label the links of its map."""

import numpy as np

from sensorimotor_agents.core.motors import DEFAULT_MOTOR_BINS
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

_MOST_MOVES, _COMMANDS_A_MOVE = 32, 3


def bins_of(levels: Array) -> Array:
    """Cuts each motor into a few bins, one more at a time, for as long as the moves stay few."""
    bins, wanted = np.ones(len(levels), np.int64), np.where(levels, levels, DEFAULT_MOTOR_BINS)
    for count in range(2, _MOST_MOVES + 1):
        for motor in np.flatnonzero((wanted >= count) & (bins == count - 1)):
            bins[motor] += bins.prod() // (count - 1) * count <= _MOST_MOVES
    return bins


def sample_commands(bins: Array, levels: Array) -> Array:
    """Returns a few fixed commands of each move."""
    moves = np.arange(bins.prod()).repeat(_COMMANDS_A_MOVE)[:, None]
    cells = moves // (bins.prod() // bins.cumprod()) % bins
    shares = (cells + np.random.default_rng(0).random(cells.shape)) / bins
    return np.unique(np.where(levels, np.floor(shares * levels), shares), axis=0).copy()


@inline
def move_of(bins: Array, levels: Array, command: Array) -> int:
    """Returns the number of a command's move."""
    move = 0
    for motor in range(len(bins)):
        share = (command[motor] + 0.5) / levels[motor] if levels[motor] else command[motor]
        move = move * bins[motor] + min(max(int(share * bins[motor]), 0), bins[motor] - 1)
    return move

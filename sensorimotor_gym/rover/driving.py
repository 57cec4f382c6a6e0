"""How a round robot on two wheels moves, and slides along walls."""

import math
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.batch import PATH
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.maze.motion import unit_vectors
from sensorimotor_gym.maze.raycasting import turned
from sensorimotor_gym.maze.simulation import Simulation, pose_of, set_pose
from sensorimotor_gym.maze.stepping import action_taken, move
from sensorimotor_gym.rng import FORWARD, TURN, normal, uniform
lazy from sensorimotor_gym.rover.world import RoverWorld

RADIUS = 0.2
STRIDE = 0.4
"""The cells that the rover goes in a step, with both wheels at full speed."""
TURN_ANGLE = math.radians(30)
"""How far it turns in a step, with its wheels at full speed in opposite directions."""
SPEEDS = np.array([(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0)])
"""The speeds of the left and right wheels under each discrete action: forward, left and right."""


class Wheels(NamedTuple):
    """The motion of a rover. Its true state is 4 times its cell, plus its nearest heading.

    Attributes:
        error: The deviation of each distance and each turn, as a share of it.
        is_continuous: Whether actions are the wheels' speeds.
        speeds: Those of each copy, if they are.
        directions: Where the rover may face at a random start.
    """

    error: float
    is_continuous: bool
    speeds: Array = np.zeros((0, 2))
    directions: Array = unit_vectors(12)
    n_headings: int = 4
    n_actions: int = len(SPEEDS)

    def build_world(self, episode: Any) -> Any:
        """Returns what the metrics need to know of an episode."""
        return RoverWorld(episode)


@move.register(Wheels)
def _drive(motion: Wheels, run: Simulation, n: int) -> Any:
    key, tick = run.copies.keys[PATH, n], run.copies.ticks[n] + 1
    if not motion.is_continuous:
        action = action_taken(run, n)
        left, right = SPEEDS[action, 0], SPEEDS[action, 1]
    elif uniform(key, tick) < run.slip_probability:
        left, right = 2 * uniform(key, tick - FORWARD) - 1, 2 * uniform(key, tick - TURN) - 1
    else:
        left, right = motion.speeds[n, 0], motion.speeds[n, 1]
    cell, pose, cosine, sine = run.copies.rows[n], pose_of(run.agents, n), 1.0, 0.0
    if left != right:
        angle = (left - right) / 2 * TURN_ANGLE * (1 + motion.error * normal(key, tick + TURN))
        cosine, sine = math.cos(angle / 2), math.sin(angle / 2)
    x, y, dx, dy = turned(pose, cosine, sine)  # It goes along the chord of its arc.
    if left != -right:
        length = (left + right) / 2 * STRIDE * (1 + motion.error * normal(key, tick + FORWARD))
        parts = 1 + int(abs(length) / (RADIUS / 2))  # So it cannot jump through a wall.
        for _ in range(parts):
            x, y = x + dx * length / parts, y + dy * length / parts
            cell, x, y = keep_clear(run.atlas.neighbours, cell, x, y)
    set_pose(run.agents, n, turned((x, y, dx, dy), cosine, sine))
    return cell


@inline
def keep_clear(neighbours: Array, cell: Any, x: float, y: float) -> tuple[Any, float, float]:
    """Returns the cell of a place near `cell`, and its offset there, pushed out of any wall."""
    if abs(x) > 0.5:
        cell, x = neighbours[cell, 2 if x > 0 else 3], x - math.copysign(1.0, x)
    if abs(y) > 0.5:
        cell, y = neighbours[cell, 1 if y > 0 else 0], y - math.copysign(1.0, y)
    side_x, side_y = 2 if x > 0 else 3, 1 if y > 0 else 0
    beside, beyond = neighbours[cell, side_x], neighbours[cell, side_y]
    gap_x, gap_y = 0.5 - abs(x), 0.5 - abs(y)
    if beside == cell:
        gap_x = max(gap_x, RADIUS)
    if beyond == cell:
        gap_y = max(gap_y, RADIUS)
    has_corner = neighbours[beside, side_y] == beside or neighbours[beyond, side_x] == beyond
    square = gap_x * gap_x + gap_y * gap_y
    if has_corner and 0 < square < RADIUS**2:
        gap_x, gap_y = gap_x * RADIUS / math.sqrt(square), gap_y * RADIUS / math.sqrt(square)
    return cell, math.copysign(0.5 - gap_x, x), math.copysign(0.5 - gap_y, y)

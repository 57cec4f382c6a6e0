"""The ray caster of range sensors and cameras (the grid traversal of Amanatides and Woo).

A pose is `(x, y, dx, dy)`: the offset from the middle of a cell, and a unit vector ahead. Nothing
is measured from the maze's corner, so places of the same shape give exactly the same numbers.
"""

from typing import Any

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

NO_WALL = -1
_TINY = 1e-30


@inline
def cast(neighbours: Array, cell: Any, ray: Any, reach: float) -> tuple[float, Any, int]:
    """Follows a ray `(x, y, dx, dy)` from a cell, for at most `reach` lengths of its vector.

    Returns:
        How far it went, its last cell, and the side of that cell that it hit, or `NO_WALL`.
    """
    x, y, dx, dy = ray
    side_x, side_y = 2 if dx > 0 else 3, 1 if dy > 0 else 0
    gap_x, gap_y = 1 / max(abs(dx), _TINY), 1 / max(abs(dy), _TINY)
    next_x = (0.5 - x if dx > 0 else 0.5 + x) * gap_x
    next_y = (0.5 - y if dy > 0 else 0.5 + y) * gap_y
    while next_x < reach or next_y < reach:
        distance = min(next_x, next_y)
        # A ray through a corner is stopped by a wall on either side of it.
        if next_x < next_y or (next_x == next_y and neighbours[cell, side_x] == cell):
            side = side_x
            next_x += gap_x
        else:
            side = side_y
            next_y += gap_y
        if neighbours[cell, side] == cell:
            return distance, cell, side
        cell = neighbours[cell, side]
    return reach, cell, NO_WALL


@inline
def turned(pose: Any, ahead: float, right: float) -> tuple[float, float, float, float]:
    """Returns the ray from a pose whose vector is so far ahead and so far to the right."""
    x, y, dx, dy = pose
    return x, y, ahead * dx - right * dy, ahead * dy + right * dx


@inline
def measure(ranges: Any, neighbours: Array, cell: Any, pose: Any, out: Array) -> None:
    """Writes the distance to the wall along each ray of a `Ranges` sensor."""
    for number in range(len(out)):
        ray = turned(pose, ranges.rays[number, 0], ranges.rays[number, 1])
        out[number] = cast(neighbours, cell, ray, ranges.reach)[0]


@kernel
def measure_everywhere(ranges: Any, neighbours: Array, directions: Array, out: Array) -> None:
    """Writes the ranges from the middle of each cell, in each direction."""
    for cell in range(len(neighbours)):
        for turn in range(len(directions)):
            pose = 0.0, 0.0, directions[turn, 0], directions[turn, 1]
            measure(ranges, neighbours, cell, pose, out[cell * len(directions) + turn])

"""What each sensor reads, for one copy of a batch."""

from typing import Any, NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.batch import (
    NOISE,
    add_noise,
)
from sensorimotor_gym.compiling import generic, inline
from sensorimotor_gym.maze.camera import Camera, add_pixel_noise, film
from sensorimotor_gym.maze.episodes import MARKED
from sensorimotor_gym.maze.grid import Grid, goal_flag, wall_bit
from sensorimotor_gym.maze.motion import SIDES, heading_of
from sensorimotor_gym.maze.raycasting import measure
from sensorimotor_gym.maze.sensors import Position, Ranges, Symbols, Walls
from sensorimotor_gym.maze.simulation import Simulation

inline(goal_flag)
inline(wall_bit)

_MAX_KEPT_BYTES = 2**25
_UNSEEN = -9


class Cached(NamedTuple):
    """A sensor whose clean reading in each state is kept, with the goal that it was read under."""

    sensor: Any
    readings: Array
    goals: Array

    @classmethod
    def around(cls, sensor: Any, n_states: int, reading: Array) -> Any:
        """Returns the sensor with a cache, if it casts rays and its readings are few enough."""
        if not isinstance(sensor, Ranges | Camera) or n_states * reading.nbytes > _MAX_KEPT_BYTES:
            return sensor
        readings = np.zeros((n_states, len(reading)), reading.dtype)
        return cls(sensor, readings, np.full(n_states, _UNSEEN))


@generic
def sense(sensor: Any, run: Simulation, n: int, cell: Any, pose: Any) -> None:
    """Writes as a copy's reading the clean one from a pose in a cell."""
    raise NotImplementedError


@sense.register(Position)
def _sense_position(sensor: Position, run: Simulation, n: int, cell: Any, pose: Any) -> None:
    readings = run.copies.readings
    readings[n, 0] = run.atlas.positions[cell, 0] + pose[0]
    readings[n, 1] = run.atlas.positions[cell, 1] + pose[1]
    if sensor.has_heading:
        readings[n, 2], readings[n, 3] = pose[2], pose[3]


@sense.register(Walls)
def _sense_walls(sensor: Walls, run: Simulation, n: int, cell: Any, pose: Any) -> None:
    heading = heading_of(pose[2], pose[3]) if run.motion.n_headings > 1 else 0
    for flag in range(4):
        side = np.uint32(SIDES[heading, flag])
        run.copies.readings[n, flag] = run.atlas.neighbours[cell, side] == cell


@sense.register(Symbols)
def _sense_symbol(sensor: Symbols, run: Simulation, n: int, cell: Any, pose: Any) -> None:
    run.copies.readings[n, 0] = run.atlas.symbols[cell]


@sense.register(Ranges)
def _sense_ranges(sensor: Ranges, run: Simulation, n: int, cell: Any, pose: Any) -> None:
    measure(sensor, run.atlas.neighbours, cell, pose, run.copies.readings[n])


@sense.register(Camera)
def _sense_picture(sensor: Camera, run: Simulation, n: int, cell: Any, pose: Any) -> None:
    atlas, out = run.atlas, run.copies.readings[n]
    first, last = _goals_of(run, n)
    film(sensor, atlas.neighbours, atlas.positions, atlas.marked[first:last], cell, pose, out)


@sense.register(Grid)
def _sense_grid(sensor: Grid, run: Simulation, n: int, cell: Any, pose: Any) -> None:
    atlas, out, radius = run.atlas, run.copies.readings[n], sensor.radius
    slot, side = atlas.slots[run.copies.variants[n]], 2 * radius + 1
    x, y, dx, dy = atlas.positions[cell, 0], atlas.positions[cell, 1], int(pose[2]), int(pose[3])
    ahead, right = dy * slot["width"] + dx, dx * slot["width"] - dy
    corner = slot["corner"] + (y + radius) * slot["width"] + x + radius + radius * (ahead - right)
    for plane in range(sensor.wall_planes):
        bit = wall_bit(sensor, heading_of(dx, dy), plane)
        for row in range(side):
            place, flag = np.uint64(corner - row * ahead), np.uint64((plane * side + row) * side)
            for column in range(np.uint64(side)):
                out[flag + column] = atlas.rasters[place + column * np.uint64(right)] >> bit & 1
    out[sensor.wall_planes * side * side :] = 0
    first, last = _goals_of(run, n)
    for goal in atlas.marked[first:last]:
        out[
            goal_flag(sensor, atlas.positions[goal, 0] - x, atlas.positions[goal, 1] - y, dx, dy)
        ] = 1


@sense.register(Cached)
def _sense_once(cache: Cached, run: Simulation, n: int, cell: Any, pose: Any) -> None:
    state = cell * run.motion.n_headings + heading_of(pose[2], pose[3])
    kept, out = cache.readings[state], run.copies.readings[n]
    if cache.goals[state] == run.agents.goals[n]:
        for value in range(len(out)):
            out[value] = kept[value]
    else:
        sense(cache.sensor, run, n, cell, pose)
        cache.goals[state] = run.agents.goals[n]
        for value in range(len(out)):
            kept[value] = out[value]


@inline
def _goals_of(run: Simulation, n: int) -> tuple[int, int]:
    """Returns the slice of `Atlas.marked` that holds a copy's goals."""
    marked, slot = run.atlas.marked, run.atlas.slots[run.copies.variants[n]]
    if run.agents.goals[n] == MARKED:
        return slot["first_goal"], slot["first_goal"] + slot["n_goals"]
    marked[-1] = run.agents.goals[n]
    return len(marked) - 1, len(marked)


@generic
def blur(sensor: Any, run: Simulation, n: int) -> None:
    """Adds noise to a copy's reading."""
    add_noise(run.copies, n, run.noise_deviation)


@blur.register(Camera)
def _blur_picture(sensor: Camera, run: Simulation, n: int) -> None:
    copies = run.copies
    add_pixel_noise(sensor, copies.keys[NOISE, n], copies.ticks[n], copies.readings[n])


@blur.register(Cached)
def _blur_kept(cache: Cached, run: Simulation, n: int) -> None:
    blur(cache.sensor, run, n)

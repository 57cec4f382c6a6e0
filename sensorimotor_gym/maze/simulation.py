"""The arrays of many agents in an atlas of mazes."""

from typing import Any, NamedTuple

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.batch import (
    Copies,
)
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.maze.atlas import Atlas
from sensorimotor_gym.maze.motion import heading_of

inline(heading_of)


class Agents(NamedTuple):
    """What each copy of a maze has beyond `Copies`, whose rows are cells and variants are slots.

    Attributes:
        poses: Its offset from the middle of its cell and the unit vector ahead, shape (4, copies).
        headings: Its nearest heading.
        goals: Its goal's cell, or `MARKED`.
        labels: Its layout or level.
        states: Its true state.
        has_options: Whether its episode began with options.
    """

    poses: Array
    headings: Array
    goals: Array
    labels: Array
    states: Array
    has_options: Array


class Simulation(NamedTuple):
    """All that the kernels work on."""

    copies: Copies
    agents: Agents
    atlas: Atlas
    motion: Any
    sensor: Any
    noise_probability: float
    noise_deviation: float
    slip_probability: float
    misread_probability: float
    step_cost: float
    step_limit: int


@inline
def pose_of(agents: Agents, n: int) -> tuple[float, float, float, float]:
    """Returns the pose of a copy."""
    return agents.poses[0, n], agents.poses[1, n], agents.poses[2, n], agents.poses[3, n]


@inline
def set_pose(agents: Agents, n: int, pose: Any) -> None:
    """Sets the pose of a copy, and with it its heading."""
    agents.poses[0, n], agents.poses[1, n], agents.poses[2, n], agents.poses[3, n] = pose
    agents.headings[n] = heading_of(pose[2], pose[3])

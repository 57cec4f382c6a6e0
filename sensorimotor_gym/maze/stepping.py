"""The kernels that step many agents through an atlas of mazes. Motions and sensors plug in."""

from typing import Any

import numpy as np

from sensorimotor_gym.batch import (
    PATH,
    after_slip,
    are_known,
    count_step,
    is_noisy,
    misread,
)
from sensorimotor_gym.compiling import generic, inline, kernel
from sensorimotor_gym.maze.atlas import draw_episode
from sensorimotor_gym.maze.episodes import MARKED
from sensorimotor_gym.maze.motion import HEADING_AFTER, SIDES, Compass, Turning
from sensorimotor_gym.maze.sensing import blur, sense
from sensorimotor_gym.maze.simulation import Simulation, pose_of, set_pose
from sensorimotor_gym.rng import GOAL, LAYOUT, uniform


@kernel
def step_mazes(run: Simulation, source: Any) -> bool:
    """Steps each copy, or resets one that has ended. With a bad action it changes nothing."""
    copies, goals = run.copies, run.agents.goals
    if not are_known(copies.actions, run.motion.n_actions):
        return False
    for n in range(len(goals)):
        if not copies.ended[n]:
            cell = copies.rows[n] = move(run.motion, run, n)
            copies.terminated[n] = run.atlas.is_marked[cell] if goals[n] < 0 else cell == goals[n]
    for n in range(len(goals)):
        copies.terminated[n] &= not copies.ended[n]
        copies.rewards[n] = 0.0 if copies.ended[n] else copies.terminated[n] - run.step_cost
    _begin_ended(run, source)
    count_step(copies, run.step_limit)
    _observe(run, False)
    return True


@kernel
def reset_mazes(run: Simulation, source: Any) -> None:
    """Starts an episode in the copies marked as ended, and writes their readings."""
    _begin_ended(run, source)
    for n in range(len(run.copies.ended)):
        run.copies.ticks[n] += run.copies.ended[n]
    _observe(run, True)
    for n in range(len(run.copies.ended)):
        if run.copies.ended[n]:
            run.copies.steps[n], run.copies.ended[n] = 0, False


@kernel
def observe_mazes(run: Simulation) -> None:
    """Writes the state and the reading of each copy."""
    _observe(run, False)


@inline
def _begin_ended(run: Simulation, source: Any) -> None:
    copies, agents, directions = run.copies, run.agents, run.motion.directions
    for n in range(len(copies.ended)):
        if not copies.ended[n]:
            continue
        key, tick = copies.keys[PATH, n], copies.ticks[n] + 1
        draws = uniform(key, tick), uniform(key, tick + LAYOUT), uniform(key, tick + GOAL)
        slot, agents.labels[n], cell, turn, goal = draw_episode(source, run.atlas, n, draws)
        first = run.atlas.slots[slot]["first"]
        copies.variants[n], copies.rows[n] = slot, first + cell
        agents.has_options[n] = False
        agents.goals[n] = MARKED if goal == MARKED else first + goal
        set_pose(agents, n, (0.0, 0.0, directions[turn, 0], directions[turn, 1]))


@inline
def _observe(run: Simulation, only_ended: bool) -> None:
    copies, agents, directions = run.copies, run.agents, run.motion.directions
    count, found = len(copies.rows), 0
    for n in range(count):
        if only_ended and not copies.ended[n]:
            continue
        slot = run.atlas.slots[copies.variants[n]]
        cell: Any = np.int64(copies.rows[n])
        pose = pose_of(agents, n)
        agents.states[n] = (cell - slot["first"]) * run.motion.n_headings + agents.headings[n]
        share = misread(copies, n, run.misread_probability) if run.misread_probability else 1.0
        if share < 1:
            cell, turn = divmod(int(share * (slot["n_cells"] * len(directions))), len(directions))
            cell, pose = slot["first"] + cell, (0.0, 0.0, directions[turn, 0], directions[turn, 1])
        sense(run.sensor, run, n, np.uint32(cell), pose)
    # Listing the noisy copies first spares the processor a branch that it cannot foresee.
    for n in range(count if run.noise_probability else 0):
        copies.noisy[found] = n
        found += is_noisy(copies, n, run.noise_probability) & (copies.ended[n] | (not only_ended))
    for n in copies.noisy[:found]:
        blur(run.sensor, run, n)


@generic
def move(motion: Any, run: Simulation, n: int) -> Any:
    """Takes a copy's action, and returns the cell that it then is in."""
    raise NotImplementedError


@inline
def action_taken(run: Simulation, n: int) -> Any:
    """Returns a copy's action, or the one that it slips into."""
    if run.slip_probability:
        return after_slip(run.copies, n, run.slip_probability, run.motion.n_actions)
    return np.uint32(run.copies.actions[n])


@move.register(Compass)
def _move_by_compass(motion: Compass, run: Simulation, n: int) -> Any:
    return run.atlas.neighbours[run.copies.rows[n], action_taken(run, n)]


@move.register(Turning)
def _move_by_turning(motion: Turning, run: Simulation, n: int) -> Any:
    agents, action, cell = run.agents, action_taken(run, n), run.copies.rows[n]
    heading = agents.headings[n] = HEADING_AFTER[agents.headings[n], action]
    agents.poses[2, n] = motion.directions[heading, 0]
    agents.poses[3, n] = motion.directions[heading, 1]
    ahead = run.atlas.neighbours[cell, SIDES[heading, 0]]
    return cell if action else ahead

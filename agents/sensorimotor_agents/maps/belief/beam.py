"""The few places that a stream may be at, for each of its last few steps."""

from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.maps.belief.model import REACH, log_add
from sensorimotor_agents.maps.graph.nodes import NONE, separation
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, subroutine

LAG = 14
"""The most steps that learning waits for later readings to settle where a step was."""

ROWS = LAG + 2
WIDTH, NARROW_WIDTH = 192, 12
LOG_CUTOFF = 11.0
"""A guess this much less likely than the best is dropped."""

GUESS = np.dtype(
    [
        ("slot", "i8"),  # NONE for a place that has no node yet
        ("id", "i8"),
        ("parent", "i8"),  # the guess of the step before that most likely led here
        ("log_weight", "f8"),
        ("log_via_parent", "f8"),
        ("doubt", "f8"),  # variance of the place's position
    ]
)
CLOCK = np.dtype([("now", "i8"), ("learned", "i8"), ("log_best", "f8")])


class Beam(NamedTuple):
    """A ring with a row of guesses for each step. Step t is in row `t % ROWS`.

    Attributes:
        clock: One record: the present step, the last one learned from, and the best weight so far.
        guesses: Records, shape (ROWS, WIDTH).
        points: Where each guess is, shape (ROWS, WIDTH, sensors).
        sizes: The number of guesses in each row.
        readings: The reading of each step.
        arrivals: The action that led to each step.
        point: Scratch space for one position.
    """

    clock: Array
    guesses: Array
    points: Array
    sizes: Array
    readings: Array
    arrivals: Array
    point: Array


class Trace(NamedTuple):
    """The best few guesses of each step of a stream. With no rows, nothing is recorded.

    Attributes:
        ids: Their nodes, or NONE, shape (steps, guesses).
        weights: Their chances; 0 where there are fewer guesses.
        points: Their positions, shape (steps, guesses, sensors).
    """

    ids: Array
    weights: Array
    points: Array


def new_trace(steps: int, guesses: int, sensors: int) -> Trace:
    """Returns an empty trace."""
    shape = steps, guesses
    return Trace(np.full(shape, NONE, np.int64), np.zeros(shape), np.zeros((*shape, sensors)))


def new_beam(sensors: int) -> Beam:
    """Returns the beam of a stream that has not begun."""
    return Beam(
        np.zeros(1, CLOCK),
        np.zeros((ROWS, WIDTH), GUESS),
        np.zeros((ROWS, WIDTH, sensors)),
        np.zeros(ROWS, np.int64),
        np.zeros((ROWS, sensors)),
        np.zeros(ROWS, np.int64),
        np.zeros(sensors),
    )


@inline
def is_hopeless(beam: Beam, log_weight: float) -> bool:
    """Says whether a guess of this weight would be dropped."""
    return bool(log_weight < beam.clock[0]["log_best"] - LOG_CUTOFF)


@subroutine
def offer(
    beam: Beam,
    gains: Array,
    node: tuple[int, int],
    point: Array,
    doubt: float,
    parent: int,
    log_weight: float,
) -> None:
    """Adds weight to the present guess of a node `(slot, id)`, or of a place that has none."""
    if is_hopeless(beam, log_weight):
        return
    clock = beam.clock[0]
    row = beam.clock[0]["now"] % ROWS
    guesses = beam.guesses[row]
    size = beam.sizes[row]
    number = 0
    weakest = 0
    while number < size:
        guess = guesses[number]
        if guess["slot"] == node[0] and (
            node[0] != NONE or _is_same_place(gains, guess, beam.points[row, number], doubt, point)
        ):
            break
        if guess["log_weight"] < guesses[weakest]["log_weight"]:
            weakest = number
        number += 1
    known = number < size
    if not known:
        if size == WIDTH and log_weight < guesses[weakest]["log_weight"]:
            return
        number, beam.sizes[row] = (weakest, size) if size == WIDTH else (size, size + 1)
    guess = guesses[number]
    guess["log_weight"] = log_add(guess["log_weight"], log_weight) if known else log_weight
    clock["log_best"] = max(clock["log_best"], guess["log_weight"])
    if not known or log_weight > guess["log_via_parent"]:
        guess["slot"], guess["id"] = node
        guess["parent"] = parent
        guess["log_via_parent"] = log_weight
        guess["doubt"] = doubt
        for axis in range(len(point)):
            beam.points[row, number, axis] = point[axis]


@inline
def _is_same_place(gains: Array, guess: Any, at: Array, doubt: float, point: Array) -> bool:
    """A sure guess and a vague one stay apart even at one point, since their futures differ."""
    alike = doubt < 10 * guess["doubt"] and guess["doubt"] < 10 * doubt
    return bool(alike and separation(gains, at, point) < REACH**2)


@subroutine
def settle(beam: Beam, width: int) -> None:
    """Keeps the present row's best guesses, in order, and makes their weights add up to one."""
    clock = beam.clock[0]
    row = beam.clock[0]["now"] % ROWS
    guesses = beam.guesses[row]
    points = beam.points[row]
    kept = 0
    log_total = -np.inf
    while kept < min(width, beam.sizes[row]):
        best = kept
        for number in range(kept + 1, beam.sizes[row]):
            if guesses[number]["log_weight"] > guesses[best]["log_weight"]:
                best = number
        if is_hopeless(beam, guesses[best]["log_weight"]):
            break
        _swap(guesses[kept], guesses[best])
        for axis in range(points.shape[1]):
            points[kept, axis], points[best, axis] = points[best, axis], points[kept, axis]
        log_total = log_add(log_total, guesses[kept]["log_weight"])
        kept += 1
    beam.sizes[row] = kept
    for number in range(kept):
        guesses[number]["log_weight"] -= log_total
    clock["log_best"] = -np.inf


@inline
def _swap(a: Any, b: Any) -> None:
    a["slot"], b["slot"] = b["slot"], a["slot"]
    a["id"], b["id"] = b["id"], a["id"]
    a["parent"], b["parent"] = b["parent"], a["parent"]
    a["log_weight"], b["log_weight"] = b["log_weight"], a["log_weight"]
    a["doubt"], b["doubt"] = b["doubt"], a["doubt"]


@inline
def ancestor(beam: Beam, step: int) -> int:
    """Returns the guess at an earlier step that the present best guess came from."""
    number = 0
    for later in range(beam.clock[0]["now"], step, -1):
        number = beam.guesses[later % ROWS, number]["parent"]
    return number


@inline
def record_guesses(beam: Beam, trace: Trace, step: int) -> None:
    """Copies the present row to a trace."""
    row = beam.clock[0]["now"] % ROWS
    for number in range(min(beam.sizes[row], trace.ids.shape[1])):
        trace.ids[step, number] = beam.guesses[row, number]["id"]
        trace.weights[step, number] = np.exp(beam.guesses[row, number]["log_weight"])
        for axis in range(trace.points.shape[2]):
            trace.points[step, number, axis] = beam.points[row, number, axis]

"""What the three parts of a curious agent must do.

A part is a small class of settings whose `build` returns a named tuple of arrays. The compiled
loop calls the functions below on that tuple, so a new part registers its own for its tuple class:

    @interest.register(MyProgressArrays)
    def _(progress, region): ...

`_NEEDED` lists those that each kind of part must register. Numba compiles them, and they cannot
allocate. examples/own_part.py is a whole part.

A context is the last few steps, newest first, each as its sensors scaled to [0, 1] followed by its
action. A region is a number below `Shape.regions`.
"""

import math
from functools import singledispatch
from typing import Any, NamedTuple, Protocol

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import generic

LIMIT_MESSAGE = "the agent's regions reached max_regions={} and wanted more"
PART_ADVICE = "make a new agent, and give it a {kind}({name}=...)"


class Shape(NamedTuple):
    """The sizes that a part is built for, and a key for its random numbers."""

    context: int
    sensors: int
    regions: int
    key: int


class Assessment(NamedTuple):
    """What experts make of the outcome of their last guess.

    Attributes:
        fall: How much less log-loss it had than the guess of their earlier self; NaN with none.
        change: The fall that they expected, from how far apart the two guesses were.
        difficulty: What the regions are told as its error.
    """

    fall: float
    change: float
    difficulty: float


class Part(Protocol):
    """Settings that build the arrays of a part."""

    def build(self, shape: Shape) -> Any:
        """Returns a named tuple of arrays."""


class Regions(Part, Protocol):
    """Settings of a part that divides the space of contexts."""

    @property
    def max_regions(self) -> int:
        """The most regions that there can be at once."""


class Experts(Part, Protocol):
    """Settings of a part that forecasts."""

    def memory_size(self, sensors: int) -> int:
        """How many numbers the experts keep for each stream. They are 0 when an episode starts."""


@generic
def find_region(regions: Any, context: Array) -> int:
    """Returns the region of a context, or -1 if there is none yet."""
    raise NotImplementedError


@generic
def stand_in(regions: Any, context: Array, owners: Array) -> int:
    """Returns a region to forecast a context whose own has no expert yet. This one is optional.

    A region has an expert if `owners` holds its id.
    """
    return find_region(regions, context)


@generic
def learn_region(regions: Any, context: Array) -> int:
    """Adapts the regions to a context, and returns the one that it fell in."""
    raise NotImplementedError


@generic
def note_error(regions: Any, region: int, context: Array, error: float) -> None:
    """Tells the regions how far off the forecast for a context was."""
    raise NotImplementedError


@generic
def other_half(regions: Any, region: int) -> int:
    """Returns the region that `note_error` has just cut off this one, or -1. It is optional."""
    return -1


@generic
def region_id(regions: Any, region: int) -> int:
    """Returns an id that changes when the number `region` is given to a new region."""
    raise NotImplementedError


@generic
def needs_room(regions: Any) -> bool:
    """Says whether Python must call `make_room` before the regions learn again."""
    raise NotImplementedError


@singledispatch
def make_room(regions: Any) -> Any:
    """Returns the regions with arrays large enough for another step. This runs in Python."""
    raise NotImplementedError


@singledispatch
def region_centers(regions: Any) -> Array:
    """Returns a typical context of each region. This runs in Python."""
    raise NotImplementedError


@generic
def renew(part: Any, region: int, region_id: int) -> None:
    """Makes the experts, or the progress, start a region afresh."""
    raise NotImplementedError


@generic
def guess(
    experts: Any, region: int, context: Array, memory: Array, sensors: Array, learning: bool
) -> None:
    """Writes the forecast to `sensors`, and moves the stream's `memory` on by this step."""
    raise NotImplementedError


@generic
def note_ranges(experts: Any, ranges: Array, step_size: int) -> None:
    """Tells the experts the readings that scale to 0 and to 1. This one is optional.

    `step_size` is the number of values that each step of a context takes.
    """


@generic
def assess(experts: Any, memory: Array, actual: Array, error: float) -> Assessment:
    """Judges the `guess` just made, which had that Euclidean error. This one is optional."""
    return Assessment(math.nan, math.nan, error)


@generic
def train(
    experts: Any, region: int, context: Array, memory: Array, forecast: Array, actual: Array
) -> None:
    """Learns from the outcome of the `guess` just made."""
    raise NotImplementedError


@generic
def record_error(progress: Any, region: int, error: float, actual: Array) -> float:
    """Takes note of an outcome and its forecast's Euclidean error, and returns the progress."""
    raise NotImplementedError


@generic
def record_fall(progress: Any, region: int, error: float, actual: Array, step: Assessment) -> float:
    """Stands in for `record_error` where the experts have assessed a fall. This one is optional."""
    return record_error(progress, region, error, actual)


@generic
def inherit(progress: Any, region: int, other: int) -> bool:
    """Starts both halves of a cut region from its record, and says whether. It is optional."""
    return False


@generic
def interest(progress: Any, region: int) -> float:
    """Returns how much the agent wants to visit a region."""
    raise NotImplementedError


_NEEDED: dict[str, list[Any]] = {
    "regions": [find_region, learn_region, note_error, region_id, needs_room],
    "experts": [renew, guess, train],
    "progress": [renew, record_error, interest],
}


def check_part(role: str, part: Any) -> Any:
    """Returns `part` if it has the settings of that role: "regions", "experts" or "progress"."""
    names = {"regions": ["max_regions"], "experts": ["memory_size"]}.get(role, [])
    if isinstance(part, type) or not all(hasattr(part, name) for name in ["build", *names]):
        example = {"regions": "GasRegions", "experts": "LocalExperts"}.get(role, "WindowedProgress")
        raise TypeError(f"{role} must be a part such as {example}(), got {part!r:.80}")
    return part


def build_part(role: str, part: Part, shape: Shape) -> Any:
    """Returns a part's arrays, if every function that its role needs is registered for them."""
    arrays = part.build(shape)
    for function in _NEEDED[role]:
        if function.dispatch(type(arrays)) is function.dispatch(object):
            raise TypeError(
                f"{type(part).__name__} cannot serve as {role}: "
                f"{function.__name__} is not registered for {type(arrays).__name__}"
            )
    return arrays

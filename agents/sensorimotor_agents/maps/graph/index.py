"""Exact nearest-node search that stays quick as a map grows.

Nodes sit in blocks of 64, stored axis by axis in float32 so that a block is scanned with vector
instructions. Each block has a bounding box, and a search skips the blocks whose box is further
off than the best node so far. Ties go to the lowest slot, so no result depends on which block a
node is in, and the index can be rebuilt at any time.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, subroutine

LANES = 64
VACANT = 2**31 - 1
_NO_KEY = 2**63 - 1
TALLY = np.dtype([("blocks", "i8"), ("crowded", "i8")])


class Index(NamedTuple):
    """The blocks, and scratch space for a search.

    Attributes:
        tally: One record: the number of blocks in use, and the one that is full, or VACANT.
        points: Scaled coordinates, shape (blocks, axes, LANES). A vacant lane is infinitely far.
        slots: The node in each lane, shape (blocks, LANES). Occupied lanes come first.
        sizes: The number of nodes in each block.
        seats: For each node, `block * LANES + lane`.
        boxes: The lowest and highest coordinates in each block, shape (2, axes, blocks).
        frame: The origin and the gain of each axis, shape (2, axes).
        probe: The scaled point being looked for.
        gaps: The squared distance from the probe to each box.
        distances: The squared distance from the probe to each lane of one block.
    """

    tally: Array
    points: Array
    slots: Array
    sizes: Array
    seats: Array
    boxes: Array
    frame: Array
    probe: Array
    gaps: Array
    distances: Array


def new_index(capacity: int, frame: Array) -> Index:
    """Allocates an index for `capacity` nodes. It must be cleared before use."""
    axes = frame.shape[1]
    blocks = capacity // 24 + 2
    return Index(
        tally=np.zeros(1, TALLY),
        points=np.zeros((blocks, axes, LANES), np.float32),
        slots=np.zeros((blocks, LANES), np.int32),
        sizes=np.zeros(blocks, np.int32),
        seats=np.zeros(capacity, np.int32),
        boxes=np.zeros((2, axes, blocks), np.float32),
        frame=frame,
        probe=np.zeros(axes, np.float32),
        gaps=np.zeros(blocks, np.float32),
        distances=np.zeros(LANES, np.float32),
    )


@subroutine
def clear(index: Index) -> None:
    """Empties the index."""
    index.tally[0]["crowded"] = VACANT
    index.tally[0]["blocks"] = 0
    _open_block(index)


@inline
def is_crowded(index: Index) -> bool:
    """Says whether a block is full, so that `make_way` must be called before the next `insert`."""
    return bool(index.tally[0]["crowded"] != VACANT)


@inline
def make_way(index: Index) -> bool:
    """Splits the full block, if there is one. Returns False if no block is left for that."""
    tally = index.tally[0]
    if is_crowded(index) and tally["blocks"] < len(index.slots):
        if index.sizes[tally["crowded"]] == LANES:
            _split(index, tally["crowded"])
        tally["crowded"] = VACANT
    return not is_crowded(index)


@inline
def _aim(index: Index, vector: Array) -> None:
    """Sets the probe to `vector`, and measures how far each box is from it."""
    blocks, gaps = index.tally[0]["blocks"], index.gaps
    for block in range(blocks):
        gaps[block] = 0
    for axis in range(len(vector)):
        x = index.probe[axis] = _scaled(index, axis, vector[axis])
        for block in range(blocks):
            below = index.boxes[0, axis, block] - x
            above = x - index.boxes[1, axis, block]
            gap = max(below, above, np.float32(0))
            gaps[block] += gap * gap


@inline
def _scan(index: Index, block: int) -> None:
    """Fills `distances` for one block."""
    distances = index.distances
    for lane in range(LANES):
        distances[lane] = 0
    for axis in range(len(index.probe)):
        x = index.probe[axis]
        for lane in range(LANES):
            difference = index.points[block, axis, lane] - x
            distances[lane] += difference * difference


@inline
def nearest(index: Index, vector: Array, want_second: bool) -> tuple[int, int]:
    """Returns the slots of the nearest node and, if wanted, the next. A missing one is VACANT."""
    _aim(index, vector)
    gaps = index.gaps.view(np.int32)
    closest = _closest_block(index)
    blocks = index.tally[0]["blocks"]
    best = second = _NO_KEY
    block, upcoming = closest, 0
    while block < blocks:
        _scan(index, block)
        key = _smallest_key(index, block, -1)
        if want_second and key < second:
            second = min(max(best, key), _smallest_key(index, block, key))
        best = min(best, key)
        reach = (second if want_second else best) >> 32
        while upcoming < blocks and (gaps[upcoming] > reach or upcoming == closest):
            upcoming += 1
        block = upcoming
        upcoming = upcoming + 1
    return best & VACANT, second & VACANT


@subroutine
def insert(index: Index, slot: int, vector: Array) -> None:
    """Seats a node in the closest block."""
    _aim(index, vector)
    block = _closest_block(index)
    _seat(index, slot, block)
    move(index, slot, vector)
    if index.sizes[block] == LANES:
        index.tally[0]["crowded"] = block


@inline
def move(index: Index, slot: int, vector: Array) -> None:
    """Records a node's new coordinates."""
    block = index.seats[slot] // LANES
    lane = index.seats[slot] % LANES
    for axis in range(len(vector)):
        _place(index, block, axis, lane, _scaled(index, axis, vector[axis]))


@subroutine
def remove(index: Index, slot: int) -> None:
    """Takes a node out, and gives its lane to the last node of its block."""
    block = index.seats[slot] // LANES
    lane = index.seats[slot] % LANES
    index.sizes[block] -= 1
    last = index.sizes[block]
    for axis in range(len(index.probe)):
        index.points[block, axis, lane] = index.points[block, axis, last]
    index.slots[block, lane] = index.slots[block, last]
    index.seats[index.slots[block, lane]] = block * LANES + lane
    index.slots[block, last] = VACANT
    index.points[block, 0, last] = np.inf


@inline
def _scaled(index: Index, axis: int, value: float) -> np.float32:
    # Clipped so that no distance is infinite or NaN, which would lose to a vacant lane.
    # In this order, `max` turns NaN into the bound.
    scaled = (value - index.frame[0, axis]) * index.frame[1, axis]
    return np.float32(min(1e15, max(-1e15, scaled)))


@inline
def _place(index: Index, block: int, axis: int, lane: int, x: np.float32) -> None:
    index.points[block, axis, lane] = x
    index.boxes[0, axis, block] = min(index.boxes[0, axis, block], x)
    index.boxes[1, axis, block] = max(index.boxes[1, axis, block], x)


@inline
def _seat(index: Index, slot: int, block: int) -> None:
    lane = index.sizes[block]
    index.slots[block, lane] = slot
    index.seats[slot] = block * LANES + lane
    index.sizes[block] += 1


@inline
def _smallest_key(index: Index, block: int, above: int) -> int:
    """Returns the least `distance << 32 | slot` over `above`.

    Non-negative floats sort as their bits do, and an integer minimum vectorises without fastmath.
    """
    distances = index.distances.view(np.int32)
    smallest = _NO_KEY
    for lane in range(LANES):
        key = np.int64(distances[lane]) << 32 | np.int64(index.slots[block, lane])
        smallest = min(smallest, int(key) if key > above else _NO_KEY)
    return smallest


@inline
def _closest_block(index: Index) -> int:
    gaps = index.gaps.view(np.int32)
    smallest = _NO_KEY
    for block in range(index.tally[0]["blocks"]):
        smallest = min(smallest, int(np.int64(gaps[block]) << 32 | block))
    return smallest & VACANT


@subroutine
def _open_block(index: Index) -> int:
    block: int = index.tally[0]["blocks"]
    index.tally[0]["blocks"] += 1
    index.sizes[block] = 0
    for lane in range(LANES):
        index.slots[block, lane] = VACANT
        index.points[block, 0, lane] = np.inf
    _fit_box(index, block)
    return block


@subroutine
def _fit_box(index: Index, block: int) -> None:
    for axis in range(len(index.probe)):
        index.boxes[0, axis, block] = np.inf
        index.boxes[1, axis, block] = -np.inf
        for lane in range(index.sizes[block]):
            _place(index, block, axis, lane, index.points[block, axis, lane])


@subroutine
def _split(index: Index, block: int) -> None:
    """Moves the upper half of a block, along its widest axis, to a new block."""
    _fit_box(index, block)
    widest, width = 0, -1.0
    for axis in range(len(index.probe)):
        if index.boxes[1, axis, block] - index.boxes[0, axis, block] > width:
            widest = axis
            width = index.boxes[1, axis, block] - index.boxes[0, axis, block]
    other = _open_block(index)
    for _ in range(LANES // 2):
        top = 0
        for lane in range(index.sizes[block]):
            if index.points[block, widest, lane] > index.points[block, widest, top]:
                top = lane
        for axis in range(len(index.probe)):
            _place(index, other, axis, index.sizes[other], index.points[block, axis, top])
        slot = index.slots[block, top]
        remove(index, slot)
        _seat(index, slot, other)
    _fit_box(index, block)

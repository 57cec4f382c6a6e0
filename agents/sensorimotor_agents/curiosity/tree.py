"""Regions that are cut where the forecast's error changes.

A gas divides contexts by nearness, so it needs very many regions before noise, the trivial and the
learnable fall into different ones. A regression tree on the error cuts along just those borders.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.limits import UNREPORTED, refuse, take_refusal, warn_of_limit
from sensorimotor_agents.curiosity.parts import (
    LIMIT_MESSAGE,
    PART_ADVICE,
    Shape,
    find_region,
    learn_region,
    make_room,
    needs_room,
    note_error,
    other_half,
    region_centers,
    region_id,
)
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number
from sensorimotor_gym.compiling import inline, subroutine
from sensorimotor_gym.settings import guard_settings

BINS = 12
_LOOK_EVERY = 20
_FADE_AT = 1000
_FEWEST_A_SIDE = 15
_SMALLEST_GAP = 0.03
BRANCH = np.dtype([("axis", "i8"), ("cut", "f8"), ("lower", "i8"), ("region", "i8")])
LEAF = np.dtype([("branch", "i8"), ("visits", "i8"), ("squares", "f8")])
TALLY = np.dtype([("regions", "i8"), ("refusal", "i8"), ("explained", "f8")])


class Tree(NamedTuple):
    """A binary tree of cuts, whose leaves are the regions.

    Attributes:
        tally: One record.
        branches: A cut, with its sides at `lower` and the next; or, with `lower` 0, a region.
        leaves: For each region, its branch, whose number is its id, and its sum of squared errors.
        boxes: The lowest and highest value of each axis in each region, shape (regions, 2, axes).
        bins: For each region, axis and bin, the count and the sum of the errors.
    """

    tally: Array
    branches: Array
    leaves: Array
    boxes: Array
    bins: Array


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class ErrorRegions:
    """Cuts a region in two wherever that accounts for much of the variance of its errors.

    Args:
        explained: The share of that variance which one axis must account for.
        max_regions: The most regions to grow. Wanting more gives a `NodeLimitWarning`.
    """

    explained: float = 0.15
    max_regions: int = 1024

    def __post_init__(self) -> None:
        check_number("explained", self.explained, 0, 1)
        check_integer("max_regions", self.max_regions, 2, 65_536)

    def build(self, shape: Shape) -> Tree:
        """Returns one region that holds everything."""
        boxes = np.zeros((shape.regions, 2, shape.context), np.float32)
        boxes[0, 1] = 1
        return Tree(
            np.array([(1, 0, self.explained)], TALLY),
            np.zeros(2 * shape.regions, BRANCH),
            np.zeros(shape.regions, LEAF),
            boxes,
            np.zeros((shape.regions, shape.context, BINS, 2), np.float32),
        )


@find_region.register(Tree)
@learn_region.register(Tree)
def _find(tree: Tree, context: Array) -> int:
    branch = tree.branches[0]
    while branch["lower"]:
        branch = tree.branches[branch["lower"] + (context[branch["axis"]] >= branch["cut"])]
    return int(branch["region"])


@note_error.register(Tree)
def _note(tree: Tree, region: int, context: Array, error: float) -> None:
    leaf = tree.leaves[region]
    bins = tree.bins[region]
    box = tree.boxes[region]
    for axis in range(len(context)):
        share = (context[axis] - box[0, axis]) / max(box[1, axis] - box[0, axis], 1e-9)
        place = int(min(share * BINS, BINS - 1)) if share > 0 else 0
        bins[axis, place, 0] += 1
        bins[axis, place, 1] += error
    leaf["squares"] += error * error
    leaf["visits"] += 1
    if leaf["visits"] % _LOOK_EVERY == 0:
        _try_to_cut(tree, region)
    if leaf["visits"] % _FADE_AT == 0:
        leaf["squares"] /= 2
        for i in range(bins.size):
            bins.flat[i] /= 2


@inline
def explained_squares(count: float, total: float, lower_count: float, lower_total: float) -> float:
    """How much a cut lowers the sum of squared deviations, or 0 if it is too slight to trust."""
    upper_count = count - lower_count
    if min(lower_count, upper_count) < _FEWEST_A_SIDE:
        return 0.0
    gap = lower_total / lower_count - (total - lower_total) / upper_count
    return gap**2 * lower_count * upper_count / count * (abs(gap) > _SMALLEST_GAP)


@subroutine
def _try_to_cut(tree: Tree, region: int) -> None:
    tally = tree.tally[0]
    bins = tree.bins[region]
    count = 0.0
    total = 0.0
    for place in range(BINS):
        count = count + bins[0, place, 0]
        total = total + bins[0, place, 1]
    deviations = tree.leaves[region]["squares"] - total**2 / count
    needed = deviations * (tally["explained"] + 30 / count)
    best = 0.0
    best_axis = -1
    best_place = 0
    for axis in range(len(bins)):
        # All the axis's bins are judged together, since a band in the middle takes two cuts.
        between = -(total**2) / count
        for place in range(BINS):
            between += bins[axis, place, 1] ** 2 / max(bins[axis, place, 0], 1e-9)
        if between <= needed:
            continue
        lower_count = lower_total = 0.0
        for place in range(BINS - 1):
            lower_count += bins[axis, place, 0]
            lower_total += bins[axis, place, 1]
            gain = explained_squares(count, total, lower_count, lower_total)
            # Each cut needs more steps than the last, or a gentle slope would be cut for ever.
            is_ripe = min(lower_count, count - lower_count) >= tally["regions"]
            if gain > best and is_ripe:
                best = gain
                best_axis = axis
                best_place = place + 1
    if best_axis >= 0 and tally["regions"] == len(tree.leaves):
        refuse(tally)
    elif best_axis >= 0:
        _cut(tree, region, best_axis, best_place / BINS)


@inline
def _cut(tree: Tree, region: int, axis: int, share: float) -> None:
    boxes = tree.boxes
    other = tree.tally[0]["regions"]
    branch = tree.branches[tree.leaves[region]["branch"]]
    tree.tally[0]["regions"] += 1
    cut = boxes[region, 0, axis] + share * (boxes[region, 1, axis] - boxes[region, 0, axis])
    branch["axis"] = axis
    branch["cut"] = cut
    branch["lower"] = 2 * other - 1
    for i in range(boxes.shape[2]):
        boxes[other, 0, i] = boxes[region, 0, i]
        boxes[other, 1, i] = boxes[region, 1, i]
    boxes[region, 1, axis] = boxes[other, 0, axis] = cut
    tree.bins[region] = 0
    for side, each in enumerate((int(region), int(other))):
        leaf = tree.leaves[each]
        leaf["branch"] = branch["lower"] + side
        leaf["visits"] = 0
        leaf["squares"] = 0
        tree.branches[leaf["branch"]]["region"] = each


@other_half.register(Tree)
def _other_half(tree: Tree, region: int) -> int:
    return -1 if tree.leaves[region]["visits"] else int(tree.tally[0]["regions"]) - 1


@region_id.register(Tree)
def _id(tree: Tree, region: int) -> int:
    return int(tree.leaves[region]["branch"])


@region_centers.register(Tree)
def _centers(tree: Tree) -> Array:
    centers: Array = tree.boxes[: tree.tally["regions"][0]].mean(axis=1, dtype=float)
    return centers


@needs_room.register(Tree)
def _needs_room(tree: Tree) -> bool:
    return bool(tree.tally[0]["refusal"] == UNREPORTED)


@make_room.register(Tree)
def _make_room(tree: Tree) -> Tree:
    if take_refusal(tree.tally):
        warn_of_limit(LIMIT_MESSAGE.format(len(tree.leaves)))
    return tree

"""Finds the hidden states behind a stream of symbols, where the world is deterministic.

Every step starts as a state of its own. Calling two steps one state makes the steps that follow
them under the same action one state too, and so on. The guess is undone if that ever joins steps
that look different. It is kept if it survives enough comparisons that might have shown it false:
evidence-driven state merging (Lang, Pearlmutter and Price), on one long trace.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel, subroutine

MAX_SPLIT_ACTIONS = 32
UNKNOWN = -1

_EVIDENCE = (400.0, 200.0, 100.0, 50.0, 25.0, 16.0, 10.0, 6.0)
"""The nats that a merge needs, round by round, so that the safest are made first."""
_LONGEST_HISTORY, _HISTORIES_A_LENGTH, _MOST_COMPARED = 12, 150, 800
_FEWEST_VISITS = 4
_GROUP_EVIDENCE = (25.0, 150.0)
"""The least that merges steps with one history. Where rooms repeat, the lower is often fooled."""

_CONVINCING = 25.0
"""With less evidence than this, a merge must also stand out from the next best."""


class Classes(NamedTuple):
    """Disjoint sets of steps, with a log from which the latest unions can be undone.

    Attributes:
        parents: Each step's parent in its set; a root is its own.
        sizes: The number of steps under each root.
        successors: For each root and action, a step that follows, or UNKNOWN.
        symbols: What each step looks like.
        surprisals: How unlikely that is, given only the step and the action before.
        log: For each union, the root that was absorbed and a bit for each successor that it lent.
        pairs: A queue of steps to be joined.
    """

    parents: Array
    sizes: Array
    successors: Array
    symbols: Array
    surprisals: Array
    log: Array
    pairs: Array


def infer_states(symbols: Array, arrivals: Array) -> Array:
    """Returns a state number for each step, or UNKNOWN where the evidence does not tell.

    Args:
        symbols: What was seen at each step, as integers from 0.
        arrivals: The action that led to each step, below MAX_SPLIT_ACTIONS, or START.
    """
    steps = len(symbols)
    linked = np.flatnonzero(arrivals[1:] != START)
    successors = np.full((steps, max(arrivals.max() + 1, 1)), UNKNOWN, np.int32)
    successors[linked, arrivals[linked + 1]] = linked + 1
    situations = np.where(
        arrivals == START, 0, np.roll(symbols, 1) * MAX_SPLIT_ACTIONS + arrivals + 1
    )
    moves = _number(situations * (symbols.max() + 1) + symbols)
    situations = _number(situations)
    surprisals = np.log(np.bincount(situations)[situations] / np.bincount(moves)[moves])
    groups = _common_histories(moves, arrivals == START)
    # One wrong merge spoils others, so there are several attempts, and the simplest result is kept.
    attempts = [
        _attempt(successors, symbols, surprisals, order, least)
        for least in _GROUP_EVIDENCE
        for order in (groups[::-1], groups)
    ]
    return min(attempts, key=lambda states: states.max() + np.sum(states == UNKNOWN) / 10)


def _attempt(
    successors: Array, symbols: Array, surprisals: Array, groups: list[Array], least: float
) -> Array:
    steps = len(symbols)
    own = np.arange(steps), np.ones(steps, np.int64), successors.copy(), symbols.astype(np.int64)
    classes = Classes(*own, surprisals, *np.zeros((2, steps + 1, 2), np.int64))
    members = np.concatenate([*groups, np.zeros(0, np.int64)])
    bounds = np.cumsum([0, *map(len, groups)])
    for evidence in _EVIDENCE:
        _merge_groups(classes, members, bounds, max(evidence, least))
        while _merge_lookalikes(classes, _largest(classes), evidence):
            pass
    roots = classes.parents
    while (roots != roots[roots]).any():
        roots = roots[roots]
    known = classes.sizes[roots] >= _FEWEST_VISITS
    states = np.full(steps, UNKNOWN)
    states[known] = _number(roots[known])
    return states


def _number(keys: Array) -> Array:
    return np.unique(keys, return_inverse=True)[1]


def _largest(classes: Classes) -> Array:
    is_root = classes.parents == np.arange(len(classes.parents))
    roots = np.flatnonzero(is_root & (classes.sizes >= 2))
    return roots[np.argsort(-classes.sizes[roots], kind="stable")[:_MOST_COMPARED]]


def _common_histories(moves: Array, starts: Array) -> list[Array]:
    """Groups the steps that were reached alike, since some histories can end in one state only."""
    groups, histories = [], moves
    for _ in range(_LONGEST_HISTORY):
        counts = np.bincount(histories)
        order = np.argsort(histories, kind="stable")
        ends = np.cumsum(counts)
        common = np.argsort(-counts, kind="stable")[:_HISTORIES_A_LENGTH]
        groups += [order[ends[h] - counts[h] : ends[h]] for h in common if counts[h] >= 8]
        earlier = np.where(starts, 0, np.roll(histories, 1) + 1)
        histories = _number(earlier * (moves.max() + 1) + moves)
    return groups


@kernel
def _merge_groups(classes: Classes, members: Array, bounds: Array, needed: float) -> None:
    for group in range(len(bounds) - 1):
        total, unions = 0.0, 0
        for member in range(bounds[group] + 1, bounds[group + 1]):
            evidence, unions = _merge(classes, members[bounds[group]], members[member], unions)
            total += evidence
            if total < 0:
                break
        if total < needed:
            _undo(classes, unions)


@kernel
def _merge_lookalikes(classes: Classes, roots: Array, needed: float) -> bool:
    """Merges each of the largest sets into the larger one that it matches best."""
    merged = False
    for rank, root in enumerate(roots):
        best, second, partner = -np.inf, -np.inf, UNKNOWN
        for other in roots[: rank if classes.parents[root] == root else 0]:
            if classes.symbols[other] == classes.symbols[root] and classes.parents[other] == other:
                evidence, unions = _merge(classes, other, root, 0)
                _undo(classes, unions)
                second = max(second, min(best, evidence))
                if evidence > best:
                    best, partner = evidence, other
        # A set whose futures are already another's offers no more comparisons. If it is not tiny
        # and nothing else fits it, that is evidence enough.
        alone = second < 0 <= best and classes.sizes[root] >= _FEWEST_VISITS and needed < 10
        if alone or best >= needed + (max(second, 0) if best < _CONVINCING else 0):
            _merge(classes, partner, root, 0)
            merged = True
    return merged


@subroutine
def _merge(classes: Classes, one: int, other: int, unions: int) -> tuple[float, int]:
    """Joins two steps and all that follows. Returns the evidence, or -inf, and the log's length."""
    pairs = classes.pairs
    successors = classes.successors
    head = 0
    tail = 1
    evidence = 0.0
    pairs[0, 0], pairs[0, 1] = one, other
    while head < tail:
        first, second = pairs[head, 0], pairs[head, 1]
        kept = _root(classes, first)
        absorbed = _root(classes, second)
        head = head + 1
        if kept == absorbed:
            continue
        if classes.symbols[kept] != classes.symbols[absorbed]:
            return -np.inf, unions
        evidence += min(classes.surprisals[first], classes.surprisals[second]) * (head > 1)
        if classes.sizes[kept] < classes.sizes[absorbed]:
            kept, absorbed = absorbed, kept
        lent = 0
        for action in range(successors.shape[1]):
            if successors[absorbed, action] != UNKNOWN:
                if successors[kept, action] == UNKNOWN:
                    successors[kept, action] = successors[absorbed, action]
                    lent = lent | 1 << action
                else:
                    pairs[tail, 0] = successors[kept, action]
                    pairs[tail, 1] = successors[absorbed, action]
                    tail = tail + 1
        classes.parents[absorbed] = kept
        classes.sizes[kept] += classes.sizes[absorbed]
        classes.log[unions, 0] = absorbed
        classes.log[unions, 1] = lent
        unions = unions + 1
    return evidence, unions


@subroutine
def _undo(classes: Classes, unions: int) -> None:
    for entry in range(unions - 1, -1, -1):
        absorbed, lent = classes.log[entry, 0], classes.log[entry, 1]
        kept = classes.parents[absorbed]
        classes.parents[absorbed] = absorbed
        classes.sizes[kept] -= classes.sizes[absorbed]
        for action in range(classes.successors.shape[1]):
            if lent >> action & 1:
                classes.successors[kept, action] = UNKNOWN


@inline
def _root(classes: Classes, step: int) -> int:
    while classes.parents[step] != step:
        step = classes.parents[step]
    return step

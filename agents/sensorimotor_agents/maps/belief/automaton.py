"""Proposes the states of a deterministic world, where EM is slow to part many look-alikes.

Every step starts as a state of its own. Calling two steps one state makes the steps that follow
them under the same action one state too, and so on. The guess is undone if that ever joins steps
that look different. It is kept if it survives enough comparisons that might have shown it false:
evidence-driven state merging (Lang, Pearlmutter and Price), on one long trace.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief.estimation import Fit
from sensorimotor_agents.maps.regression import distinct
from sensorimotor_agents.maps.sensors import Data
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel, subroutine

UNKNOWN = -1

_EVIDENCE = (400.0, 200.0, 100.0, 50.0, 25.0, 16.0, 10.0, 6.0)
"""The nats that a merge needs, round by round, so that the safest are made first."""
_GROUP_EVIDENCE = (25.0, 150.0)
"""The least that merges steps with one history. Where rooms repeat, the lower is often fooled."""
_CONVINCING = 25.0
"""With less evidence than this, a merge must also stand out from the next best."""
_LONGEST_HISTORY, _HISTORIES_A_LENGTH, _MOST_COMPARED = 12, 150, 800
_FEWEST_VISITS, _MOST_ACTIONS = 4, 32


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


def merge_by_evidence(data: Data, fit: Fit) -> Iterator[Fit]:
    """Yields fits with the same looks. A wrong merge spoils others, so it tries several orders."""
    actions, looks = data.actions, fit.looks.nearest[:, 0]
    if data.n_actions > _MOST_ACTIONS:
        return
    linked = np.flatnonzero(actions[1:] != START)
    successors = np.full((len(looks), data.n_actions), UNKNOWN, np.int32)
    successors[linked, actions[linked + 1]] = linked + 1
    situations = distinct((np.roll(looks, 1) * data.n_actions + actions + 1) * (actions != START))[
        1
    ]
    moves = distinct(situations * len(fit.looks.means) + looks)[1]
    surprisals = np.log(np.bincount(situations)[situations] / np.bincount(moves)[moves])
    groups = _common_histories(moves, actions == START)
    for least in _GROUP_EVIDENCE:
        for order in (groups[::-1], groups):
            roots, known = _attempt(successors, looks, surprisals, order, least)
            if known.mean() < 0.5:
                return
            # What is not told apart yet gets one state for each look.
            _, path = distinct(np.where(known, roots, len(roots) + looks))
            look_of = np.zeros(path.max() + 1, np.int64)
            look_of[path] = looks
            yield Fit(path, look_of, fit.looks, fit.motion)


def _attempt(
    successors: Array, symbols: Array, surprisals: Array, groups: list[Array], least: float
) -> tuple[Array, Array]:
    """Returns the root of each step's set, and whether that set is large enough to be a state."""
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
    return roots, classes.sizes[roots] >= _FEWEST_VISITS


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
        histories = distinct(earlier * (moves.max() + 1) + moves)[1]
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

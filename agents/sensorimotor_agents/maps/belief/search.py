"""The search for a better model: proposals, each refined by EM and then judged by the score."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sensorimotor_agents.core.limits import refuse
from sensorimotor_agents.maps.belief import priors, proposals, splitting
from sensorimotor_agents.maps.belief.automaton import merge_by_evidence
from sensorimotor_agents.maps.belief.emission import changed, is_distinct, squared_radius
from sensorimotor_agents.maps.belief.estimation import Fit, em_step
from sensorimotor_agents.maps.sensors import Data
from sensorimotor_gym.arrays import Array

type Proposer = Callable[[Data], Fit | None]


def score_of(fit: Fit | None) -> float:
    """Returns a fit's score, or minus infinity for none."""
    return -math.inf if fit is None else fit.score


def refine(
    data: Data,
    fit: Fit,
    other: Fit | None = None,
    passes: int = priors.PASSES,
    cost: float = math.inf,
) -> Fit:
    """Runs EM, with merges, while the fit gains much or may yet overtake the other."""
    if (len(fit.look_of) + 1) * data.n_actions > priors.MOST_PAIRS:
        return fit._replace(score=-math.inf)
    rival, states = (other.score, len(other.look_of)) if other else (-math.inf, 0)
    best = fit = em_step(data, fit, cost)
    is_promising = False
    for step in range(1, passes):
        if is_promising:  # EM is slow to let a false fork die, so it gets a push.
            fit = em_step(data, fit.merged(), cost, priors.SHARPENING)._replace(score=fit.score)
        before, fit = fit.score, em_step(data, fit.merged(), cost)
        best = max(best, fit, key=score_of)
        # New states that merges have spared, and that are close behind, need time to settle.
        is_promising = len(fit.look_of) > states and 0 < rival - fit.score < margin(data)
        is_slow = (fit.score - before) * priors.PATIENCE < abs(fit.score - rival) < math.inf
        if step > 1 and is_slow and not is_promising:
            break
    return best


def search_states(data: Data, fit: Fit, tally: Array) -> Fit:
    """Adds looks and clones to a fit in map units, for as long as that raises the score."""
    limit = int(tally["max_nodes"][0])

    def has_room(other: Fit) -> bool:
        return len(other.look_of) <= min(limit, len(data.kinds) // priors.STEPS_A_NODE[1])

    if more := proposals.add_states(data, fit, limit - len(fit.look_of)):
        fit = max(fit, refine(data, more, fit), key=score_of)
    merged = (em_step(data, each) for each in merge_by_evidence(data, fit) if has_room(each))
    if found := max(merged, key=score_of, default=None):
        found = refine(data, found, fit)
        if found.score > fit.score + margin(data):
            return found  # Splits gain little on it, and can wait for the next review.
        fit = max(fit, found, key=score_of)
    few = min(priors.FEW_STATES, len(data.kinds) // priors.MANY_VISITS)
    is_small = len(np.unique(fit.look_of)) < len(fit.look_of) <= few
    for clones in priors.CLONES * is_small:
        found = refine(data, splitting.clone_looks(data, fit, clones), fit)
        fit = found if has_room(found) and found.score > fit.score + priors.MARGIN else fit
    best = fit
    first, last = (partial(splitting.split_states, mixing=mixing) for mixing in priors.MIXING)
    ways = first, splitting.split_blocks, last, partial(splitting.split_blocks, reach=priors.HOPS)
    turn = refusals = 0
    for _ in range(priors.ROUNDS):
        # Misreads are made likely again, or clones would be kept to explain them.
        share = max(fit.looks.noise["misread_share"][0], priors.MISREAD_SHARE)
        looks = fit.looks._replace(noise=changed(fit.looks.noise, misread_share=share))
        split = ways[turn % len(ways)](data, fit._replace(looks=looks))
        found = split and refine(data, split, fit)
        gain = score_of(found) - best.score
        if found and not has_room(found):
            if gain > priors.MARGIN and len(found.look_of) > limit:
                refuse(tally[0])
            gain = -math.inf
        # A near miss may hold true splits that need more of EM, so the search goes on from it.
        fit = found if found and gain > -margin(data) else fit
        best = max(best, fit, key=score_of)
        turn += gain < priors.STEP_MARGIN * len(data.kinds)
        refusals = 0 if gain > priors.MARGIN else refusals + 1
        if refusals == len(ways):
            break
    return best


def search_looks(data: Data, fit: Fit, limit: int) -> Fit:
    """Returns a fit with other looks if those explain the latest steps better, clones aside."""
    least = priors.SAMPLE if is_distinct(fit.looks.noise, 1) else priors.LATEST // 2
    window = data.latest(max(least, priors.STEPS_A_LOOK * len(fit.looks.means)))
    tried = _candidates(window, fit, limit)
    proposer, best = max(tried, key=lambda pair: score_of(pair[1]))

    def beats_it(steps: Data, other: Fit | None) -> bool:
        # A young map has too few steps for each node, wherever it is.
        steps_a_node = priors.STEPS_A_NODE[1] * (2 * len(data.kinds) >= priors.YOUNG)
        return score_of(other) > score_of(_assess(steps, fit, steps_a_node)) + margin(steps)

    if not beats_it(window, best) or not (found := proposer(data)):
        return fit
    is_better = window is data or beats_it(data, _assess(data, found))
    return refine(data, found, passes=priors.PASSES // 2) if is_better else fit


def margin(data: Data) -> float:
    """Returns what new looks must gain."""
    return priors.MARGIN + priors.STEP_MARGIN * len(data.kinds)


def _candidates(data: Data, fit: Fit, limit: int) -> Iterator[tuple[Proposer, Fit | None]]:
    """Yields ways to find looks, each with its result on these steps."""

    def tried(way: Callable[..., Fit | None], **settings: Array) -> tuple[Proposer, Fit | None]:
        proposer = partial(way, limit=limit, **settings)
        return proposer, _assess(data, proposer(data))

    raw = proposals.reckon_from_steps(data, limit)
    yield partial(proposals.reckon_from_steps, limit=limit), _assess(data, raw)
    for start in (
        _assess(data, raw, 0),
        fit._replace(path=fit.path[-len(data.kinds) :], score=-math.inf),
    ):
        # Better places give a better motion model, and that gives better places.
        while start and len((scaled := proposals.in_map_units(data, start)).motion.shifts):
            way = partial(proposals.dead_reckon, motion=scaled.motion)
            yield (again := tried(way, gains=scaled.looks.gains, noise=scaled.looks.noise))
            start = again[1] if score_of(again[1]) > start.score + margin(data) else None
    # Under the gains learned so far, a smooth world's cells would grow ever flatter.
    gains = fit.looks.gains / math.sqrt(4 * squared_radius(fit.looks.noise))
    own = partial(proposals.cluster, gains=gains, limit=limit)
    yield own, _assess(data, own(data), len(data.kinds))
    # From a radius that holds all readings, down to one that no sensor could resolve.
    radius, top, declines = 2 * math.hypot(*data.spreads / data.gauges), -math.inf, 0
    while radius > math.hypot(*data.floors / data.gauges) and declines < priors.PATIENCE:
        rung = partial(proposals.cluster, gains=1 / data.gauges / radius, limit=limit)
        if not (clusters := rung(data)):
            return
        yield rung, (found := _assess(data, clusters))
        if found:
            top, declines = (found.score, 0) if found.score > top else (top, declines + 1)
        radius /= 2


def _assess(data: Data, fit: Fit | None, steps_a_node: int = priors.STEPS_A_NODE[0]) -> Fit | None:
    """Refines a fit without the looks that were seen once, which no score can tell from noise.

    Where places are not distinct a finer map always scores better, so each look needs its steps.
    """
    if fit is None or not (kept := proposals.repeated_looks(data, fit)):
        return None
    found = refine(data, kept, None, 4 if len(fit.motion.shifts) else 2, priors.MOST_LINK_COST)
    most = len(fit.path) / steps_a_node if steps_a_node else math.inf
    # Dead reckoning leaves many looks that EM will merge.
    spare = steps_a_node / priors.STEPS_A_NODE[1] if len(fit.motion.shifts) else 1
    square = proposals.spacing_of(fit._replace(looks=fit.looks._replace(gains=found.looks.gains)))
    has_steps = len(found.look_of) <= most + 1 and len(fit.looks.means) <= most * max(spare, 1) + 1
    floors = np.square(data.floors * found.looks.gains)
    floor = float(np.exp(np.log(floors[floors > 0]).mean()))
    return found if has_steps or is_distinct(found.looks.noise, square, floor) else None

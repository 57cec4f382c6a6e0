"""When BeliefMap reviews its steps, what it estimates anew, and what it finds unexplained."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.emission import estimate_noise, is_distinct, new_noise
from sensorimotor_agents.maps.belief.model import Model
from sensorimotor_agents.maps.belief.motion import OTHER, fit_motion
from sensorimotor_agents.maps.graph.links import link_shares, live_links, pair_keys
from sensorimotor_agents.maps.graph.nodes import Graph, live_slots


class Doubts(NamedTuple):
    """What the latest steps have put in doubt."""

    sensors: bool
    shifts: bool
    looks: bool
    clones: bool


@dataclass
class Schedule:
    """Where a map stands between its reviews."""

    steps: int = 0  # that it has been given
    check: int = priors.UNITS[0]  # the step at which it next looks whether it is lost
    review: int = priors.UNITS[0]
    failures: int = 0  # searches in a row that have found nothing
    rests: int = 0  # reviews that are to go without a search
    is_splitting: bool = False  # whether it has clones, and its searches for more are paying
    log_likelihood: float = -math.inf  # the mean before the last review, in the readings' units

    def plan(self, kept: int, room: int) -> None:
        """Sets the next review and the next check, given the steps kept and the room for more."""
        power = 10 ** int(math.log10(max(self.steps, priors.YOUNG)))
        later = [*priors.UNITS, *priors.SHIFTS, *(int(power * n) for n in priors.REVIEWS)]
        self.review = min(next(n for n in later if n > self.steps), self.steps + room)
        self.check = min(self.review, self.steps + max(kept, priors.YOUNG) // priors.CHECKS)


def is_lost(model: Model) -> bool:
    """Says whether most readings have been outliers, as under a wrong scale."""
    sums = model.statistics[0]
    return bool(sums["outliers"] > priors.MOSTLY * sums["steps"])


def diagnose(
    graph: Graph, model: Model, schedule: Schedule, log_unit: float, has_mixed_outcomes: bool
) -> tuple[Model, Doubts]:
    """Returns the model with its noise estimated anew, and what the latest steps put in doubt."""
    sums, noise = model.statistics[0], model.noise
    mean = sums["log_likelihood"] / max(sums["steps"], 1) + log_unit
    setback = (schedule.log_likelihood - mean) / math.sqrt(len(graph.gains))
    if is_lost(model) and sums["outlier_squares"] > 0:  # Then they are the noise.
        noise = new_noise(noise["n_sensors"][0], sums["outlier_squares"] / sums["outlier_weight"])
    elif schedule.steps > priors.SHIFTS[0]:
        least = min(priors.LEAST_DEVIATION**2, noise["inlier_variance"][0])
        noise = estimate_noise(noise, model.statistics, least)
    steps, nodes, (shifts, _, drift) = schedule.steps, graph.tally["nodes"][0], model.motion
    most = priors.MOSTLY * sums["steps"]
    is_young, is_stuck = steps < priors.YOUNG, sums["stays"] > most
    # Exact returns vouch for places that have been seen only once, and exact shifts for some.
    is_exact = len(shifts) and drift <= priors.RARE and sums["births"] < most
    is_exact = is_exact or sums["returns"] > priors.RETURNS * sums["steps"]
    density = max(nodes / max(steps, 1), sums["births"] / max(sums["steps"], 1))
    is_crowded = priors.CROWDED * density > 1 and steps > priors.YOUNG / 2 and not is_exact
    is_unfit = is_lost(model) or is_stuck or is_crowded or nodes < 2 or not is_distinct(noise, 1)
    has_changed = steps <= priors.SHIFTS[0] or (setback > priors.SETBACK and not is_young)
    is_jumpy = steps > priors.SHIFTS[0] and sums["jumps"] > priors.JUMPY * sums["steps"]
    grows = sums["births"] > priors.GROWTH * sums["steps"]
    doubts = Doubts(
        sensors=bool(grows or not graph.gains.all()),
        shifts=steps in priors.SHIFTS or (is_young and is_jumpy and not is_unfit),
        looks=bool(has_changed or (is_unfit and not schedule.rests)),
        clones=not schedule.rests and (has_mixed_outcomes or _has_forks(graph)),
    )
    shared = graph.nodes["value"][live_slots(graph)]
    has_clones = np.count_nonzero(shared) > len(np.unique(shared[shared > 0]))
    schedule.is_splitting = bool(doubts.clones and not schedule.failures and has_clones)
    schedule.log_likelihood, schedule.rests = mean, max(schedule.rests - 1, 0)
    return model._replace(noise=noise, statistics=np.zeros_like(model.statistics)), doubts


def _has_forks(graph: Graph) -> bool:
    """Says whether an action has had several outcomes at a node, or odd readings gather at one."""
    sources, links = live_links(graph)
    known = links["uses"] >= priors.FORK_COUNT
    pairs = np.unique(pair_keys(sources, links["action"])[known], return_inverse=True)[1]
    uses = links["uses"][known]
    surprisal = (uses * np.log(np.bincount(pairs, uses)[pairs] / uses)).sum()  # What may be gained.
    visits = np.bincount(links["target"], links["uses"], len(graph.nodes)) + 1
    odd = np.maximum(visits - 2 - graph.nodes["wins"], 0)
    expected = 2 * visits * odd.sum() / visits.sum() + 1
    deviations = max(priors.GATHERING, math.sqrt(3 * math.log(len(odd))))  # Among many, some stray.
    gathers = odd > expected + deviations * expected**0.5
    flaws = surprisal / (2 * priors.MARGIN), gathers.sum()
    return bool(max(flaws) >= 1 + graph.tally["nodes"][0] // priors.NODES_A_FLAW)


def updated(graph: Graph, model: Model, refits_motion: bool) -> Model:
    """Returns the model with what follows from the graph's nodes and links estimated anew."""
    slots, (sources, links) = live_slots(graph), live_links(graph)
    shares, uses, moves = link_shares(sources, links), links["uses"], sources != links["target"]
    extent = np.square(np.ptp(graph.vectors[slots], axis=0) * graph.gains).mean()
    misses, moving = (float((uses * x).sum() / max(uses.sum(), 1)) for x in (shares <= 0.5, moves))
    bounds = (
        priors.FARTHEST_BIRTH**2 * max(extent, 1),
        max(misses, priors.MISS),
        priors.LIKELY * moving,
    )
    starts = slots[np.argsort(-graph.nodes["starts"][slots], kind="stable")[: priors.START_NODES]]
    model = model._replace(bounds=np.array([bounds], model.bounds.dtype), start_slots=starts)
    if not refits_motion:
        return model
    ends = np.stack([sources, links["target"]])
    sure = (shares > priors.LIKELY) & (graph.nodes["wins"][ends] > 0.5).all(axis=0)
    sure = np.flatnonzero(sure)[:: len(sure) // priors.SAMPLE + 1]
    doubt = float(graph.nodes["variance"][ends[:, sure]].sum()) / max(2 * len(sure), 1)
    origins, targets = graph.vectors[ends[:, sure]]
    motion = fit_motion(origins, targets, links["action"][sure], graph.gains, doubt)
    motion.outcomes[OTHER] += misses * bool(len(motion.shifts))  # Slips are among the other links.
    return model._replace(motion=motion._replace(outcomes=motion.outcomes / motion.outcomes.sum()))

"""Stochastic EM over the kept steps, and the one score by which every change is judged."""

import math
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.emission import changed, estimate_noise
from sensorimotor_agents.maps.belief.motion import OWN, STAY, Motion, changes_of
from sensorimotor_agents.maps.belief.outcomes import outcome_chances
from sensorimotor_agents.maps.belief.sampling import Hmm, Looks, Sums, sample_path
from sensorimotor_agents.maps.belief.transitions import count_links, estimate_transitions, joined
from sensorimotor_agents.maps.graph.clustering import nearest_two
from sensorimotor_agents.maps.regression import distinct, squared_lengths
from sensorimotor_agents.maps.sensors import FRESH, Data
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.rng import new_keys


class Fit(NamedTuple):
    """A model, whose transitions are those of its path."""

    path: Array  # the state of each step
    look_of: Array  # the look of each state
    looks: Looks
    motion: Motion
    score: float = -math.inf  # of the model that drew the path
    heirs: Array | None = None  # for each state, the one that it is best merged into, or itself

    def compact(self) -> Fit:
        """Returns it without the states that its path does not visit."""
        visited, path = distinct(self.path)
        return self._replace(path=path, look_of=self.look_of[visited], heirs=None)

    def merged(self) -> Fit:
        """Returns it with each state merged into its heir."""
        return self if self.heirs is None else self._replace(path=self.heirs[self.path], heirs=None)


def em_step(data: Data, fit: Fit, most_cost: float = math.inf, power: float = 1) -> Fit:
    """Scores the model of a fit by equation 5, draws a new path, and estimates its looks."""
    path, look_of, looks, motion, *_ = fit = fit.compact()
    states, visits = len(look_of), np.bincount(path).astype(float)
    counts = count_links(path, data.actions, states, data.n_actions)
    *links, tries, n_links, _, _ = estimate_transitions(counts, states, data.n_actions, power=power)
    pairs, targets, chances = _with_motion(fit, links, data.n_actions)
    by_link, usual = outcome_chances(data, counts, states, pairs, targets)
    hmm = _as_hmm(data, fit, visits, tries, usual, [pairs, targets, chances[:, None] * by_link])
    log_likelihood, sums = sample_path(hmm, path, new_keys(data.generator, 1))
    link_cost, used = math.log(states + 1), looks.gains > 0
    fork_costs = np.minimum(link_cost * np.maximum(n_links - 1, 0), most_cost * (tries + 1e-9))
    # The discount stands for leaving a step out, which costs a well-tried action nothing.
    refunds = priors.DISCOUNT * (tries > priors.FORK_COUNT)
    link_costs = (priors.PAIR_COST - refunds) * (n_links > 0) + fork_costs
    # A look costs what it takes to place its mean as exactly as its readings do.
    ratios = np.square(data.spreads * looks.gains)[used] / looks.noise["inlier_variance"]
    readings = np.bincount(look_of, visits, len(looks.means)) + sums.misreads
    look_costs = used.sum() / 2 * np.log1p(np.expm1(np.log1p(ratios).mean()) * readings)
    jacobian = np.log(looks.gains[used]).sum() * np.count_nonzero(data.kinds == FRESH)
    score = float(log_likelihood + jacobian - link_costs.sum() - look_costs.sum())
    savings = link_cost * n_links.reshape(-1, data.n_actions).sum(axis=1), look_costs[look_of]
    heirs, looks = _heirs(hmm, visits, sums, *savings), _estimate_looks(data, looks, sums)
    return Fit(path, look_of, looks, motion, score if score < math.inf else -math.inf, heirs)


def _with_motion(fit: Fit, links: list[Array], n_actions: int) -> list[Array]:
    """Gives what a pair's links leave to the state that its shift leads to, and to staying."""
    shifts, outcomes, _ = fit.motion
    if not len(shifts := shifts[:n_actions]) or np.bincount(fit.look_of).max() > 1:
        return links
    points, states = fit.looks.means[fit.look_of], len(fit.look_of)
    ends = (points + changes_of(shifts, points)).reshape(-1, points.shape[1])
    targets = nearest_two(points, fit.looks.gains, ends)[:, 0]
    lands = squared_lengths(ends - points[targets], fit.looks.gains) < 2 * priors.REACH**2
    actions, sources = np.divmod(np.arange(len(ends)), states)
    pairs = sources * n_actions + actions
    left = 1 - np.bincount(links[0], links[2], (states + 1) * n_actions)[pairs]
    own = [pairs, np.where(lands, targets, sources), left * outcomes[OWN]]
    return joined(states, links, own, [pairs, sources, left * outcomes[STAY]])


def _as_hmm(
    data: Data, fit: Fit, visits: Array, tries: Array, usual: Array, links: list[Array]
) -> Hmm:
    def table(size: int, rows: Array, *columns: Array) -> tuple[Array, ...]:
        starts, order = (
            np.bincount(rows + 1, None, size + 1).cumsum(),
            np.argsort(rows, kind="stable"),
        )
        return starts, *(column[order] for column in columns)

    (pairs, targets, chances), states = links, len(visits)
    (sources, actions), size = np.divmod(pairs, data.n_actions), (states + 1) * data.n_actions
    jumps = np.maximum(1 - np.bincount(pairs, chances[:, -1], size), priors.CUTOFF).reshape(
        states + 1, -1
    )
    within = (x[sources < states] for x in (targets * data.n_actions + actions, sources, chances))
    clones = table(len(fit.looks.means), fit.look_of, np.arange(states))
    steps = data.readings, data.actions, data.kinds, data.outcomes
    nodes = fit.looks, fit.look_of, visits / visits.sum()
    tables = clones, table(size, *links), table(size, *within)
    return Hmm._make([*steps, *nodes, jumps, tries.reshape(jumps.shape), usual, *tables])


def _estimate_looks(data: Data, looks: Looks, sums: Sums) -> Looks:
    """Equation 9. The noise stays round in map units, so a noisier sensor gets a lower gain."""
    means, _, _, nearest, gains, noise = looks
    old, used, prior = noise["inlier_variance"][0], gains > 0, priors.PRIOR_READINGS
    readings = sums.precisions * old + priors.CONCENTRATION
    freedom = max(sums.statistics["inlier_weight"][0] - np.minimum(readings, 1).sum(), 0) + 1
    squares = (sums.squares * gains**2)[used]
    variances = (squares + prior * (squares.mean() + old) / freedom) / (freedom + prior)
    variances = np.maximum(variances, np.square(data.floors * gains)[used])
    variance, gains = float(np.exp(np.log(variances).mean())), gains.copy()
    gains[used] *= np.sqrt(variance / variances)
    noise = changed(estimate_noise(noise, sums.statistics, old), inlier_variance=variance)
    misreads = sums.misreads + prior * shares_of(nearest, len(means))
    means = means + sums.residuals * (old / readings)[:, None]
    return Looks(means, variance / readings, misreads / misreads.sum(), nearest, gains, noise)


def shares_of(nearest: Array, looks: int) -> Array:
    """Returns the share of the steps to which each look is the nearest."""
    return (np.bincount(nearest[:, 0], minlength=looks) + priors.RARE) / len(nearest)


def _heirs(hmm: Hmm, visits: Array, sums: Sums, link_costs: Array, look_costs: Array) -> Array:
    """Equation 11: returns the more visited state that each is best merged into, if that pays."""
    states, (ones, others) = len(visits), sums.overlaps[:, :2].T.astype(np.int64)
    swap = (visits[ones] - visits[others]) * states + ones - others > 0
    keys, same = distinct(np.where(swap, others * states + ones, ones * states + others))
    gains = np.bincount(same, sums.overlaps[:, 2] * visits[ones] / sums.samples[ones], len(keys))
    (lesser, greater), (means, _, _, _, scale, noise) = np.divmod(keys, states), hmm.looks
    a, b, own, new = visits[lesser], visits[greater], hmm.look_of[lesser], hmm.look_of[greater]
    losses = -gains
    for tries in hmm.tries.T[hmm.tries.sum(axis=0).argsort()[-priors.MOST_SHIFTS :]] + 1e-9:
        x, y = tries[lesser], tries[greater]
        losses = losses + x * np.log1p(y / x) + y * np.log1p(x / y)
    losses -= np.where(own == new, link_costs[lesser] + 1, look_costs[lesser])
    unlike = np.flatnonzero((own != new) & (losses < 0))
    blur = (
        squared_lengths(means[own[unlike]] - means[new[unlike]], scale) / noise["inlier_variance"]
    )
    losses[unlike] += blur / 2 * (a * b / (a + b))[unlike]
    order, heirs = (
        np.argsort(-losses, kind="stable")[-np.count_nonzero(losses < 0) or len(keys) :],
        np.arange(states),
    )
    heirs[lesser[order]] = greater[order]  # The least loss comes last.
    while (heirs[heirs] != heirs).any():
        heirs = heirs[heirs]
    return heirs

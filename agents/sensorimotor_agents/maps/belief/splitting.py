"""Proposes clones: gives each state of a path a hidden bit, and learns the bit by Baum-Welch."""

import math
from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.estimation import Fit
from sensorimotor_agents.maps.belief.transitions import Counts, count_links, estimate_transitions
from sensorimotor_agents.maps.sensors import Data
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import kernel
from sensorimotor_gym.rng import new_keys, uniform


def split_states(data: Data, fit: Fit, mixing: float) -> Fit | None:
    """Clones each state whose bit helps to predict the path."""
    fit, counts, n_links = _without_slips(data, fit)
    mix = np.where(_junctions(counts, data.n_actions).any(axis=0), 0.5, mixing)
    _, bits, before, after = _learn_bit(data, counts, data.actions, mix, priors.EM_STEPS)
    # What the path would lose if the bit were drawn afresh at each visit to a state.
    share = (np.bincount(fit.path, before[:, 1] * after[:, 1]) / np.bincount(fit.path))[fit.path]
    losses = -np.log((1 - share) * after[:, 0] + share * after[:, 1] + 1e-9)
    earned = priors.CLONE_GAIN * n_links * math.log(len(n_links) + 1)
    cloned = np.bincount(fit.path, losses) > earned + 1
    return _cloned(fit, bits * cloned[fit.path]) if cloned.any() else None


def split_blocks(data: Data, fit: Fit, reach: int = 0) -> Fit | None:
    """Copies whole blocks of states, as for two rooms that are alike throughout.

    Certain links carry the bit unchanged, so only the steps through forks and joins take part.
    Within `reach` of both they may flip it, as half a turn must in a corridor with two like ends.
    """
    fit, counts, _ = _without_slips(data, fit)
    forks, joins = _junctions(counts, data.n_actions)
    if not forks.any():
        return None
    sources, is_sure = counts.pairs // data.n_actions, counts.uses > priors.FORK_COUNT
    after, before = np.isin(sources, counts.targets[joins]), np.isin(counts.targets, sources[forks])
    for _ in range(reach):
        after |= np.isin(sources, counts.targets[after & is_sure & ~forks])
        before |= np.isin(counts.targets, sources[before & is_sure & ~joins])
    between = after & before & (sources != counts.targets) & (reach > 0)
    kept = forks | joins | between | (sources == len(fit.look_of))
    steps = np.flatnonzero(kept[counts.of_steps])
    pairs, targets, uses = (column[kept] for column in counts[:3])
    few = Counts(pairs, targets, uses, (kept.cumsum() - 1)[counts.of_steps[steps]])
    restarts = min(len(fit.path) // (priors.PATIENCE * len(steps)) + 1, priors.RESTARTS)
    settings = data.actions[steps], np.where(joins[kept], 0.9, 0.1), restarts * priors.EM_STEPS
    flips = priors.TWIST * (between & ~forks & ~joins)[kept]
    tries = (_learn_bit(data, few, *settings, flips) for _ in range(restarts))
    bits = max(tries, key=lambda found: found[0])[1]
    return _cloned(fit, np.repeat(bits, np.diff(steps, append=len(fit.path))))


def _cloned(fit: Fit, bits: Array) -> Fit:
    return fit._replace(path=2 * fit.path + bits, look_of=fit.look_of.repeat(2))


def _without_slips(data: Data, fit: Fit) -> tuple[Fit, Counts, Array]:
    """Counts the path's links under the actions that were probably carried out."""
    fit = fit.compact()
    sizes = len(fit.look_of), data.n_actions
    counts = count_links(fit.path, data.actions, *sizes)
    transitions = estimate_transitions(counts, *sizes)
    slipped = data.generator.random(len(fit.path)) < transitions.slip_chances[counts.of_steps]
    actions = np.where(slipped, transitions.slip_actions[counts.of_steps], data.actions)
    n_links = transitions.n_links.reshape(-1, data.n_actions).sum(axis=1)[:-1]
    return fit, count_links(fit.path, actions, *sizes, data.outcomes.clip(0)), n_links


def _junctions(counts: Counts, n_actions: int) -> Array:
    """Says of each link whether it is a branch of a fork, and whether it is one of a join."""
    pairs, targets, uses, _ = counts
    moves = uses * (pairs // n_actions != targets)
    rows = []
    for groups, weights in [(pairs, uses), (targets * n_actions + pairs % n_actions, moves)]:
        least = priors.FORK_SHARE * np.bincount(groups, weights)[groups]
        real = weights > np.maximum(least, priors.FORK_COUNT)
        rows.append(real & (np.bincount(groups, real)[groups] > 1))
    return np.array(rows)


def _learn_bit(
    data: Data, counts: Counts, actions: Array, mixing: Array, iterations: int, flips: Any = 0
) -> tuple[float, Array, Array, Array]:
    """Returns the log-likelihood, a draw of the bits, and the forward and backward messages."""
    generator, links = data.generator, counts.of_steps
    pairs = np.unique(counts.pairs, return_inverse=True)[1]

    def normalised(weights: Array) -> Array:
        totals = [np.bincount(pairs, weights[:, bit].sum(axis=1)) for bit in (0, 1)]
        chances: Array = weights / np.transpose(totals)[pairs, :, None]
        return chances

    favoured = np.eye(2)[generator.integers(2, size=len(pairs))][:, None] + priors.MISS
    carried = np.abs(np.eye(2) - (generator.random(len(pairs)) < flips)[:, None, None])
    chances = carried * (1 - mixing[:, None, None]) + favoured * mixing[:, None, None]
    chances *= counts.uses[:, None, None] * generator.lognormal(0, 0.5, (len(pairs), 2, 1))
    chances = normalised(chances)
    before, after = np.empty((2, len(links), 2))
    starts = actions == START
    for step in range(iterations + 1):
        expected = np.zeros_like(chances)
        log_likelihood = forward_backward(chances, links, starts, before, after, expected)
        if step < iterations:
            # Equation 10, taken about twice as far, since EM is slow to leave the symmetric start.
            estimate = normalised(expected * chances + priors.RARE)
            chances = normalised(estimate * np.clip(estimate / chances, 0.5, 2))
    bits = np.zeros(len(links), np.int64)
    _draw_bits(chances, links, starts, after, bits, new_keys(generator, 1))
    return log_likelihood, bits, before, after


@kernel
def forward_backward(
    chances: Array, links: Array, starts: Array, before: Array, after: Array, expected: Array
) -> float:
    """The E-step of Baum-Welch for the bit. Returns the log-likelihood of the path.

    `chances[link, i, j]` is that of taking a link and getting bit j, given bit i; an episode comes
    from bit 0. `before * after` becomes each bit's posterior, and `expected * chances` the counts.
    """
    zero, one, scale, total = 1.0, 0.0, 1.0, 0.0
    for t in range(len(links)):
        if starts[t]:
            zero, one = 1.0, 0.0
        table = chances[links[t]]
        zero, one = zero * table[0, 0] + one * table[1, 0], zero * table[0, 1] + one * table[1, 1]
        scale *= zero + one
        zero, one = zero / (zero + one), one / (zero + one)
        before[t, 0], before[t, 1] = zero, one
        if scale < 1e-200:
            scale, total = 1.0, total + math.log(scale)
    zero = one = 1.0
    for t in range(len(links) - 1, -1, -1):
        after[t, 0], after[t, 1] = zero, one
        table, sums = chances[links[t]], expected[links[t]]
        was_zero, was_one = (1.0, 0.0) if starts[t] else (before[t - 1, 0], before[t - 1, 1])
        from_zero = table[0, 0] * zero + table[0, 1] * one
        from_one = table[1, 0] * zero + table[1, 1] * one
        norm = 1 / (was_zero * from_zero + was_one * from_one)
        sums[0, 0] += was_zero * zero * norm
        sums[0, 1] += was_zero * one * norm
        sums[1, 0] += was_one * zero * norm
        sums[1, 1] += was_one * one * norm
        zero, one = (1.0, 1.0) if starts[t] else (from_zero * norm, from_one * norm)
    return total + math.log(scale)


@kernel
def _draw_bits(
    chances: Array, links: Array, starts: Array, after: Array, bits: Array, key: Array
) -> None:
    for t in range(len(links)):
        row = chances[links[t], 0 if starts[t] else bits[t - 1]]
        zero, one = row[0] * after[t, 0], row[1] * after[t, 1]
        bits[t] = uniform(key[0], t) * (zero + one) < one

"""Proposes clones: gives each state of a path a hidden bit, and learns the bit by Baum-Welch."""

import math
from typing import Any

import numpy as np

from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.baum_welch import learn_clones
from sensorimotor_agents.maps.belief.estimation import Fit
from sensorimotor_agents.maps.belief.transitions import Counts, count_links, estimate_transitions
from sensorimotor_agents.maps.regression import distinct
from sensorimotor_agents.maps.sensors import Data
from sensorimotor_gym.arrays import Array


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


def clone_looks(data: Data, fit: Fit, clones: int) -> Fit:
    """Starts afresh, with so many states for each look.

    Sampled paths creep towards a model whose readings say little, and exact EM gets there.
    """
    shown, path = distinct(fit.look_of[fit.path])
    counts = count_links(path, data.actions, len(shown), data.n_actions, data.outcomes.clip(0))
    chances = (np.eye(clones) + 1 / clones) * data.generator.lognormal(
        0, 1, (len(counts.pairs), clones, clones)
    )
    values = learn_clones(counts, data.actions, chances, priors.LONG_EM_STEPS, data.generator)[1]
    return fit._replace(path=clones * path + values, look_of=shown.repeat(clones))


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
    """Learns a bit that each link at first carries on, or flips, or else forgets."""
    generator, size = data.generator, len(counts.pairs)
    favoured = np.eye(2)[generator.integers(2, size=size)][:, None] + priors.MISS
    carried = np.abs(np.eye(2) - (generator.random(size) < flips)[:, None, None])
    chances = carried * (1 - mixing[:, None, None]) + favoured * mixing[:, None, None]
    chances *= generator.lognormal(0, 0.5, (size, 2, 1))
    return learn_clones(counts, actions, chances, iterations, generator)

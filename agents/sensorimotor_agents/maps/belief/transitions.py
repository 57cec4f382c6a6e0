"""The M-step for the transitions: from a path of states to the chances of its links.

A pair is `source * n_actions + action`. An episode's start counts as a link from one further state,
after all the others, by action 0.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.regression import distinct
from sensorimotor_gym.arrays import Array


class Counts(NamedTuple):
    """The links of a path, sorted."""

    pairs: Array
    targets: Array
    uses: Array
    of_steps: Array  # the link that led to each step


def count_links(
    path: Array, actions: Array, n_states: int, n_actions: int, outcomes: Any = 0
) -> Counts:
    """Counts the links of a path. `actions` led to its steps. Each outcome makes its own link."""
    pairs = np.where(actions == START, n_states * n_actions, np.roll(path, 1) * n_actions + actions)
    kinds = np.max(outcomes) + 1
    keys, of_steps = distinct((pairs * n_states + path) * kinds + outcomes)
    return Counts(
        keys // kinds // n_states, keys // kinds % n_states, np.bincount(of_steps), of_steps
    )


class Transitions(NamedTuple):
    """Where each pair leads, with its slips. What its links leave is the chance of a jump."""

    pairs: Array
    targets: Array
    chances: Array
    tries: Array  # of each pair
    n_links: Array  # of each pair, slips aside
    slip_chances: Array  # for each counted link, the chance that a use of it was a slip
    slip_actions: Array  # and the action that it then slipped into


def estimate_transitions(
    counts: Counts,
    n_states: int,
    n_actions: int,
    discount: float = priors.DISCOUNT,
    power: float = 1,
) -> Transitions:
    """Equation 8: finds by EM what each action does itself, and how often it slips into another.

    A `power` above 1 sharpens each action's own outcomes.
    """
    pairs, targets, uses, _ = counts
    size, (sources, actions) = (n_states + 1) * n_actions, np.divmod(pairs, n_actions)
    tries, own = np.bincount(pairs, uses, size), uses.astype(float)
    edges, edge = distinct(sources * n_states + targets)
    may_slip = (sources < n_states) & (n_actions <= priors.FEW_ACTIONS and priors.SLIP > 0)
    # EM is slow to tell a slip from a minor link, so it starts with all that may be slips as such.
    is_major = 2 * uses > tries[pairs]
    is_slip = may_slip & ~is_major & (np.bincount(edge, is_major)[edge] > 0)
    slip = min(uses[is_slip].sum() / uses.sum() / priors.MOVE + priors.RARE, priors.SLIP) * may_slip
    own[is_slip] *= priors.LIKELY
    for step in range(priors.PASSES):
        totals = np.bincount(pairs, own, size)[pairs] + priors.CONCENTRATION
        direct = np.maximum(own - priors.DISCOUNT, 0) / totals
        slipped = slip * np.bincount(edge, direct)[edge] / n_actions
        share = slipped / ((1 - slip) * direct + slipped + 1e-300)
        own = uses * (1 - share)
        if step == priors.PASSES * 3 // 4:  # A minor link that slips nearly explain does not pay.
            expected = slipped * tries[pairs] + 1e-9
            is_weak = uses * np.log(uses / expected) - uses + expected < math.log(n_states + 1)
            own[is_weak & is_slip & (share > priors.LIKELY)] = 0
        slip = (uses - own).sum() / uses.sum() * may_slip
        if slip.max() < priors.RARE:
            break
    totals = np.bincount(pairs, own, size)[pairs] + priors.CONCENTRATION
    direct, n_links = np.maximum(own - discount, 0) / totals, np.bincount(pairs, own > 0.5, size)
    direct = (
        direct**power
        * (np.bincount(pairs, direct) / (np.bincount(pairs, direct**power) + 1e-300))[pairs]
    )
    strongest, by_chance = np.zeros(len(edges), np.int64), np.argsort(direct, kind="stable")
    strongest[edge[by_chance]] = actions[by_chance]
    links = [pairs, targets, (1 - slip) * direct]
    slips = slip * direct / n_actions
    if (spread := np.flatnonzero(slips > priors.RARE)).size:
        others = (sources[spread, None] * n_actions + np.arange(n_actions)).ravel()
        links = joined(
            n_states, links, [others, *(x[spread].repeat(n_actions) for x in (targets, slips))]
        )
    kept = links[2] > 0
    return Transitions._make((*(x[kept] for x in links), tries, n_links, share, strongest[edge]))


def joined(n_states: int, *tables: list[Array]) -> list[Array]:
    """Returns the sum of tables of pairs, targets and chances, sorted."""
    pairs, targets, chances = map(np.concatenate, zip(*tables, strict=True))
    keys, same = distinct(pairs * n_states + targets)
    return [*np.divmod(keys, n_states), np.bincount(same, chances)]

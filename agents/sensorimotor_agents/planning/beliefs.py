"""Planning over beliefs, by point-based value iteration (PBVI; Pineau, Gordon and Thrun).

A vector gives the worth, in each state, of a plan that depends only on what is seen. The vectors
start as the MDP's action values, and each sweep puts one more step of such a plan in front of them.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.planning.mdp import Mdp, onward_value
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

_ROUNDS, _SWEEPS = 2, 40
_MOST_POINTS, _MOST_VALUES = 2000, 2**22
"""The most beliefs, and the most numbers in all their vectors."""
_STEPS_A_POINT, _TRIAL_STEPS, _RANDOM_SHARE = 4, 60, 0.1
"""The beliefs are those of simulated trials, with some random actions."""
_LEVELS, _NEGLIGIBLE = 20, 1e-3
"""Beliefs are the same if they round alike to so many levels. They drop chances this small."""
_COVERED = 0.8


class Sight(NamedTuple):
    """What is seen of an MDP's states.

    Attributes:
        looks: The number of each state's look.
        misreads: The chance that a reading is a misread which shows each look.
        starts: The chance that an episode starts in each state.
    """

    looks: Array
    misreads: Array
    starts: Array


class Vectors(NamedTuple):
    """A policy over beliefs.

    Attributes:
        values: The worth of each plan in each state, shape (states, plans).
        actions: The first action of each plan.
        coverage: The largest chance of each state in any belief that was planned for.
    """

    values: Array
    actions: Array
    coverage: Array

    def best_action(self, states: Array, chances: Array, barred: Array | None = None) -> int | None:
        """Returns the action for a belief, or None if none like it was planned for."""
        if np.minimum(chances, 2 * self.coverage[states]).sum() < _COVERED * chances.sum():
            return None
        worth = np.einsum("s,sp->p", chances, self.values[states])
        if barred is not None:
            worth[barred[self.actions]] = -np.inf
        return int(self.actions[worth.argmax()]) if worth.max() > -np.inf else None


def plan_over_beliefs(
    mdp: Mdp, payoffs: Array, q_values: Array, sight: Sight, discount: float
) -> Vectors:
    """Returns a policy that takes account of what each action will show."""
    states, n_actions = q_values.shape
    first = vectors = Vectors(q_values.astype(np.float32), np.arange(n_actions), np.ones(states))
    most, generator = min(_MOST_POINTS, _MOST_VALUES // states), np.random.default_rng(0)
    points: dict[bytes, Array] = {}
    for done in range(1, _ROUNDS + 1):
        trials = _simulate(mdp, sight, vectors, generator)
        for belief in itertools.islice(trials, most * _STEPS_A_POINT // _ROUNDS):
            levels = np.rint(_LEVELS * belief / belief.max())
            points[(np.flatnonzero(levels) * (_LEVELS + 1) + levels[levels > 0]).tobytes()] = belief
            if len(points) >= most * done / _ROUNDS:
                break
        table = np.array(list(points.values()))
        rows, columns = np.nonzero(table)
        beliefs = (
            np.searchsorted(rows, np.arange(len(table) + 1)),
            columns.copy(),
            table[rows, columns],
        )
        vectors = first
        for _ in range(_SWEEPS):
            vectors = _sweep(mdp, payoffs, sight, vectors, beliefs, discount)
    return vectors._replace(coverage=table.max(axis=0))


def _simulate(
    mdp: Mdp, sight: Sight, policy: Vectors, generator: np.random.Generator
) -> Iterator[Array]:
    """Yields the beliefs of trials in the model, without end."""
    (states, n_actions), true_share = mdp.tries.shape, 1 - sight.misreads.sum()
    sources, actions = np.divmod(mdp.pairs, n_actions)
    onward = mdp.chances * (1 - mdp.endings)
    links = [[x[actions == a] for x in (sources, mdp.targets, onward)] for a in range(n_actions)]
    while True:
        belief = sight.starts
        for _ in range(_TRIAL_STEPS):
            shown = np.bincount(sight.looks, belief, len(sight.misreads))
            totals = (true_share * shown + sight.misreads * belief.sum()).cumsum()
            look = np.searchsorted(totals, generator.random() * totals[-1])
            belief = belief * (true_share * (sight.looks == look) + sight.misreads[look])
            belief *= belief > _NEGLIGIBLE * belief.max()
            yield (belief := belief / belief.sum())
            action = policy.best_action(held := np.flatnonzero(belief), belief[held])
            if action is None or generator.random() < _RANDOM_SHARE:
                action = int(generator.integers(n_actions))
            origins, targets, chances = links[action]
            belief = np.bincount(targets, belief[origins] * chances, states)
            if generator.random() >= belief.sum():
                break


def _sweep(
    mdp: Mdp,
    payoffs: Array,
    sight: Sight,
    old: Vectors,
    beliefs: tuple[Array, Array, Array],
    discount: float,
) -> Vectors:
    """Returns the best plan for each belief among those that go on with one of the old plans."""
    (states, plans), points, looks = old.values.shape, len(beliefs[0]) - 1, len(sight.misreads)
    new, actions = np.empty((points, states), np.float32), np.empty(points, np.int64)
    scratch = Scratch(
        np.zeros(states),
        np.zeros(states, np.int64),
        np.zeros((2, plans), np.float32),
        np.zeros((2, looks), np.int64),
        np.zeros(states),
    )
    by_plan = np.ascontiguousarray(old.values.T)
    _back_up(mdp, payoffs, sight, old.values, by_plan, *beliefs, scratch, new, actions, discount)
    kept = np.sort(list({row.tobytes(): n for n, row in enumerate(new)}.values()))
    return old._replace(values=np.ascontiguousarray(new[kept].T), actions=actions[kept])


class Scratch(NamedTuple):
    """Space for the backup of one belief."""

    weights: Array  # the chance of going on in each state, which is 0 between backups
    reached: Array  # the states that have one
    scores: Array  # the worth of each old plan before any look, and after one
    choices: Array  # the plan to go on with after each look: for this action, and for the best
    onward: Array  # the worth of arriving in each state


@kernel
def _back_up(
    mdp: Mdp,
    payoffs: Array,
    sight: Sight,
    values: Array,
    by_plan: Array,
    starts: Array,
    states: Array,
    chances: Array,
    scratch: Scratch,
    new: Array,
    actions: Array,
    discount: float,
) -> None:
    (weights, reached, _, choices, onward), n_actions = scratch, payoffs.shape[1]
    true_share = 1 - sight.misreads.sum()
    for point in range(len(new)):
        best, usual = -np.inf, 0
        for action in range(n_actions):
            worth, count = 0.0, 0
            for entry in range(starts[point], starts[point + 1]):
                worth += chances[entry] * payoffs[states[entry], action]
                pair = states[entry] * n_actions + action
                for link in range(mdp.starts[pair], mdp.starts[pair + 1]):
                    target = mdp.targets[link]
                    if weights[target] == 0:
                        reached[count], count = target, count + 1
                    weights[target] += chances[entry] * mdp.chances[link] * (1 - mdp.endings[link])
                    weights[target] += 1e-30
            later, plan = _choose_plans(sight, values, scratch, count, true_share)
            if worth + discount * later > best:
                best, usual, actions[point] = worth + discount * later, plan, action
                for look in range(len(sight.misreads)):
                    choices[1, look] = choices[0, look]
        for state in range(len(onward)):
            own = by_plan[choices[1, sight.looks[state]], state]
            onward[state] = true_share * own + (1 - true_share) * by_plan[usual, state]
        for look in range(len(sight.misreads)):
            if choices[1, look] != usual and sight.misreads[look] > _NEGLIGIBLE**2:
                for state in range(len(onward)):
                    gain = by_plan[choices[1, look], state] - by_plan[usual, state]
                    onward[state] += sight.misreads[look] * gain
        for state in range(len(onward)):
            later = onward_value(mdp, onward, state * n_actions + actions[point])
            new[point, state] = payoffs[state, actions[point]] + discount * later


@inline
def _choose_plans(
    sight: Sight, values: Array, scratch: Scratch, count: int, true_share: float
) -> tuple[float, int]:
    """Picks the best plan after each look. Returns their worth, and the plan for any other look."""
    weights, reached, choices = scratch.weights, scratch.reached[:count], scratch.choices[0]
    blind, seeing = scratch.scores[0], scratch.scores[1]
    blind[:] = 0
    for state in reached:
        _add(blind, values[state], weights[state])
    usual = _argmax(blind)
    choices[:] = usual
    total = blind[usual] * (1 - true_share)
    for first in reached:
        if weights[first] > 0:
            look = sight.looks[first]
            seeing[:] = 0
            _add(seeing, blind, sight.misreads[look])
            for state in reached:
                if sight.looks[state] == look:
                    _add(seeing, values[state], true_share * weights[state])
                    weights[state] = 0
            choices[look] = _argmax(seeing)
            total += seeing[choices[look]] - sight.misreads[look] * blind[usual]
    return total, usual


@inline
def _add(total: Array, row: Array, weight: float) -> None:
    factor = np.float32(weight)
    for plan in range(len(total)):
        total[plan] += factor * row[plan]


@inline
def _argmax(values: Array) -> int:
    best, top = 0, values[0]
    for index in range(len(values)):
        if values[index] > top:
            best, top = index, values[index]
    return best

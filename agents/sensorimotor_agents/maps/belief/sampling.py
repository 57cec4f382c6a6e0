"""The E-step: a pruned backward pass over the kept steps, and then a path drawn forward."""

import math
from typing import NamedTuple

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief import emission, priors
from sensorimotor_agents.maps.graph.nodes import separation
from sensorimotor_agents.maps.sensors import FRESH, GLITCH
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel
from sensorimotor_gym.rng import uniform


class Looks(NamedTuple):
    """The emission model."""

    means: Array
    variances: Array  # of each mean
    misreads: Array  # each look's share of the misreads
    nearest: Array  # the two nearest looks to each step's reading
    gains: Array  # what turns each sensor's differences into map units
    noise: Array


class Hmm(NamedTuple):
    """A model and its steps. A table is in compressed rows: their starts, columns and values."""

    readings: Array
    actions: Array
    kinds: Array
    outcomes: Array
    looks: Looks
    look_of: Array  # each state's look
    shares: Array  # its share of the steps, by which a jump lands there
    jumps: Array  # the chance of a jump, shape (states + 1, actions)
    tries: Array  # of each action, likewise
    usual: Array  # the chance of each outcome after each action, if it is a jump
    clones: tuple[Array, ...]  # a table of each look's states
    outgoing: tuple[Array, ...]  # of the targets of each source and action, and chances by outcome
    incoming: tuple[Array, ...]  # of the sources of each target and action, likewise


class Lattice(NamedTuple):
    """The states that may be at each step, given that step's reading and all later ones."""

    ends: Array  # step t's entries run from ends[t + 1] to ends[t]
    states: Array
    values: Array  # each entry's backward message, with its own reading's likelihood
    log_misreads: Array  # of each step
    weights: Array  # scratch: a number for each state, which is 0 between steps
    reached: Array  # scratch: a list of states
    likelihoods: Array  # scratch: each look's latest likelihood, and the step of that


class Sums(NamedTuple):
    """What is gathered along the drawn path."""

    statistics: Array
    squares: Array  # the inliers' squared residuals on each sensor
    precisions: Array  # of each look's readings
    residuals: Array  # theirs, weighted by precision
    misreads: Array  # that gave each look
    samples: Array  # the visits to each state at which it was compared with others
    overlaps: Array  # rows of a state, another, and what that would have explained of one visit


def sample_path(hmm: Hmm, path: Array, key: Array) -> tuple[float, Sums]:
    """Replaces a path by a draw from the posterior. Returns the log-likelihood, and the sums."""
    steps, states, (looks, sensors) = len(path), len(hmm.look_of), hmm.looks.means.shape
    size = priors.HYPOTHESES_A_STEP * steps + priors.SPARE_HYPOTHESES
    entries = np.zeros(steps + 1, np.int64), np.empty(size, np.int32), np.empty(size, np.float32)
    scratch = np.zeros(states), np.zeros(states, np.int64), np.full((looks, 2), -1.0)
    lattice = Lattice(*entries, np.zeros(steps), *scratch)
    overlaps = np.empty((min(steps, priors.MERGE_SAMPLES * states) * 16 + states, 3))
    totals = map(np.zeros, (sensors, looks, (looks, sensors), looks, states))
    sums = Sums._make((np.zeros(1, emission.STATISTICS), *totals, overlaps))
    log_likelihood = _backward(hmm, lattice, path)
    return log_likelihood, sums._replace(overlaps=overlaps[: _draw(hmm, lattice, path, sums, key)])


@kernel
def _backward(hmm: Hmm, lattice: Lattice, path: Array) -> float:
    """Equation 6, over the states that lead to the next step's, look right, or were on the path."""
    weights, looks, actions, noise = lattice.weights, hmm.looks, hmm.actions, hmm.looks.noise[0]
    (starts, sources, chances), total, landing, size = hmm.incoming, 0.0, 1.0, 0
    for t in range(len(actions) - 1, -1, -1):
        action = actions[t + 1] if t + 1 < len(actions) else START
        outcome = -1 if action == START else hmm.outcomes[t + 1]
        count, landing = _reach(lattice, 0, path[t], 0), landing * hmm.usual[action, outcome]
        for entry in range(lattice.ends[t + 2] if action != START else size, size):
            row, value = lattice.states[entry] * hmm.jumps.shape[1] + action, lattice.values[entry]
            for link in range(starts[row], starts[row + 1]):
                count = _reach(lattice, count, sources[link], chances[link, outcome] * value)
        look = looks.nearest[t, 0]
        miss = separation(looks.gains, looks.means[look], hmm.readings[t])
        misread = emission.log_misread(noise, miss, looks.variances[look], looks.misreads[look])
        own = emission.log_add(*emission.log_likelihoods(noise, miss, looks.variances[look]))
        lattice.log_misreads[t], top = misread, max(own, misread)
        misread = math.exp(misread - top)
        lattice.likelihoods[look, 0], lattice.likelihoods[look, 1] = (
            math.exp(own - top) + misread,
            t,
        )
        for look in looks.nearest[t]:
            if _likelihood(hmm, lattice, t, look, top, misread) > 2 * misread + priors.RELATED:
                for state in hmm.clones[1][hmm.clones[0][look] : hmm.clones[0][look + 1]]:
                    count = _reach(lattice, count, state, 0)
        best = 0.0
        for state in lattice.reached[:count]:
            weights[state] += 1.0 if action == START else landing * hmm.jumps[state, action]
            weights[state] *= _likelihood(hmm, lattice, t, hmm.look_of[state], top, misread)
            best = max(best, weights[state])
        room, first = len(lattice.states) - priors.HYPOTHESES_A_STEP * t, size
        least, landing = priors.CUTOFF if size + count <= room else priors.MISS, 0.0
        for state in lattice.reached[:count]:
            value, weights[state] = weights[state] / best, 0
            landing += hmm.shares[state] * value
            if not value < least and size < room:
                lattice.states[size], lattice.values[size], size = state, value, size + 1
        lattice.ends[t] = max(size, first + 1)
        total += math.log(best) + top
        if hmm.kinds[t] != FRESH:  # Its density would reward a finer scale for nothing.
            total -= own - math.log(1 - noise["misread_share"])
        if actions[t] == START:
            total += math.log(_weigh(hmm, lattice, t, len(hmm.look_of), 0))
            _spread(hmm, lattice, t, len(hmm.look_of), 0, 0)
    return total


@kernel
def _draw(hmm: Hmm, lattice: Lattice, path: Array, sums: Sums, key: Array) -> int:
    """Draws the path forward, and gathers the sums. Returns the number of overlaps."""
    (ends, states, values), weights, looks, found = lattice[:3], lattice.weights, hmm.looks, 0
    for t in range(len(path)):
        is_start = hmm.actions[t] == START
        source, action = (len(hmm.look_of), 0) if is_start else (path[t - 1], hmm.actions[t])
        jump, entry = (
            hmm.jumps[source, action] * hmm.usual[action, hmm.outcomes[t]],
            ends[t + 1] - 1,
        )
        left, state, prior = (
            uniform(key[0], 2 * t) * _weigh(hmm, lattice, t, source, action),
            0,
            0.0,
        )
        while entry + 1 < ends[t] and (left > 0 or entry < ends[t + 1]):
            entry, state = entry + 1, states[entry + 1]
            prior = weights[state] + jump * hmm.shares[state]
            left -= prior * values[entry]
        path[t], look, visits = state, hmm.look_of[state], hmm.shares[state] * len(path)
        has_room = found + ends[t] - ends[t + 1] <= len(sums.overlaps)
        if has_room and uniform(key[0], 2 * t + 1) * visits < priors.MERGE_SAMPLES:
            sums.samples[state] += 1
            then = hmm.actions[t + 1] if t + 1 < len(path) else START
            for rival in range(ends[t + 1], ends[t]):
                other, ratio = states[rival], values[rival] / values[entry]
                if other != state and (ratio > priors.RELATED or weights[other] > 0):
                    odds = (weights[other] + jump * hmm.shares[other]) / prior
                    share = (
                        hmm.tries[other, then] / max(hmm.tries[state, then], 1) * (then != START)
                    )
                    mixed = (1 + odds) * (1 + ratio * share)
                    row, found = sums.overlaps[found], found + 1
                    row[0], row[1], row[2] = state, other, math.log(mixed / (1 + odds * ratio))
        _spread(hmm, lattice, t, source, action, 0)
        if hmm.kinds[t] != GLITCH:
            counts, is_fresh, reading = sums.statistics[0], hmm.kinds[t] == FRESH, hmm.readings[t]
            miss, before = separation(looks.gains, looks.means[look], reading), counts["misreads"]
            inlier, precision = emission.observe(
                looks.noise[0], counts, miss, 0.0, lattice.log_misreads[t], is_fresh
            )
            sums.misreads[looks.nearest[t, 0]] += counts["misreads"] - before
            sums.precisions[look] += precision
            for axis in range(len(reading)):
                residual = reading[axis] - looks.means[look, axis]
                sums.residuals[look, axis] += precision * residual
                sums.squares[axis] += inlier * is_fresh * residual * residual
    return found


@inline
def _reach(lattice: Lattice, count: int, state: int, weight: float) -> int:
    if lattice.weights[state] == 0:
        lattice.reached[count], count = state, count + 1
    lattice.weights[state] += weight + 1e-150
    return count


@inline
def _likelihood(hmm: Hmm, lattice: Lattice, t: int, look: int, top: float, misread: float) -> float:
    """Returns the likelihood of a look at a step, relative to `top`. It is computed only once."""
    if lattice.likelihoods[look, 1] != t:
        miss = separation(hmm.looks.gains, hmm.looks.means[look], hmm.readings[t])
        terms = emission.log_likelihoods(hmm.looks.noise[0], miss, hmm.looks.variances[look])
        likelihood = math.exp(min(max(emission.log_add(*terms) - top, -200.0), 200.0)) + misread
        lattice.likelihoods[look, 0], lattice.likelihoods[look, 1] = likelihood, t
    return float(lattice.likelihoods[look, 0])


@inline
def _weigh(hmm: Hmm, lattice: Lattice, t: int, source: int, action: int) -> float:
    """Puts a pair's chances in `weights`, and returns its backward message from step t."""
    _spread(hmm, lattice, t, source, action, 1)
    total, jump = 0.0, hmm.jumps[source, action] * hmm.usual[action, hmm.outcomes[t]]
    for entry in range(lattice.ends[t + 1], lattice.ends[t]):
        state = lattice.states[entry]
        total += (lattice.weights[state] + jump * hmm.shares[state]) * lattice.values[entry]
    return total


@inline
def _spread(hmm: Hmm, lattice: Lattice, t: int, source: int, action: int, factor: int) -> None:
    (starts, targets, chances), row = hmm.outgoing, source * hmm.jumps.shape[1] + action
    for link in range(starts[row], starts[row + 1]):
        lattice.weights[targets[link]] = factor * chances[link, hmm.outcomes[t]]

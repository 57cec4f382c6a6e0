"""How well the true state can be told, by a filter that knows the world."""

import math

import numpy as np

from sensorimotor_agents.evaluation.walks import Walk
from sensorimotor_gym.arrays import Array, owned
from sensorimotor_gym.compiling import kernel
from sensorimotor_gym.world import World


def bayes_accuracy(world: World, walk: Walk) -> float:
    """Returns how often a Bayes filter that knows the world names the true state of a walk."""
    walk.check_made_in(world)
    if walk.observations.shape[1:] != world.observations.shape[1:]:
        raise ValueError("the walk's observations are not those of this world's sensors")
    likeliest = np.empty(len(walk.states), np.int64)
    _filter(
        owned(world.next_states),
        owned(world.observations),
        owned(world.start_states),
        (
            float(world.noise_probability),
            float(world.noise_variance),
            float(world.slip_probability),
        ),
        np.ascontiguousarray(walk.observations, np.float32),
        np.ascontiguousarray(walk.actions, np.int64).clip(0, world.n_actions - 1),
        np.ascontiguousarray(walk.episode_starts, bool),
        np.zeros((3, world.n_states)),
        likeliest,
    )
    return float(np.mean(likeliest == walk.states))


@kernel
def _filter(
    next_states: Array,
    clean: Array,
    start_states: Array,
    chances: tuple[float, float, float],
    readings: Array,
    actions: Array,
    starts: Array,
    work: Array,
    likeliest: Array,
) -> None:
    noise_probability, variance, slip = chances
    belief, prior, distances = work[0], work[1], work[2]
    for t in range(len(likeliest)):
        prior[:] = 0
        if t == 0 or starts[t]:
            for state in start_states:
                prior[state] = 1
        else:
            for state in range(len(belief)):
                for action in range(next_states.shape[1] if belief[state] else 0):
                    chance = (1 - slip) * (action == actions[t - 1]) + slip / next_states.shape[1]
                    prior[next_states[state, action]] += belief[state] * chance
        closest = math.inf
        for state in range(len(prior)):
            if prior[state]:
                distances[state] = 0
                for axis in range(min(clean.shape[1], readings.shape[1])):
                    distances[state] += (readings[t, axis] - clean[state, axis]) ** 2
                closest = min(closest, distances[state])
        # Noise never lands exactly on a clean reading, so such a reading rules all others out.
        exact = not variance or (closest == 0 and noise_probability < 1)
        total, likeliest[t] = 0.0, 0
        for state in range(len(prior)):
            belief[state] = prior[state]
            if prior[state]:
                excess = distances[state] - closest
                belief[state] *= (excess == 0) if exact else math.exp(-excess / (2 * variance))
                total += belief[state]
                if belief[state] > belief[likeliest[t]]:
                    likeliest[t] = state
        for state in range(len(belief)):
            belief[state] /= total

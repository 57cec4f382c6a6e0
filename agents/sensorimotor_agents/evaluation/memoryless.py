"""Searches for the best policy that has no memory."""

import numpy as np

from sensorimotor_agents.evaluation.readings import looks_of
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.world import World, check_world

_RESTARTS, _ROUNDS, _RATE = 6, 150, 0.3


def memoryless_return(world: World, steps: int) -> float:
    """Returns the highest return found for a policy that maps each reading to action chances.

    Finding the best is NP-hard (Littman), so this follows the exact policy gradient from several
    random starts. Misreads and slips count, but the policy is spared any Gaussian noise.
    """
    looks = looks_of(check_world(world))
    generator, best = np.random.default_rng(0), -np.inf
    for restart in range(_RESTARTS):
        logits = generator.normal(0, min(restart, 1), (looks.max() + 1, world.n_actions))
        momentum, scale = np.zeros((2, *logits.shape))
        for count in range(1, _ROUNDS + 1):  # Adam, since the gradient spans many magnitudes.
            policy = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
            value, slopes = _value_and_slopes(world, looks, policy, steps)
            gradient = policy * (slopes - (policy * slopes).sum(axis=1, keepdims=True))
            momentum, scale = 0.8 * momentum + 0.2 * gradient, 0.9 * scale + 0.1 * gradient**2
            logits += _RATE * momentum / (np.sqrt(scale / (1 - 0.9**count)) + 1e-12)
            best = max(best, value)
    return float(best)


def _value_and_slopes(world: World, looks: Array, policy: Array, steps: int) -> tuple[float, Array]:
    """Returns a policy's expected return, and its derivative by each chance in the policy."""
    slip, misread, size = world.slip_probability, world.misread_probability, world.n_states
    chosen = (1 - misread) * policy[looks] + misread * policy[looks].mean(axis=0)
    taken = ((1 - slip) * chosen + slip / world.n_actions) * ~world.terminal[:, None]
    visits: list[Array] = [
        np.bincount(world.start_states, minlength=size) / len(world.start_states)
    ]
    for _ in range(steps - 1):
        flows = (visits[-1][:, None] * taken).ravel()
        visits.append(np.bincount(world.next_states.ravel(), flows, size))
    values, by_state = np.zeros(size), np.zeros(taken.shape)
    for share in reversed(visits):
        outcomes = world.rewards + values[world.next_states]
        by_state += share[:, None] * outcomes
        values = (taken * outcomes).sum(axis=1)
    by_state *= (1 - slip) * ~world.terminal[:, None]
    slopes = np.zeros(policy.shape)
    np.add.at(slopes, looks, (1 - misread) * by_state + misread * by_state.mean(axis=0))
    return float(visits[0] @ values), slopes

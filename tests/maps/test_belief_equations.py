"""BeliefMap's kernels against slow, dense references."""

import itertools

import numpy as np
import pytest
from scipy import stats

from references import dense_baum_welch, dense_filter
from sensorimotor_agents import BeliefMap, paper_walk, random_walk
from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief import baum_welch, emission, estimation, priors, refitting
from sensorimotor_agents.maps.belief.motion import JUMP, STAY, fit_shifts
from sensorimotor_agents.maps.belief.outcomes import outcome_chances
from sensorimotor_agents.maps.belief.sampling import sample_path
from sensorimotor_agents.maps.belief.transitions import count_links, estimate_transitions
from sensorimotor_agents.maps.graph.links import live_links
from sensorimotor_agents.maps.graph.nodes import live_slots
from sensorimotor_agents.maps.sensors import FRESH, prepare
from support import make, open_maze


def test_the_noise_is_a_gaussian_and_a_students_t():
    noise, reading = emission.new_noise(3, 0.25, 2.0, 0.2, 0.05)[0], np.array([0.5, -1.0, 0.25])
    inlier, outlier = np.exp(emission.log_likelihoods(noise, reading @ reading, 0.25))
    gaussian = stats.multivariate_normal(np.zeros(3), 0.5).pdf(reading) * (2 * np.pi) ** 1.5
    student = stats.multivariate_t(np.zeros(3), 2.0, df=2).pdf(reading) * (2 * np.pi) ** 1.5
    assert (inlier, outlier) == pytest.approx((0.75 * gaussian, 0.2 * student))
    misread = np.exp(emission.log_misread(noise, reading @ reading, 0.25, 0.5))
    assert misread == pytest.approx(0.05 * 0.5 * gaussian)
    assert emission.log_add(np.log(2), np.log(3)) == pytest.approx(np.log(5))


def dense_emissions(readings, means, variances, gains, noise, shares):
    """Equation 1 for every step and state, given each state's look's share of the misreads."""
    squares = np.square((readings[:, None] - means) * gains).sum(axis=2)
    likelihoods = np.zeros(squares.shape)
    for t, state in np.ndindex(*squares.shape):
        near = squares[t].argmin()
        misread = emission.log_misread(noise, squares[t, near], variances[near], shares[near])
        own = emission.log_likelihoods(noise, squares[t, state], variances[state])
        likelihoods[t, state] = np.exp([*own, misread]).sum()
    return likelihoods


@pytest.mark.parametrize("world", ["blurred", "look-alikes"])
def test_the_belief_matches_a_dense_filter_on_the_same_links(world):
    if world == "blurred":
        env = open_maze("maze7", 0.2, noise_probability=1, slip_probability=0.1)
    else:
        env = make("SymbolRoom-v0", task="explore", max_episode_steps=-1, slip_probability=0.05)
    m, walk = BeliefMap().fit(*random_walk(env, 20_000, 0).stream), random_walk(env, 300, 1)
    graph, model, count = m._graph, m._model, m.n_nodes
    nodes, (sources, links) = graph.nodes[live_slots(graph)], live_links(graph)
    column = np.searchsorted(m.node_ids, graph.nodes["id"])
    uses = np.zeros((4, count, count))
    uses[links["action"], column[sources], column[links["target"]]] = links["uses"]
    tries, visits = uses.sum(axis=2, keepdims=True), (nodes["wins"] + 1) / nodes["wins"].sum()
    untried = np.maximum(priors.CONCENTRATION / (tries + priors.CONCENTRATION), priors.CHANGE)
    others = model.motion.outcomes[STAY] * np.eye(count) + model.motion.outcomes[JUMP] * visits / 2
    moves = (1 - untried) * uses / tries.clip(1e-9) + untried * others
    shares = (m.prototypes[:, None] == m.prototypes).all(axis=2) @ visits
    readings = walk.observations.reshape(300, -1)
    emissions = dense_emissions(
        readings, m.prototypes, nodes["variance"], graph.gains, model.noise[0], shares
    )
    found = m.belief(*walk.stream).toarray()
    np.testing.assert_allclose(found.sum(axis=1), 1)
    expected, log_likelihoods = dense_filter(found[30], moves, emissions[31:], walk.actions[30:])
    assert np.abs(expected - found[31:]).sum(axis=1).mean() / 2 < 0.01
    whole, early = (m.score(readings[:n], walk.actions[:n]) * n for n in (300, 31))
    unit = np.log(graph.gains / np.sqrt(2 * np.pi)).sum()
    assert (whole - early) / 269 == pytest.approx(log_likelihoods.mean() + unit, abs=0.02)


def test_a_sampled_path_has_the_likelihood_and_the_posterior_of_the_dense_model():
    env = make("SymbolRoom-v0", task="explore", max_episode_steps=-1, slip_probability=0.1)
    walk = random_walk(env, 1500, 0)
    m, readings = BeliefMap().fit(*walk.stream), walk.observations[:, None] * 1.0
    data = prepare(readings, np.append(START, walk.actions[:-1]), priors.LEAST_DEVIATION)
    data = data._replace(kinds=np.full_like(data.kinds, FRESH))
    fit = refitting.present_fit(data, m._graph, m._model)[0].compact()
    count, looks = len(fit.look_of), fit.looks
    assert count > 4
    *links, tries = estimate_transitions(count_links(fit.path, data.actions, count, 4), count, 4)[
        :4
    ]
    visits, by_outcome = np.bincount(fit.path) * 1.0, [*links[:2], links[2][:, None]]
    hmm = estimation._as_hmm(data, fit, visits, tries, np.ones((4, 1)), by_outcome)
    moves = np.zeros(((count + 1) * 4, count))
    moves[links[0], links[1]] = links[2]
    moves = (moves + hmm.jumps.reshape(-1, 1) * hmm.shares).reshape(count + 1, 4, count)
    of_states = (column[fit.look_of] for column in looks[:2])
    emissions = dense_emissions(
        readings, *of_states, looks.gains, looks.noise[0], looks.misreads[fit.look_of]
    )
    steps = moves[:-1].transpose(1, 0, 2)[walk.actions[:-1]] * emissions[1:, None]
    expected, posterior, _ = dense_baum_welch(moves[-1, 0] * emissions[0], steps)
    drawn = np.zeros_like(posterior)
    for key in range(200):
        path = fit.path.copy()
        assert sample_path(hmm, path, np.uint64([key]))[0] == pytest.approx(expected, rel=1e-3)
        drawn[np.arange(1500), path] += 1 / 200
    assert np.abs(drawn - posterior).sum(axis=1).mean() / 2 < 0.05


def test_the_em_of_a_split_is_baum_welch():
    rng = np.random.default_rng(0)
    chances, links = rng.random((5, 2, 2)), rng.integers(5, size=60)
    before, after, expected = np.empty((60, 2)), np.empty((60, 2)), np.zeros((5, 2, 2))
    starts = np.arange(60) % 20 == 0
    found = baum_welch.forward_backward(chances, links, starts, before, after, expected, (0, 0))
    total, counts = 0, np.zeros((5, 2, 2))
    for first in (0, 20, 40):
        own = links[first : first + 20]
        log_likelihood, posterior, pairs = dense_baum_welch(np.array([1.0, 0.0]), chances[own])
        np.testing.assert_allclose((before * after)[first : first + 20], posterior[1:])
        np.add.at(counts, own, pairs)
        total += log_likelihood
    assert found == pytest.approx(total)
    np.testing.assert_allclose(expected * chances, counts)


def test_slips_are_told_from_an_actions_own_links():
    env = open_maze("maze7", slip_probability=0.2)
    walk, world = random_walk(env, 40_000, 0), env.unwrapped.world
    counts = count_links(walk.states, np.append(START, walk.actions[:-1]), 40, 4)
    found = estimate_transitions(counts, 40, 4)
    assert found.n_links[:160].mean() < 1.03
    true = np.eye(40)[world.next_states]
    chances = np.zeros((164, 40))
    chances[found.pairs, found.targets] = found.chances
    true = 0.8 * true + 0.2 * true.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(chances[:160], true.reshape(160, 40), atol=0.06)


@pytest.mark.parametrize(("variance", "noisy"), list(itertools.product([0.1, 0.4], [0.2, 1])))
def test_shifts_are_found_through_noise_and_walls(variance, noisy):
    walk = paper_walk(open_maze(variance=variance, noise_probability=noisy), 8000, 0)
    readings = walk.observations.astype(float)
    steps = readings[:-1], np.diff(readings, axis=0), walk.actions[:-1]
    shifts, _ = fit_shifts(*steps, np.ones(2), np.append(START, walk.actions[:-2]))
    np.testing.assert_allclose(shifts, [[[0, -1]], [[0, 1]], [[1, 0]], [[-1, 0]]], atol=0.15)


def test_an_outcome_has_its_links_own_share_and_else_its_actions():
    path, actions = np.array([0, 1, 0, 1, 0, 1, 0]), np.array([START, 0, 0, 0, 0, 0, 0])
    data = prepare(path[:, None] * 1.0, actions, priors.LEAST_DEVIATION)
    data = data._replace(outcomes=np.array([-1, 1, 0, 1, 0, 0, 0]))
    counts, pairs = count_links(path, actions, 2, 1), np.array([0, 0])
    chances, usual = outcome_chances(data, counts, 2, pairs, np.array([1, 0]))
    np.testing.assert_allclose(usual, [[2 / 3, 1 / 3, 1]], atol=1e-4)
    own = (np.array([1, 2]) - priors.DISCOUNT) / (3 + priors.CONCENTRATION)
    np.testing.assert_allclose(chances[0, :2], own + (1 - own.sum()) * usual[0, :2])
    np.testing.assert_allclose(chances[1], usual[0])  # This link has never been taken.

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree

from sensorimotor_agents import BeliefMap, random_walk
from support import make


def drive(rate, seconds=900):
    """A car that laps a figure of eight at a varying speed, with its turn cut into three levels."""
    times = np.arange(0, seconds, 1 / rate)
    angles = times / 20 + np.sin(times / 31)
    places = np.c_[10 * np.sin(angles), 4 * np.sin(2 * angles)] + 0.3 * np.sin(
        times[:, None] / [7, 11]
    )
    turns = np.diff(np.unwrap(np.arctan2(*np.gradient(places, axis=0).T))) * rate
    return places, np.digitize(np.append(turns, 0), [-0.02, 0.02])


def fit_and_forecast(readings, actions, **settings):
    """Returns a map of three quarters, and its error on the rest over that of no change."""
    cut = len(readings) * 3 // 4
    m = BeliefMap(**settings).fit(readings[:cut], actions[:cut])
    misses = m.forecast(readings, actions)[cut:-1] - readings[cut + 1 :]
    assert nx.is_weakly_connected(m.to_networkx())
    assert m.n_nodes <= cut / 3
    return m, np.square(misses).sum() / np.square(np.diff(readings[cut:], axis=0)).sum()


@pytest.mark.parametrize("rate", [2, 5, 20])
def test_a_pose_log_at_any_rate(rate):
    places, actions = drive(rate)
    m, error = fit_and_forecast(places, actions)
    assert error < 0.5
    found = m.prototypes[np.searchsorted(m.node_ids, m.predict(places, actions))]
    assert np.linalg.norm(found - places, axis=1).mean() < 0.7


@pytest.mark.parametrize("sensor", ["pose", "ranges"])
def test_the_rover(sensor):
    walk = random_walk(
        make("Rover-v0", sensor=sensor, task="explore", max_episode_steps=-1), 8000, 0
    )
    m, error = fit_and_forecast(walk.observations, walk.actions)
    assert error < 0.9
    assert m.n_nodes > 100


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
@pytest.mark.parametrize("rate", [5, 20])
def test_resolution_sets_the_spacing(resolution, rate):
    m, _ = fit_and_forecast(*drive(rate), resolution=resolution)
    gaps = KDTree(m.prototypes).query(m.prototypes, 2)[0][:, 1]
    assert np.median(gaps) == pytest.approx(resolution, rel=0.3)


def test_a_learned_change_is_causal():
    places, actions = drive(5)
    m = BeliefMap().fit(places, actions)
    np.testing.assert_allclose(
        m.forecast(places[:99], actions[:99]), m.forecast(places, actions)[:99]
    )
    assert m.forecast(places[:99], actions[:98]).shape == (98, 2)


@pytest.mark.parametrize("value", [0, -1, np.nan, "1"])
def test_a_bad_resolution_is_named(value):
    with pytest.raises((ValueError, TypeError), match="resolution"):
        BeliefMap(resolution=value)

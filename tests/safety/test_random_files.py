"""Files with sound checksums and unsound contents. Each is refused, or is safe to use."""

import warnings

import numpy as np
import pytest

import sensorimotor_agents as sa
from saved_files import FILES, FOLDER, env_of, load


def forgeries(array, rng):
    yield array.astype(str)
    yield array[:-1] if array.ndim else array[None]
    yield np.zeros_like(array)
    if array.size:
        yield rng.permuted(array) if array.ndim else array + 1
        whole = [-1, -2, 1, 7, 255, 2**31 - 1, 2**45]
        for value in [np.nan, np.inf, -1, 0, 1e99] if array.dtype.kind == "f" else whole:
            changed = array.copy() if array.dtype.kind == "f" else array.astype(np.int64)
            changed.flat[rng.integers(array.size)] = value
            yield changed


def records_forged(array, rng):
    for field in array.dtype.names if array.size else ():
        for value in (-2, 3, 10**6):
            changed = array.copy()
            changed[field].flat[rng.integers(min(array.size, 20))] = np.array(value).astype(
                array[field].dtype
            )
            yield changed


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", FILES)
def test_each_array_forged_in_turn(name, version, tmp_path):
    arrays = dict(np.load(FOLDER / f"{name}-{version}.npz"))
    rng, path, outcomes = np.random.default_rng(0), tmp_path / "forged.npz", set()
    walk = sa.random_walk(env_of(name), 300, seed=1)
    with warnings.catch_warnings(action="ignore"):
        for key, array in arrays.items():
            if key == "header" or (version == 1 and not array.dtype.names):
                continue
            for forged in (forgeries if version == 2 else records_forged)(array, rng):
                np.savez(path, **arrays | {key: forged})
                try:
                    learner = load(name, path)
                except ValueError:
                    outcomes.add("refused")
                    continue
                try:
                    use(learner, walk)
                except Exception as error:
                    if key == "map/n_actions" and "actions, the env 4" in str(error):
                        continue  # A map may really have learned more actions elsewhere.
                    if "experts/" in key and "has diverged" in str(error):
                        continue  # A network may really have been saved so.
                    pytest.fail(f"{key} as {forged!r:.200}: {error!r}")
                outcomes.add("used")
    assert outcomes == {"refused", "used"}


def use(learner, walk):
    if not isinstance(learner, sa.MapAgent):
        learner.forecast(*walk.stream)
    if isinstance(learner, sa.SensorimotorMap):
        learner.partial_fit(*walk.stream).to_networkx()
    else:
        learner.learn(60).predict(walk.observations[0], deterministic=True)

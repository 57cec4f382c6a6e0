"""What a stream shows of its sensors: their scales, their glitches, and which tell of the place."""

from typing import NamedTuple

import numpy as np
lazy from scipy.spatial import KDTree

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.scale import FINEST, find_glitches, sensor_gauges
from sensorimotor_gym.arrays import Array

GLITCH, REPEAT, FRESH = range(3)
"""The kinds of reading. A repeat is the same as the one before it."""

_SAMPLE = 2048
_FAR_LAG = 32
"""After this many steps, an agent is taken to be somewhere else."""
_CONTRAST = 0.1
"""A sensor that is this much less tied to movement than the best one tells nothing of places."""
_EXPLAINED = 0.01
"""The share of a sensor's changes that actions or other sensors must explain, beyond chance."""
_MOST_QUANTITIES, _MIXED = 8, 0.25
"""Sensors mix so few quantities if those give each change to within this share of the usual one."""
_SLOW, _FEWEST_CREEPS = 0.25, 4
_MOST_MIXING = 30
"""A drift's squared changes add up to at most so many variances. A random walk's add up to 6."""
_CLIPPED, _FINEST_QUANTUM, _NEARLY = 0.02, 1e-5, 0.7


class Data(NamedTuple):
    """Steps, with what they show of their sensors.

    Attributes:
        readings: One row a step.
        actions: The action that led to each, or START.
        kinds: Whether each is a GLITCH, a REPEAT or FRESH.
        n_actions: One more than the highest action.
        gauges: Each sensor's usual change; infinite for one that tells nothing of the place.
        floors: The least deviation that its noise is taken to have.
        spreads: How widely it ranges over all steps: for a Gaussian, its deviation.
        generator: Random numbers that depend on the number of steps alone.
        outcomes: The kind of each step's reward and ending, the commonest 0; -1 if unknown.
    """

    readings: Array
    actions: Array
    kinds: Array
    n_actions: int
    gauges: Array
    floors: Array
    spreads: Array
    generator: np.random.Generator
    outcomes: Array

    def latest(self, steps: int) -> Data:
        """Returns the last steps, as a stream of their own."""
        if steps >= len(self.kinds):
            return self
        actions, kinds = np.append(START, self.actions[1 - steps :]), self.kinds[-steps:]
        readings, outcomes = self.readings[-steps:], np.append(-1, self.outcomes[1 - steps :])
        return self._replace(readings=readings, actions=actions, kinds=kinds, outcomes=outcomes)


def prepare(
    readings: Array, actions: Array, least_deviation: float, screens: bool = True
) -> Data | None:
    """Returns the steps with what they show, or None if no reading has changed.

    A sensor's floor is `least_deviation` of its usual change, unless it counts in finer units.
    Unless it `screens` them, all sensors are used.
    """
    glitches, differs = find_glitches(readings), readings[1:] != readings[:-1]
    sound = np.flatnonzero(~glitches[1:] & ~glitches[:-1]) + 1
    sample = _spread_out(sound[differs.any(axis=1)[sound - 1]])
    changes = np.abs(readings[sample] - readings[sample - 1])
    changes *= changes >= FINEST
    if not changes.any():
        return None
    used = informative(readings, actions, sound) if screens else np.ones(readings.shape[1], bool)
    used |= not changes[:, used].any()
    gauges = np.full(len(used), np.inf)
    gauges[used] = sensor_gauges(changes[:, used])
    if screens:
        used &= ~_redundant((readings[sample] - readings[sample - 1]) / gauges)
        gauges[~used] = np.inf
    kinds = np.full(len(actions), FRESH, np.int8)
    kinds[1:][~differs.any(axis=1, where=used) & (actions[1:] != START)] = REPEAT
    kinds[glitches] = GLITCH
    quanta = _quanta(readings[sample])  # Far finer ones than the changes are only rounding.
    units = np.where(quanta > _FINEST_QUANTUM * gauges, np.minimum(gauges, quanta), gauges)
    floors = least_deviation * np.where(used, units, 0)
    # Unlike the deviation, this stays small for a sensor that is nearly always the same.
    spreads = 1.25 * np.abs(readings[sample] - np.median(readings[sample], axis=0)).mean(axis=0)
    spreads = np.maximum(spreads, floors)
    n_actions, generator = max(int(actions.max()) + 1, 1), np.random.default_rng(len(actions))
    unknown = np.full(len(actions), -1)
    return Data(readings, actions, kinds, n_actions, gauges, floors, spreads, generator, unknown)


def informative(readings: Array, actions: Array, steps: Array) -> Array:
    """Says which sensors tell of the place, judging by those steps.

    Such a sensor's changes follow the actions, or those of another such sensor, or it changes more
    in many steps than in one. Noise does none of that, and a slow drift hardly does. A sensor that
    has nearly always read the same is kept, since it costs nothing.
    """
    steps = steps[(steps >= _FAR_LAG) & (actions[steps] != START)]
    steps = _spread_out(steps, 4 if readings.shape[1] < _FAR_LAG else 1)
    if len(steps) < 8 * _FAR_LAG or readings.shape[1] == 1:
        return np.ones(readings.shape[1], bool)
    low, high = np.quantile(readings[steps], [_CLIPPED, 1 - _CLIPPED], axis=0)
    scale = np.where(high - low > FINEST, high - low, np.inf)
    now, last, far = (
        (readings[steps - lag].clip(low, high) - low) / scale for lag in (0, 1, _FAR_LAG)
    )
    changes, variances = np.round(now - last, 9), 2 * now.var(axis=0) + FINEST
    growth = (np.square(now - far) - np.square(changes)) / variances
    contrasts, errors = np.abs(growth.mean(axis=0)), growth.std(axis=0) / np.sqrt(len(steps))
    used = contrasts > np.maximum(_CONTRAST * contrasts.max(), 4 * errors)
    used |= _follows(changes, actions[steps]) | _follows(np.abs(changes), actions[steps])
    if not used.any():  # Then only a drift is known for what it is.
        used = np.square(changes).mean(axis=0) >= _CONTRAST * variances
    elif not used.all():
        used |= contrasts + 2 * errors > contrasts.max() / 2  # It is not known to be far behind.
        used |= _go_with(changes, used) | _go_with(np.abs(changes), used)
    # Clipped readings would stop a drift at either end, as if something had stopped it.
    free = np.round(((readings[steps] - readings[steps - 1]) / scale).clip(-1, 1), 9)
    return np.asarray(used & ~_drifts(now, free, actions[steps], len(actions)) | np.isinf(scale))


def _drifts(readings: Array, changes: Array, actions: Array, length: int) -> Array:
    """Says which sensors creep along by themselves, beside some that the actions drive.

    Such a sensor is far slower than those, and crosses its range only a few times in a stream of
    that `length`. Where they repeat an earlier step, it repeats neither its reading nor its change,
    whereas a position repeats its change when the heading is the same.
    """
    rates = np.square(changes).mean(axis=0) / (readings.var(axis=0) + FINEST)
    rises, falls = (changes > 0).sum(axis=0), (changes < 0).sum(axis=0)
    is_steady = (2 * (rises + falls) > len(changes)) | (abs(rises - falls) > _FEWEST_CREEPS)
    is_steady &= rates * length < _MOST_MIXING
    if not (is_steady & (rates < _SLOW * rates.max())).any():
        return np.zeros(len(rates), bool)
    driven = _follows(changes, actions) | _follows(np.abs(changes), actions)
    slow = is_steady & ~driven & (rates < _SLOW * rates[driven].min(initial=np.inf)) & driven.any()
    if not slow.any():
        return np.asarray(slow)
    keys, half = np.hstack([readings[:, driven], changes[:, driven]]), len(changes) // 2
    keys = keys[:, :: keys.shape[1] // (2 * _MOST_QUANTITIES) + 1]
    keys = keys + np.random.default_rng(0).normal(0, 1e-6, keys.shape)  # Equals take turns.
    earlier = KDTree(keys[:half]).query(keys[half:])[1]
    gaps = np.median(np.abs(readings[half:] - readings[earlier]), axis=0)
    peers, slow = driven | slow, slow & (gaps > _SLOW * readings.std(axis=0))
    for sensor in np.flatnonzero(slow):
        own, others = changes[:, sensor], changes[:, peers & (np.arange(len(slow)) != sensor)]
        tables = map(np.column_stack, [(own[half:], own[earlier]), (abs(own), abs(others))])
        slow[sensor] = not any(_go_with(each, np.arange(each.shape[1]) > 0)[0] for each in tables)
    return np.asarray(slow)


def _redundant(changes: Array) -> Array:
    """Says which sensors only mix a few others, which are chosen as by a pivoted QR.

    Many such sensors would count one stray reading many times over, as if it were a new place.
    """
    left, spare = changes.copy(), np.asarray(changes.any(axis=0))
    n_values = len(np.unique(changes[:, spare][:, 0]))
    for _ in range(min(_MOST_QUANTITIES, int(spare.sum()) // 3, n_values // 4)):
        sizes = np.square(left).sum(axis=0)
        pivot = np.argmax(sizes > _NEARLY * sizes.max())  # The same one, as more steps come.
        direction, spare[pivot] = left[:, pivot] / np.linalg.norm(left[:, pivot]), False
        left -= np.outer(direction, direction @ left)
        if np.median(np.abs(left).max(axis=0)[spare]) < _MIXED:
            return np.asarray(spare & (np.abs(left).max(axis=0) < 1))
    return np.zeros_like(spare)


def _follows(values: Array, actions: Array) -> Array:
    """Says of each column whether its mean depends on the action, by an analysis of variance."""
    _, firsts, counts = np.unique(np.sort(actions), return_index=True, return_counts=True)
    centred = _centred(values)[np.argsort(actions, kind="stable")]
    between = (np.square(np.add.reduceat(centred, firsts)) / counts[:, None]).sum(axis=0)
    share = _EXPLAINED + (len(counts) + 6 * np.sqrt(2 * len(counts))) / len(actions)
    return np.asarray(between > share * np.square(centred).sum(axis=0) + FINEST)


def _go_with(values: Array, used: Array) -> Array:
    """Says of each column whether it is correlated with one of those that are used."""
    centred = _centred(values)
    centred /= np.linalg.norm(centred, axis=0) + FINEST
    squares = np.square(centred.T @ centred[:, used]).max(axis=1)
    return np.asarray(squares > _EXPLAINED + 25 / len(values))


def _centred(values: Array) -> Array:
    """A constant column comes out as exactly 0, and not as the rounding error of its mean."""
    shifted = values - values[0]
    return np.asarray(shifted - shifted.mean(axis=0))


def _quanta(readings: Array) -> Array:
    """Returns the unit that each sensor counts in, or infinity if its values have none."""
    gaps = np.diff(np.sort(readings, axis=0), axis=0)
    least = np.where(gaps > FINEST, gaps, 1 / FINEST).min(axis=0, initial=1 / FINEST)
    whole = (np.abs(np.round(gaps / least) * least - gaps) < 0.01 * least).all(axis=0)
    return np.where(whole & (gaps == 0).any(axis=0), least, np.inf)


def _spread_out(steps: Array, samples: int = 1) -> Array:
    return steps[:: len(steps) // (samples * _SAMPLE) + 1]

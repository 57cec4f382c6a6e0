"""The part of the migration from format 1 that concerns MemoryExperts.

Its network forecast a level alone, from one layer less. So the new layer starts as the identity and
each gate starts open, which leaves the forecasts as they were.
"""

from typing import Any

import numpy as np

from sensorimotor_agents.saving.archive import Archive
from sensorimotor_gym.arrays import Array

_OPEN_GATE, _FIRST_SPREAD, _LEAST_OUTPUTS = 16, -2, 16
_STEPS_TO_STANDARDISE, _BISECTIONS = 200, 30


def migrate_memory(net: Any, new: Archive, rows: int, ranges: Array, window: int) -> None:
    """Stores the network, its kept steps and the memory of the agent's own stream."""
    features, sensors = net.readout.state.shape[1] - 1, ranges.shape[1]
    middle = np.eye(features + 1, features) * np.reshape([1, 0, 0, 0, 1], (5, 1, 1))
    readout = np.zeros((5, features + 1, max(4 * sensors, _LEAST_OUTPUTS)))
    readout[[0, 4], :, :sensors] = net.readout.state[[0, 4]]
    readout[[0, 4], -1, sensors : 4 * sensors] = np.repeat([_OPEN_GATE, 0, _FIRST_SPREAD], sensors)
    readout[3] = 1  # Adam's second moment, from which its steps can only grow.
    layers = {"cell": net.cell.state, "head": net.head.state, "middle": middle, "readout": readout}
    for name, (weights, _, _, _, average) in layers.items():
        new.put("experts", **{f"{name}_weights": weights, f"{name}_average": average})
        new.put("experts", **{f"{name}_earlier": average})
        new.put("resume/experts", **{f"{name}_first_moment": 0 * weights})
    steps, key = net.settings[0]["steps"], net.settings[0]["key"]
    units = net.cell.state.shape[2] // 2
    memories, inputs, outcomes = np.split(net.replay[:steps], [units, -sensors], axis=1)
    replay = np.column_stack([_contexts(inputs, net.moments, steps == len(inputs)), outcomes])
    for first in range(0, replay.shape[1], inputs.shape[1] // window):
        columns = replay[:, first : first + sensors]
        columns[:] = ranges[0] + columns * (ranges[1] - ranges[0])
    changes = np.abs(replay[:, -sensors:] - replay[:, :sensors])
    new.put("experts", local_weights=net.local[:rows], input_moments=net.moments, n_steps=steps)
    new.put(
        "experts", changes=[changes.sum(0), np.square(changes).sum(0)], strides=np.ones(sensors)
    )
    new.put("resume/experts", key=key, readout_second_moment=readout[3], replay=replay)
    new.put("resume/experts", replay_memory=memories, replay_next_step=net.following[:steps])
    old = new.arrays["resume/stream/memory"]
    new.put(
        "resume/stream", memory=np.r_[old[:units], old[:units], [0] * (3 * sensors + 1), old[-1]]
    )


def _contexts(inputs: Array, moments: Array, has_first_steps: bool) -> Array:
    """Undoes the standardising, whose moments moved with each of the first steps."""
    contexts = inputs * np.sqrt(moments[1] - moments[0] ** 2 + 0.05) + moments[0]
    moments = np.full_like(moments, 0.5)
    for step, row in enumerate(inputs[: _STEPS_TO_STANDARDISE * has_first_steps]):
        guess = np.full(len(row), 0.5)
        for halving in range(2, _BISECTIONS):
            mean, square = moved = moments + ([guess, guess**2] - moments) / (step + 4)
            guess += np.sign(row - (guess - mean) / np.sqrt(square - mean**2 + 0.05)) / 2**halving
        contexts[step], moments = guess, moved
    return np.asarray(contexts.clip(0, 1))

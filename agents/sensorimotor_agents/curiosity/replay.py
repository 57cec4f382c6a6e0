"""Trains MemoryCBIM's network on runs of the steps that it has kept."""

import math

from sensorimotor_agents.curiosity.layers import (
    WEIGHTS,
    adam_step,
    follow,
    gather,
    muon_step,
    shrink,
)
from sensorimotor_agents.curiosity.likelihood import blame
from sensorimotor_agents.curiosity.network import RUNS, backward, forward, next_step
from sensorimotor_gym.compiling import inline, subroutine
from sensorimotor_gym.rng import uniform
lazy from sensorimotor_agents.curiosity.memory import Memory

_SPEEDS, _LASSOS = (4.0, 10.0, 10.0), (0.1, 0.1, 0.05)
"""The cell's, the head's and the middle's, in learning rates. A memory must change slowly."""
_CAUTION = 500
"""The cell would learn noise by heart. So its lasso goes with the noise that is forecast, and is
stronger for about so many batches."""
_SLOWING, _SLOWEST = 1000, 0.3
_TURNS = 2
"""A hidden layer takes one step for so many batches, since its steps cost as much as a batch."""


@subroutine
def replay_batch(net: Memory) -> None:
    """Learns from random runs of steps. Each starts from the memory last computed for it."""
    for first in range(0, len(net.rows), RUNS):
        for sample in range(first, first + RUNS):
            _load(net, sample)
        forward(net, first, first + RUNS, WEIGHTS)
    context, noise = net.moments.shape[1], 0.0
    for sample in range(len(net.rows)):
        scaled = net.scaled[sample]
        noise += blame(net.readout.outputs[sample], scaled, scaled[context:], net.strides)
    backward(net)
    _descend(net, noise / len(net.rows))


@inline
def _load(net: Memory, sample: int) -> None:
    """Gives a sample the next step of its run or else a random one, more often a recent one."""
    steps, size = net.settings[0]["steps"], len(net.replay)
    step = next_step(net, net.rows[sample - RUNS]) if sample >= RUNS else -1
    goes_on = step >= 0
    if not goes_on:
        age = uniform(net.settings[0]["key"], steps * len(net.rows) + sample) ** 2
        step = steps - 1 - int(age * min(steps, size))
    net.rows[sample] = step
    memory, row = net.memories[step % size], net.replay[step % size]
    inputs, scaled = net.cell.inputs[sample], net.scaled[sample]
    for i in range(len(memory) * goes_on):
        memory[i] = net.head.inputs[sample - RUNS, i]
    for i in range(len(memory)):
        inputs[i] = memory[i]
    for i in range(len(row)):
        scaled[i] = (row[i] - net.frame[0, i]) / net.frame[1, i] if net.frame[1, i] > 0 else 0.5
    for i in range(net.moments.shape[1]):
        inputs[len(memory) + i] = (scaled[i] - net.moments[0, i]) * net.gains[i]


@inline
def _descend(net: Memory, noise: float) -> None:
    settings = net.settings[0]
    n_updates = settings["steps"] // settings["replay_interval"]
    rate = settings["learning_rate"] * max(1 / math.sqrt(1 + n_updates / _SLOWING), _SLOWEST)
    decay, caution = rate * settings["weight_decay"], 1 + _CAUTION / (n_updates + _CAUTION / 10)
    for number, layer in enumerate((net.cell, net.head, net.middle)):
        gather(layer)
        if (n_updates + number) % _TURNS == 0:
            muon_step(layer, _TURNS * rate * _SPEEDS[number])
            lasso = rate * _LASSOS[number] * (1.0 if number else caution * noise)
            shrink(layer, _TURNS * decay, _TURNS * lasso)
        follow(layer, n_updates)
    gather(net.readout)
    adam_step(net.readout, n_updates, rate)
    shrink(net.readout, decay, 0.0)
    follow(net.readout, n_updates)

"""Local experts on a learned global memory: each corrects the forecast of one shared network."""

import math
from dataclasses import dataclass

import numpy as np

from sensorimotor_agents.curiosity.experts import logistic
from sensorimotor_agents.curiosity.layers import AVERAGE, new_layer
from sensorimotor_agents.curiosity.network import (
    RUN_LENGTH,
    RUNS,
    SETTINGS,
    Memory,
    forward,
    replay_batch,
)
from sensorimotor_agents.curiosity.parts import PART_ADVICE, Shape, guess, renew, train
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.checks import check_integer, check_number, check_positive
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.settings import guard_settings

_MOST_REPLAYED_VALUES = 2**23
_STEPS_TO_STANDARDISE = 200
_BLUNDERS, _NEXT_STEP = -2, -1
"""Where a stream's memory counts its recent blunders, and its last step plus one (0 for none)."""

_BLUNDER = 1.9
"""A forecast that is this far off, on a scale from -1 to 1, was both sure and wrong."""

_BLUNDER_DECAY, _LOST = 0.97, 2.5


@guard_settings(PART_ADVICE)
@dataclass(frozen=True, kw_only=True)
class MemoryExperts:
    """Local experts that share a recurrent memory, which finds its own length.

    Args:
        units: The size of the memory.
        features: The size of the layer that the experts read.
        learning_rate: The step of AdamW, for the memory and the shared head.
        weight_decay: AdamW's decay.
        local_rate: The step with which a region's expert corrects the shared forecast.
        replay_interval: The steps from one batch of replay to the next.
        replay_size: How many of the latest steps are replayed; fewer if they would pass 32 MiB.
    """

    units: int = 32
    features: int = 64
    learning_rate: float = 0.006
    weight_decay: float = 0.2
    local_rate: float = 0.1
    replay_interval: int = 5
    replay_size: int = 50_000

    def __post_init__(self) -> None:
        for name in ("units", "features"):
            check_integer(name, getattr(self, name), 1, 1024)
        check_positive("learning_rate", self.learning_rate)
        check_number("weight_decay", self.weight_decay)
        check_number("local_rate", self.local_rate, 0, 1)
        check_integer("replay_interval", self.replay_interval, 1, 2**53)
        check_integer("replay_size", self.replay_size, RUN_LENGTH, 10**7)

    def memory_size(self, sensors: int) -> int:
        """A stream keeps the units, its last forecast, its blunders, and its last step's number."""
        return self.units + sensors + 2

    def build(self, shape: Shape) -> Memory:
        """Returns a network with random weights and nothing to replay."""
        generator = np.random.default_rng(shape.key)
        samples = RUN_LENGTH * RUNS
        inputs = self.units + shape.context
        width = self.units + shape.context + shape.sensors
        size = min(self.replay_size, _MOST_REPLAYED_VALUES // width)
        rates = self.learning_rate, self.weight_decay, self.local_rate
        return Memory(
            settings=np.array([(*rates, self.replay_interval, shape.key, 0)], SETTINGS),
            cell=new_layer(generator, inputs, 2 * self.units, self.units, samples),
            head=new_layer(generator, inputs, self.features, self.units, samples),
            readout=new_layer(generator, self.features, shape.sensors, self.features, samples),
            local=np.zeros((shape.regions, shape.sensors, self.features + 1), np.float32),
            replay=np.zeros((size, width), np.float32),
            following=np.zeros(size, np.int64),
            rows=np.zeros(samples, np.int64),
            moments=np.repeat([[0.5], [0.5]], shape.context, axis=1),
        )


@renew.register(Memory)
def _renew(net: Memory, region: int, region_id: int) -> None:
    net.local[region] = 0


@guess.register(Memory)
def _guess(
    net: Memory, region: int, context: Array, memory: Array, sensors: Array, learning: bool
) -> None:
    units, features = net.cell.input_gradients.shape[1], net.readout.inputs[0]
    _forget_if_lost(memory, units, context)
    for i in range(units):
        net.cell.inputs[0, i] = memory[i]
    steps = net.settings[0]["steps"]
    mean, square = net.moments[0], net.moments[1]
    for i in range(len(context)):
        if learning and steps < _STEPS_TO_STANDARDISE:
            mean[i] += (context[i] - mean[i]) / (steps + 4)
            square[i] += (context[i] ** 2 - square[i]) / (steps + 4)
        spread = math.sqrt(square[i] - mean[i] ** 2 + 0.05)
        net.cell.inputs[0, units + i] = (context[i] - mean[i]) / spread
    forward(net, 0, 1, AVERAGE)
    for i in range(units):
        memory[i] = net.head.inputs[0, i]
    if not learning:
        memory[_NEXT_STEP] = 0  # A run of replay must not leap over steps that were not kept.
    for sensor in range(len(sensors)):
        logit = net.readout.outputs[0, sensor]
        for i in range(len(features)):
            logit += net.local[region, sensor, i] * features[i]
        sensors[sensor] = logistic(logit)
        memory[units + sensor] = 2 * sensors[sensor] - 1


@inline
def _forget_if_lost(memory: Array, units: int, context: Array) -> None:
    """Blanks the memory after a few sure forecasts have been wrong in a short time.

    A memory that has always been in step learns to ignore the evidence, and would stay out of it.
    """
    blunder = False
    for sensor in range(len(memory) - units - 2):
        blunder |= abs(memory[units + sensor] - (2 * context[sensor] - 1)) > _BLUNDER
    memory[_BLUNDERS] = _BLUNDER_DECAY * memory[_BLUNDERS] + blunder
    if memory[_BLUNDERS] > _LOST:
        memory[:] = 0


@train.register(Memory)
def _train(
    net: Memory, region: int, context: Array, memory: Array, forecast: Array, actual: Array
) -> None:
    settings = net.settings[0]
    features = net.readout.inputs[0]
    inputs = net.cell.inputs[0, :-1]
    rate, power = settings["local_rate"], 0.0
    for feature in features:
        power += feature * feature
    for sensor in range(len(actual)):
        weights = net.local[region, sensor]
        push = rate * (actual[sensor] - forecast[sensor]) / power
        for i in range(len(features)):
            weights[i] += push * features[i] - 0.1 * rate * weights[i]

    step = settings["steps"]
    size = len(net.replay)
    before = int(memory[_NEXT_STEP]) - 1
    for i in range(net.replay.shape[1]):
        net.replay[step % size, i] = inputs[i] if i < len(inputs) else actual[i - len(inputs)]
    net.following[step % size] = -1
    if before >= max(0, step - size + 1):
        net.following[before % size] = step
    settings["steps"] = memory[_NEXT_STEP] = step + 1
    if settings["steps"] % settings["replay_interval"] == 0:
        replay_batch(net)

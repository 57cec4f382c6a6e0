"""One step of a curious agent, whatever its three parts (Ontiveros and Sutherland, section 2.1)."""

import math

from sensorimotor_agents.curiosity.choice import choose_command
from sensorimotor_agents.curiosity.mind import (
    COMMAND,
    ERROR,
    PROGRESS,
    REGION,
    Mind,
    Stance,
    encode_command,
    is_trained,
)
from sensorimotor_agents.curiosity.parts import (
    find_region,
    guess,
    learn_region,
    needs_room,
    note_error,
    record_error,
    region_id,
    renew,
    stand_in,
    train,
)
from sensorimotor_agents.streams import in_range
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

BEGIN, LEARN, OBSERVE, CHOOSE, GREEDY = 1, 2, 4, 8, 16
"""What `take_step` is to do. GREEDY leaves random actions out of CHOOSE."""

NO_ROOM, BAD_READING = -1, -2


@kernel
def take_step(mind: Mind, stance: Stance, orders: int) -> int:
    """Carries out the orders. Returns the number of the command, or NO_ROOM or BAD_READING.

    The forecast is made here, once the outcome is in hand, from the context as it stood before.
    That lets any policy choose the action.
    """
    if orders & OBSERVE:
        if not in_range(stance.reading):
            return BAD_READING
        if orders & LEARN and needs_room(mind.regions):
            return NO_ROOM
        _observe(mind, stance, bool(orders & BEGIN), bool(orders & LEARN))
    if orders & CHOOSE:
        choose_command(mind, stance, bool(orders & GREEDY))
    number = 0
    for motor in range(len(mind.levels)):
        number = number * mind.levels[motor] + int(stance.command[motor])
    return number & (2**62 - 1)  # With too many commands to number, still no error code.


@kernel
def forecast_stream(
    mind: Mind, stance: Stance, readings: Array, commands: Array, starts: Array, guesses: Array
) -> None:
    """Writes to `guesses[t]` the forecast of `readings[t + 1]`, and learns nothing."""
    for t in range(len(commands)):
        _scale(mind.ranges, readings[t], stance.scratch[1])
        _push(mind, stance, t == 0 or starts[t])
        encode_command(mind.levels, commands[t], stance.context[readings.shape[1] :])
        _guess(mind, stance, _frozen_region(mind, stance.context), False)
        for sensor in range(readings.shape[1]):
            low, high = mind.ranges[0, sensor], mind.ranges[1, sensor]
            span = high - low
            guesses[t, sensor] = low + stance.scratch[0, sensor] * span if span >= 0 else 0


@inline
def _observe(mind: Mind, stance: Stance, begin: bool, learn: bool) -> None:
    guessed = stance.scratch[0]
    actual = stance.scratch[1]
    status = stance.status[0]
    if learn:
        for sensor in range(len(actual)):
            mind.ranges[0, sensor] = min(mind.ranges[0, sensor], stance.reading[sensor])
            mind.ranges[1, sensor] = max(mind.ranges[1, sensor], stance.reading[sensor])
    _scale(mind.ranges, stance.reading, actual)
    status["error"] = status["progress"] = 0
    if not begin:
        encode_command(mind.levels, stance.command, stance.context[len(actual) :])
        if learn:
            region = learn_region(mind.regions, stance.context)
            if not is_trained(mind, region):
                mind.owners[region] = region_id(mind.regions, region)
                renew(mind.experts, region, mind.owners[region])
                renew(mind.progress, region, mind.owners[region])
        else:
            region = _frozen_region(mind, stance.context)
        _guess(mind, stance, region, learn)
        status["error"] = prediction_error(guessed, actual)
        if learn:
            train(mind.experts, region, stance.context, stance.memory, guessed, actual)
            status["progress"] = record_error(mind.progress, region, status["error"], actual)
            status["region"] = mind.owners[region]
            _write_history(mind, stance, region)
            note_error(mind.regions, region, stance.context, status["error"])
    _push(mind, stance, begin)


@inline
def prediction_error(guessed: Array, actual: Array) -> float:
    """The paper's error: the Euclidean distance from the forecast to the outcome."""
    total = 0.0
    for sensor in range(len(actual)):
        total += (guessed[sensor] - actual[sensor]) ** 2
    return math.sqrt(total)


@inline
def _frozen_region(mind: Mind, context: Array) -> int:
    """Returns a region with an expert or, before anything has been learned, the blank first one."""
    region = find_region(mind.regions, context)
    if not is_trained(mind, region):
        region = stand_in(mind.regions, context, mind.owners)
    return max(region, 0)


@inline
def _guess(mind: Mind, stance: Stance, region: int, learning: bool) -> None:
    guess(mind.experts, region, stance.context, stance.memory, stance.scratch[0], learning)


@inline
def _scale(ranges: Array, reading: Array, scaled: Array) -> None:
    for sensor in range(len(scaled)):
        span = ranges[1, sensor] - ranges[0, sensor]
        scaled[sensor] = (reading[sensor] - ranges[0, sensor]) / span if span > 0 else 0.5


@inline
def _push(mind: Mind, stance: Stance, begin: bool) -> None:
    """Moves the window on, and puts the scaled reading at its head."""
    context = stance.context
    sensors = len(stance.reading)
    width = sensors
    for motor in range(len(mind.levels)):
        width += max(mind.levels[motor], 1)
    for i in range(len(context) - 1, width - 1, -1):
        context[i] = 0 if begin else context[i - width]
    for sensor in range(sensors):
        context[sensor] = stance.scratch[1, sensor]
    if begin:
        stance.memory[:] = 0


@inline
def _write_history(mind: Mind, stance: Stance, region: int) -> None:
    row = mind.history[mind.settings[0]["steps"] % len(mind.history)]
    row[ERROR] = stance.status[0]["error"]
    row[PROGRESS] = stance.status[0]["progress"]
    row[REGION] = mind.owners[region]
    for motor in range(len(stance.command)):
        row[COMMAND + motor] = stance.command[motor]
    mind.settings[0]["steps"] += 1

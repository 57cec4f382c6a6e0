"""One step of a curious agent, whatever its three parts (Ontiveros and Sutherland, section 2.1)."""

import math
from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.curiosity.parts import (
    find_region,
    guess,
    interest,
    learn_region,
    needs_room,
    note_error,
    record_error,
    region_id,
    renew,
    train,
)
from sensorimotor_agents.maps.base import in_range
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel
from sensorimotor_gym.draws import uniform

BEGIN, LEARN, OBSERVE, CHOOSE, GREEDY = 1, 2, 4, 8, 16
"""What `step` is to do. GREEDY leaves random actions out of CHOOSE."""

NO_ROOM, BAD_READING = -1, -2

SETTINGS = np.dtype(
    [("random_action_rate", "f8"), ("random_run", "i8"), ("candidates", "i8"), ("steps", "i8")]
)
STATUS = np.dtype(
    [
        ("key", "u8"),
        ("draws", "i8"),
        ("error", "f8"),
        ("progress", "f8"),
        ("region", "i8"),
        ("run_left", "i8"),
    ]
)
ERROR, PROGRESS, REGION, COMMAND = range(4)
"""The columns of the history. The command takes one for each motor."""


class Mind(NamedTuple):
    """All that an agent learns.

    Attributes:
        regions: The arrays of the part that divides the space of contexts.
        experts: Those of the part that forecasts.
        progress: Those of the part that says which regions are worth a visit.
        settings: One record, which also counts the steps learned.
        owners: The id of the region that each expert was last trained for.
        ranges: The lowest and highest value seen of each sensor.
        levels: The number of levels of each motor, or 0 for a continuous one.
        history: A ring with a row for each of the latest steps.
    """

    regions: Any
    experts: Any
    progress: Any
    settings: Array
    owners: Array
    ranges: Array
    levels: Array
    history: Array


class Stream(NamedTuple):
    """Where one stream stands.

    Attributes:
        status: One record: the stream's random numbers, and the last error, progress and region.
        reading: The observation handed in.
        command: The action taken before it; after CHOOSE, the one to take next.
        context: The window of steps.
        memory: What the experts remember of this stream.
        scratch: The forecast and the scaled reading, shape (2, sensors).
        candidate: A command being considered.
    """

    status: Array
    reading: Array
    command: Array
    context: Array
    memory: Array
    scratch: Array
    candidate: Array


@kernel
def step(mind: Mind, place: Stream, orders: int) -> int:
    """Carries out the orders. Returns the number of the command, or NO_ROOM or BAD_READING.

    The forecast is made here, once the outcome is in hand, from the context as it stood before.
    That lets any policy choose the action.
    """
    if orders & OBSERVE:
        if not in_range(place.reading):
            return BAD_READING
        if orders & LEARN and needs_room(mind.regions):
            return NO_ROOM
        _observe(mind, place, bool(orders & BEGIN), bool(orders & LEARN))
    if orders & CHOOSE:
        _choose(mind, place, bool(orders & GREEDY))
    number = 0
    for motor in range(len(mind.levels)):
        number = number * mind.levels[motor] + int(place.command[motor])
    return number & (2**62 - 1)


@kernel
def forecast(
    mind: Mind, place: Stream, readings: Array, commands: Array, starts: Array, guesses: Array
) -> None:
    """Writes to `guesses[t]` the forecast of `readings[t + 1]`, and learns nothing."""
    for t in range(len(commands)):
        _scale(mind.ranges, readings[t], place.scratch[1])
        _push(mind, place, t == 0 or starts[t])
        _encode(mind.levels, commands[t], place.context[readings.shape[1] :])
        _guess(mind, place, find_region(mind.regions, place.context), False)
        for sensor in range(readings.shape[1]):
            low, high = mind.ranges[0, sensor], mind.ranges[1, sensor]
            span = high - low
            guesses[t, sensor] = low + place.scratch[0, sensor] * span if span >= 0 else 0


@inline
def _observe(mind: Mind, place: Stream, begin: bool, learn: bool) -> None:
    guessed, actual, status = place.scratch[0], place.scratch[1], place.status[0]
    if learn:
        for sensor in range(len(actual)):
            mind.ranges[0, sensor] = min(mind.ranges[0, sensor], place.reading[sensor])
            mind.ranges[1, sensor] = max(mind.ranges[1, sensor], place.reading[sensor])
    _scale(mind.ranges, place.reading, actual)
    status["error"] = status["progress"] = 0
    if not begin:
        _encode(mind.levels, place.command, place.context[len(actual) :])
        if learn:
            region = learn_region(mind.regions, place.context)
            if not _is_trained(mind, region):
                mind.owners[region] = region_id(mind.regions, region)
                renew(mind.experts, region, mind.owners[region])
                renew(mind.progress, region, mind.owners[region])
        else:
            region = find_region(mind.regions, place.context)
        _guess(mind, place, region, learn)
        status["error"] = prediction_error(guessed, actual)
        if learn:
            train(mind.experts, region, place.context, place.memory, guessed, actual)
            status["progress"] = record_error(mind.progress, region, status["error"], actual)
            status["region"] = mind.owners[region]
            _write_history(mind, place, region)
            note_error(mind.regions, region, place.context, status["error"])
    _push(mind, place, begin)


@inline
def prediction_error(guessed: Array, actual: Array) -> float:
    """The paper's error: the Euclidean distance from the forecast to the outcome."""
    total = 0.0
    for sensor in range(len(actual)):
        total += (guessed[sensor] - actual[sensor]) ** 2
    return math.sqrt(total)


@inline
def _choose(mind: Mind, place: Stream, greedy: bool) -> None:
    """Takes the candidate whose region is most interesting, or now and then a random action."""
    settings, levels = mind.settings[0], mind.levels
    if not greedy and _acts_at_random(settings, place):
        _draw_command(levels, place, place.command)
        return
    best = -math.inf
    for _ in range(settings["candidates"]):
        _draw_command(levels, place, place.candidate)
        _encode(levels, place.candidate, place.context[len(place.reading) :])
        region = find_region(mind.regions, place.context)
        value = interest(mind.progress, region) if _is_trained(mind, region) else 0.0
        if value > best:
            best = value
            for motor in range(len(levels)):
                place.command[motor] = place.candidate[motor]


@inline
def _acts_at_random(settings: Any, place: Stream) -> bool:
    """Says whether this action is random. With runs, half of those come singly and half in runs."""
    status, rate, run = place.status[0], settings["random_action_rate"], settings["random_run"]
    if run > 1 and rate < 1:
        if not status["run_left"] and _draw(place) < rate / (2 - rate) / run:
            status["run_left"] = run
        if status["run_left"]:
            status["run_left"] -= 1
            return True
        rate /= 2 - rate
    return bool(_draw(place) < rate)


@inline
def _guess(mind: Mind, place: Stream, region: int, learning: bool) -> None:
    guess(mind.experts, max(region, 0), place.context, place.memory, place.scratch[0], learning)


@inline
def _is_trained(mind: Mind, region: int) -> bool:
    return bool(region >= 0 and mind.owners[region] == region_id(mind.regions, region))


@inline
def _scale(ranges: Array, reading: Array, scaled: Array) -> None:
    for sensor in range(len(scaled)):
        span = ranges[1, sensor] - ranges[0, sensor]
        scaled[sensor] = (reading[sensor] - ranges[0, sensor]) / span if span > 0 else 0.5


@inline
def _push(mind: Mind, place: Stream, begin: bool) -> None:
    """Moves the window on, and puts the scaled reading at its head."""
    context, sensors = place.context, len(place.reading)
    width = sensors
    for motor in range(len(mind.levels)):
        width += max(mind.levels[motor], 1)
    for i in range(len(context) - 1, width - 1, -1):
        context[i] = 0 if begin else context[i - width]
    for sensor in range(sensors):
        context[sensor] = place.scratch[1, sensor]
    for i in range(len(place.memory) if begin else 0):
        place.memory[i] = 0


@inline
def _encode(levels: Array, command: Array, code: Array) -> None:
    """Writes each motor's level one-hot, or a continuous motor's share of its range as it is."""
    offset = 0
    for motor in range(len(levels)):
        code[offset] = command[motor]
        for level in range(levels[motor]):
            code[offset + level] = level == command[motor]
        offset += max(levels[motor], 1)


@inline
def _draw(place: Stream) -> float:
    status = place.status[0]
    status["draws"] += 1
    return float(uniform(status["key"], status["draws"]))


@inline
def _draw_command(levels: Array, place: Stream, command: Array) -> None:
    for motor in range(len(levels)):
        share = _draw(place)
        command[motor] = math.floor(share * levels[motor]) if levels[motor] else share


@inline
def _write_history(mind: Mind, place: Stream, region: int) -> None:
    row = mind.history[mind.settings[0]["steps"] % len(mind.history)]
    row[ERROR], row[PROGRESS] = place.status[0]["error"], place.status[0]["progress"]
    row[REGION] = mind.owners[region]
    for motor in range(len(place.command)):
        row[COMMAND + motor] = place.command[motor]
    mind.settings[0]["steps"] += 1

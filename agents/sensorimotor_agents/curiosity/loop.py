"""One step of a curious agent, whatever its three parts (Ontiveros and Sutherland, section 2.1)."""

import math

from sensorimotor_agents.core.streams import in_range
from sensorimotor_agents.curiosity.choice import choose_command
from sensorimotor_agents.curiosity.parts import (
    assess,
    find_region,
    guess,
    inherit,
    learn_region,
    needs_room,
    note_error,
    note_ranges,
    other_half,
    record_error,
    record_fall,
    region_id,
    renew,
    stand_in,
    train,
)
from sensorimotor_agents.curiosity.planner import appeal, arrive, depart, is_due
from sensorimotor_agents.curiosity.ranges import scale, unscale, widen
from sensorimotor_agents.curiosity.state import (
    COMMAND,
    ERROR,
    PROGRESS,
    REGION,
    AgentState,
    StreamArrays,
    code_size,
    encode_command,
    is_trained,
)
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, kernel

BEGIN, LEARN, OBSERVE, CHOOSE, GREEDY = 1, 2, 4, 8, 16
"""What `take_step` is to do. With GREEDY, CHOOSE takes the best of all actions."""

NO_ROOM, BAD_READING = -1, -2


@kernel
def take_step(agent: AgentState, stream: StreamArrays, orders: int) -> int:
    """Carries out the orders. Returns the number of the command, or NO_ROOM or BAD_READING.

    The forecast is made here, once the outcome is in hand, from the context as it stood before.
    That lets any policy choose the action.
    """
    if orders & OBSERVE:
        if not in_range(stream.reading):
            return BAD_READING
        if orders & LEARN and (needs_room(agent.regions) or is_due(agent.plan)):
            return NO_ROOM
        _observe(agent, stream, bool(orders & BEGIN), bool(orders & LEARN))
    if orders & CHOOSE:
        choose_command(agent, stream, bool(orders & GREEDY), bool(orders & LEARN))
    number = 0
    for motor in range(len(agent.levels)):
        number = number * agent.levels[motor] + int(stream.command[motor])
    return number & (2**62 - 1)  # With too many commands to number, still no error code.


@kernel
def forecast_stream(
    agent: AgentState,
    stream: StreamArrays,
    readings: Array,
    commands: Array,
    starts: Array,
    forecasts: Array,
) -> None:
    """Writes to `forecasts[t]` the forecast of `readings[t + 1]`, and learns nothing."""
    for t in range(len(commands)):
        scale(agent.ranges, readings[t], stream.scratch[1], False)
        _push(agent, stream, t == 0 or starts[t])
        encode_command(agent, commands[t], stream.context[readings.shape[1] :])
        _guess(agent, stream, _frozen_region(agent, stream.context), False)
        unscale(agent.ranges, stream.scratch[0], forecasts[t])


@inline
def _observe(agent: AgentState, stream: StreamArrays, begin: bool, learn: bool) -> None:
    forecast = stream.scratch[0]
    actual = stream.scratch[1]
    status, region = stream.status[0], 0
    if learn:
        for i in range(len(stream.context)):  # A frozen step may have left it out of range.
            stream.context[i] = min(max(stream.context[i], 0), 1)
        depart(agent.plan, agent.ranges, stream.context)
        widen(agent.ranges, agent.extremes, stream.reading, agent.settings[0]["steps"])
    scale(agent.ranges, stream.reading, actual, learn)
    status["error"] = status["progress"] = 0
    if learn:
        status["place"] = arrive(
            agent.plan, agent.ranges, actual, agent.levels, stream.command, begin
        )
    if not begin:
        encode_command(agent, stream.command, stream.context[len(actual) :])
        if learn:
            region = learn_region(agent.regions, stream.context)
            if region < 0:
                raise IndexError("learn_region must return a region, and not a negative number")
            if not is_trained(agent, region):
                _give_expert(agent, region)
                renew(agent.progress, region, agent.owners[region])
        else:
            region = _frozen_region(agent, stream.context)
        _guess(agent, stream, region, learn)
        status["error"] = prediction_error(forecast, actual)
    if learn:  # Only now, since the context was scaled by the old ranges.
        note_ranges(agent.experts, agent.ranges, _step_size(agent))
        if not begin:
            _learn(agent, stream, region)
    _push(agent, stream, begin)


@inline
def _learn(agent: AgentState, stream: StreamArrays, region: int) -> None:
    status, forecast, actual = stream.status[0], stream.scratch[0], stream.scratch[1]
    step = assess(agent.experts, stream.memory, actual, status["error"])
    train(agent.experts, region, stream.context, stream.memory, forecast, actual)
    if math.isnan(step.fall):
        status["progress"] = record_error(agent.progress, region, status["error"], actual)
    else:
        status["progress"] = record_fall(agent.progress, region, status["error"], actual, step)
    status["appeal"] = appeal(agent.plan, status["place"], status["progress"])
    status["region"] = agent.owners[region]
    if status["place"] == NONE:
        status["place"] = status["region"]
    _write_history(agent, stream, region)
    note_error(agent.regions, region, stream.context, step.difficulty)
    other = other_half(agent.regions, region)
    if other >= 0 and inherit(agent.progress, region, other):
        for half in (int(region), int(other)):
            _give_expert(agent, half)


@inline
def _give_expert(agent: AgentState, region: int) -> None:
    agent.owners[region] = region_id(agent.regions, region)
    renew(agent.experts, region, agent.owners[region])


@inline
def prediction_error(forecast: Array, actual: Array) -> float:
    """The paper's error: the Euclidean distance from the forecast to the outcome."""
    total = 0.0
    for sensor in range(len(actual)):
        total += (forecast[sensor] - actual[sensor]) ** 2
    return math.sqrt(total)


@inline
def _frozen_region(agent: AgentState, context: Array) -> int:
    """Returns a region with an expert or, before anything has been learned, the blank first one."""
    region = find_region(agent.regions, context)
    if not is_trained(agent, region):
        region = stand_in(agent.regions, context, agent.owners)
    return min(max(region, 0), len(agent.owners) - 1)


@inline
def _guess(agent: AgentState, stream: StreamArrays, region: int, learning: bool) -> None:
    guess(agent.experts, region, stream.context, stream.memory, stream.scratch[0], learning)


@inline
def _step_size(agent: AgentState) -> int:
    size: int = agent.ranges.shape[1]
    for motor in range(len(agent.levels)):
        size += code_size(agent.levels[motor], agent.bases[motor])
    return size


@inline
def _push(agent: AgentState, stream: StreamArrays, begin: bool) -> None:
    """Moves the window on, and puts the scaled reading at its head."""
    context = stream.context
    sensors = len(stream.reading)
    width = _step_size(agent)
    for i in range(len(context) - 1, width - 1, -1):
        context[i] = 0 if begin else context[i - width]
    for sensor in range(sensors):
        context[sensor] = stream.scratch[1, sensor]
    if begin:
        stream.memory[:] = 0


@inline
def _write_history(agent: AgentState, stream: StreamArrays, region: int) -> None:
    row = agent.history[agent.settings[0]["steps"] % len(agent.history)]
    row[ERROR] = stream.status[0]["error"]
    row[PROGRESS] = stream.status[0]["progress"]
    row[REGION] = agent.owners[region]
    for motor in range(len(stream.command)):
        row[COMMAND + motor] = stream.command[motor]
    agent.settings[0]["steps"] += 1

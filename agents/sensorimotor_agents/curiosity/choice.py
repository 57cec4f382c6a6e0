"""How a curious agent chooses its action (Ontiveros and Sutherland, section 2.1)."""

import math
from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import MAX_ACTIONS
from sensorimotor_agents.curiosity.parts import find_region, interest
from sensorimotor_agents.curiosity.planner import look_ahead, revalue, worth
from sensorimotor_agents.curiosity.state import AgentState, StreamArrays, encode_command, is_trained
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.rng import uniform

_GREEDY_SAMPLE = 256
"""How many fixed actions stand for all, where those are continuous or too many to go through."""


@inline
def choose_command(agent: AgentState, stream: StreamArrays, greedy: bool, learn: bool) -> None:
    """Takes the candidate whose region is most interesting, or now and then a random action.

    A greedy choice has every action as a candidate, and draws nothing. With a planner, the value
    of where a candidate leads counts too.
    """
    settings, levels = agent.settings[0], agent.levels
    if not greedy and _acts_at_random(settings, stream):
        _draw_command(levels, stream, stream.command)
        return
    count = _count_actions(levels) if greedy else settings["candidates"]
    best = most = -math.inf
    place = look_ahead(agent.plan, agent.ranges, stream.context)
    for number in range(count or _GREEDY_SAMPLE):
        if greedy:
            _list_command(levels, number, count > 0, stream.candidate)
        else:
            _draw_command(levels, stream, stream.candidate)
        value = interest_in(agent, stream.context, stream.candidate)
        most = max(most, worth(agent.plan, levels, stream.candidate, value))
        if agent.plan.softness and not greedy:  # Gumbel's trick.
            value *= (1e-12 - math.log1p(-_draw(stream))) ** -agent.plan.softness
        value = worth(agent.plan, levels, stream.candidate, value)
        if value > best:
            best = value
            for motor in range(len(levels)):
                stream.command[motor] = stream.candidate[motor]
    if learn:
        revalue(agent.plan, place, most)


@inline
def interest_in(agent: AgentState, context: Array, command: Array) -> float:
    """Writes a command into a context, and returns the interest of the region of that."""
    encode_command(agent, command, context[agent.ranges.shape[1] :])
    region = find_region(agent.regions, context)
    return interest(agent.progress, region) if is_trained(agent, region) else 0.0


@inline
def _count_actions(levels: Array) -> int:
    """Returns the number of actions, or 0 if they cannot all be gone through."""
    count = 1
    for motor in range(len(levels)):
        count = count * levels[motor] if count * levels[motor] <= MAX_ACTIONS else 0
    return count


@inline
def _list_command(levels: Array, number: int, is_whole_list: bool, command: Array) -> None:
    """Writes an entry of the list of all commands, or of a fixed sample of them."""
    rest = number
    for motor in range(len(levels) - 1, -1, -1):
        if is_whole_list:
            command[motor] = rest % levels[motor]
            rest = rest // levels[motor]
        else:
            command[motor] = _level(uniform(np.uint64(motor), number + 1), levels[motor])


@inline
def _level(share: float, levels: int) -> float:
    return float(math.floor(share * levels)) if levels else share


@inline
def _acts_at_random(settings: Any, stream: StreamArrays) -> bool:
    """Says whether this action is random. With runs, half of those come singly and half in runs."""
    status = stream.status[0]
    rate = settings["random_action_rate"]
    run = settings["random_run"]
    if run > 1 and rate < 1:
        if not status["run_left"] and _draw(stream) < rate / (2 - rate) / run:
            status["run_left"] = run
        if status["run_left"]:
            status["run_left"] -= 1
            return True
        rate /= 2 - rate
    return bool(_draw(stream) < rate)


@inline
def _draw_command(levels: Array, stream: StreamArrays, command: Array) -> None:
    for motor in range(len(levels)):
        command[motor] = _level(_draw(stream), levels[motor])


@inline
def _draw(stream: StreamArrays) -> float:
    status = stream.status[0]
    status["draws"] += 1
    return float(uniform(status["key"], status["draws"]))

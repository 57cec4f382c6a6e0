"""How a curious agent chooses its action (Ontiveros and Sutherland, section 2.1)."""

import math
from typing import Any

from sensorimotor_agents.curiosity.mind import Mind, Stance, encode_command, is_trained
from sensorimotor_agents.curiosity.parts import find_region, interest
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline
from sensorimotor_gym.draws import uniform


@inline
def choose_command(mind: Mind, stance: Stance, greedy: bool) -> None:
    """Takes the candidate whose region is most interesting, or now and then a random action."""
    settings, levels = mind.settings[0], mind.levels
    if not greedy and _acts_at_random(settings, stance):
        _draw_command(levels, stance, stance.command)
        return
    best = -math.inf
    for _ in range(settings["candidates"]):
        _draw_command(levels, stance, stance.candidate)
        encode_command(levels, stance.candidate, stance.context[len(stance.reading) :])
        region = find_region(mind.regions, stance.context)
        value = interest(mind.progress, region) if is_trained(mind, region) else 0.0
        if value > best:
            best = value
            for motor in range(len(levels)):
                stance.command[motor] = stance.candidate[motor]


@inline
def _acts_at_random(settings: Any, stance: Stance) -> bool:
    """Says whether this action is random. With runs, half of those come singly and half in runs."""
    status = stance.status[0]
    rate = settings["random_action_rate"]
    run = settings["random_run"]
    if run > 1 and rate < 1:
        if not status["run_left"] and _draw(stance) < rate / (2 - rate) / run:
            status["run_left"] = run
        if status["run_left"]:
            status["run_left"] -= 1
            return True
        rate /= 2 - rate
    return bool(_draw(stance) < rate)


@inline
def _draw_command(levels: Array, stance: Stance, command: Array) -> None:
    for motor in range(len(levels)):
        share = _draw(stance)
        command[motor] = math.floor(share * levels[motor]) if levels[motor] else share


@inline
def _draw(stance: Stance) -> float:
    status = stance.status[0]
    status["draws"] += 1
    return float(uniform(status["key"], status["draws"]))

"""Migrates format 1, which held every attribute of a learner under its name in the first release.

Nothing here depends on today's classes. The result is checked as any other file is.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from sensorimotor_agents.saving.agents import generator_words
from sensorimotor_agents.saving.archive import Archive, as_table
from sensorimotor_agents.saving.extras import CONTAINERS, encode
from sensorimotor_agents.saving.format_1_curiosity import migrate_curious_agent
from sensorimotor_agents.saving.format_1_maps import migrate_map, migrate_stream
from sensorimotor_gym.arrays import Array

_NOT_SETTINGS = {"sensors", "motors", "num_timesteps", "goal", "actions_seen", "restarts"}
_MEMORY, _NOTHING = 50, np.zeros(0, np.int64)


def from_format_1(
    header: dict[str, Any], arrays: dict[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Returns the header and the arrays that today's format has for the same learner."""
    old = SimpleNamespace(
        **{name: _decode(value, arrays) for name, value in header["state"].items()}
    )
    new = Archive()
    if hasattr(old, "_graph"):
        settings = migrate_map(old, new)
    else:
        _migrate_agent(old, new)
        settings = (migrate_curious_agent if hasattr(old, "_mind") else _migrate_map_agent)(
            old, new
        )
    migrated = {"settings": settings, "extra": _extras(old, settings, new)}
    if "map" in settings:
        migrated["map_extra"] = _extras(old.map, settings["map"]["settings"], new)
    return migrated, new.arrays


def _extras(old: Any, settings: dict[str, Any], new: Archive) -> dict[str, Any]:
    """Returns the public attributes that a user had added."""
    names = vars(old).keys() - _NOT_SETTINGS - settings.keys()
    return {name: encode(getattr(old, name), new) for name in names if not name.startswith("_")}


def _decode(value: Any, arrays: dict[str, Array]) -> Any:
    match value:
        case {"array": name} | {"scalar": name}:
            return arrays[name]
        case {"generator": state}:
            return generator_words(state)
        case {"class": name, "fields": fields}:
            return SimpleNamespace(
                _class=name, **{k: _decode(v, arrays) for k, v in fields.items()}
            )
        case dict():
            ((name, items),) = value.items()
            return CONTAINERS[name](_decode(item, arrays) for item in items)
    return value


def _migrate_agent(old: Any, new: Archive) -> None:
    new.put(
        "agent", num_timesteps=old.num_timesteps, n_sensors=old.sensors, motor_levels=old.motors
    )
    new.put(
        "resume/agent", generator=old._generator, prediction_generator=old._prediction_generator
    )
    episode = old._episode
    if episode.action is not None and episode.taken is not None and len(episode.taken):
        actions = np.append(episode.taken, episode.action).reshape(len(episode.taken) + 1, -1)
        new.put("resume/episode", seed=episode.seed, actions=actions, observation=episode.reading)


def _migrate_map_agent(old: Any, new: Archive) -> dict[str, Any]:
    map_settings = {"class": old.map._class, "settings": migrate_map(old.map, new)}
    journey, explorer, rewards = old._journey, old._explorer, old._rewards
    migrate_stream(journey.context, "resume/stream", new)
    if old.goal is not None:
        new.put("agent", goal=old.goal)
    arrivals = {(-1, -1, node): means for node, means in rewards.arrivals.items()}
    table, kept = arrivals | rewards.exceptions, rewards.kept
    counts, paid, endings = as_table(table.values(), 3, float).T
    means = np.column_stack([np.minimum(counts, _MEMORY), paid, endings, np.zeros(len(table))])
    new.put("rewards", link=as_table(table, 3), means=means)
    steps = np.zeros((0, 3))
    if kept is not None:
        steps = np.c_[kept.arrivals, kept.observations[:, -2:]][: kept.size]
    new.put("resume/rewards", steps=steps, places=np.zeros((0, 2)), stickiness=0.0)
    new.put("history", **dict.fromkeys(["step", "episode_return", "length", "nodes"], _NOTHING))
    # Its plans are made anew at the next step, from the same map and rewards.
    unplanned = "replan_at", "rejudge_at", "stretch_ends", "credit", "exploiting", "rests_until"
    new.put(
        "resume/behavior",
        **dict.fromkeys(unplanned, 0),
        n_steps=old.num_timesteps,
        fork=-1,
        ends_at=0,
        share=1.0,
        episode_return=steps[::-1][: journey.steps, 1].sum(),
        action=journey.action,
        steps=journey.steps,
        anchor=-1,
        stay=0,
        attempt=as_table([], 4),
        failures=as_table([], 3),
        repeats=as_table([], 3),
        ends=np.array([node for node, row in rewards.arrivals.items() if row[2] > 0.5], np.int64),
        mapped_ids=explorer.mapped_ids,
        measured_links=explorer.measured_links,
        route=as_table(explorer.route, 2),
        shifts=explorer.shifts,
    )
    return {"map": map_settings, "discount": old.discount, "seed": old.seed}

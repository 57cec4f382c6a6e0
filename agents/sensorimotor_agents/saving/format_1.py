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
    nodes, links, kept = rewards.arrivals, rewards.exceptions, rewards.kept
    new.put("rewards", node=as_table(nodes, 1)[:, 0], node_means=as_table(nodes.values(), 3, float))
    new.put("rewards", link=as_table(links, 3), link_means=as_table(links.values(), 3, float))
    steps = [] if kept is None else np.c_[kept.arrivals, kept.observations[:, -2:]][: kept.size]
    new.put("resume/rewards", steps=np.reshape(steps, (-1, 3)))
    slots = 0 if old.map._graph is None else len(old.map._graph.nodes)
    plans = {blocked: plan for blocked, plan in old._plans.items() if len(plan.worth) == slots}
    shape = len(plans), slots, explorer.n_actions
    new.put(
        "resume/behavior",
        n_episodes=old._episodes,
        exploiting=int(old._exploiting),
        usual_target=old._usual_target,
        surprise_rate=old._misled,
        rewarded_at=old._paid_at,
        plans_are_stale=int(old._plans_are_stale),
        replan_at=old._replan_at,
        node=journey.node,
        action=journey.action,
        expected_node=journey.expected,
        episode_steps=journey.steps,
        failures=as_table([(*pair, count) for pair, count in journey.failures.items()], 3),
        tries_wanted=explorer.level,
        mapped_ids=explorer.mapped_ids,
        measured_links=explorer.measured_links,
        route=as_table(explorer.route, 2),
        shifts=explorer.shifts,
        q_values=np.reshape([plan.worth for plan in plans.values()], shape),
        next_slots=np.array([plan.leads_to for plan in plans.values()], np.int64).reshape(shape),
        blocked=as_table([(n, *pair) for n, pairs in enumerate(plans) for pair in pairs], 3),
    )
    return {"map": map_settings, "discount": old.discount, "seed": old.seed}

"""The part of the migration from format 1 that concerns maps."""

from typing import Any

import numpy as np

from sensorimotor_agents.saving.archive import Archive
from sensorimotor_agents.saving.format_1_belief import migrate_beam, migrate_model
from sensorimotor_agents.saving.graph import chain, chains

_RULE_STATE = ("mean_error", "inflation")


def migrate_map(old: Any, new: Archive) -> dict[str, Any]:
    """Stores a map's arrays, and returns its settings."""
    names = ["max_nodes", "n_actions", "seed", "unit", "observation_weight"]
    settings = {name: getattr(old, name) for name in names if hasattr(old, name)}
    if hasattr(old, "_rule"):
        # A setting that was assigned later had no effect, so the kernel's record is the truth.
        record = old._rule.settings[0]
        for name in set(record.dtype.names) - set(_RULE_STATE):
            is_flag = isinstance(getattr(old, name), bool)
            settings[name] = bool(record[name]) if is_flag else record[name].item()
    new.put("map", n_actions=old.actions_seen)
    new.put("resume/map", n_streams=old._contexts_made)
    if old._graph is None:
        return settings
    settings["max_nodes"] = max(settings["max_nodes"], int(old._graph.tally["nodes"][0]))
    migrate_graph(old._graph, new)
    new.put("map", restarts=old.restarts)
    new.put("renumbering", old=np.zeros(0, np.int64), new=np.zeros(0, np.int64))
    new.put("resume/map", next_action=old._pending)
    migrate_stream(old._context, "resume/map/stream", new)
    if hasattr(old, "_rule"):
        new.put(
            "rule", **{name: record[name] for name in _RULE_STATE if name in record.dtype.names}
        )
        new.put("resume/map", calibrating=int(old._calibrating))
        kept = old._recent
    else:
        migrate_model(old, new)
        kept = old._reviewer.kept
    if kept is not None:
        columns = {
            "observation": kept.observations,
            "previous_action": kept.arrivals,
            "stream": kept.streams,
        }
        new.put("resume/kept", **{name: column[: kept.size] for name, column in columns.items()})
    return settings


def migrate_graph(old: Any, new: Archive) -> None:
    """Stores a graph's packed records as tables."""
    slots = np.flatnonzero(old.nodes["id"] != -1)
    slots = slots[np.argsort(old.nodes["id"][slots])]
    nodes, tally, sensors = old.nodes[slots], old.tally[0], len(old.gains)
    owners, link_slots = chains(nodes["first_link"], old.links["next"])
    links = old.links[link_slots]
    new.put("graph", origin=old.index.frame[0, :sensors], gain=old.gains, next_id=tally["next_id"])
    new.put("nodes", prototype=old.vectors[slots, :sensors], context=old.vectors[slots, sensors:])
    new.put(
        "nodes", variance=nodes["doubt"], **{n: nodes[n] for n in ("id", "value", "wins", "starts")}
    )
    new.put("links", source=nodes["id"][owners], target=old.nodes["id"][links["target"]])
    new.put("links", **{name: links[name] for name in ("action", "age", "uses")})
    new.put("resume/graph", steps=tally["steps"], limit_warning=tally["refusal"])
    new.put("resume/graph", node_slots=slots, link_slots=link_slots)
    new.put("resume/graph", free_node_slots=chain(tally["free_node"], old.nodes["next"]))
    new.put("resume/graph", free_link_slots=chain(tally["free_link"], old.links["next"]))


def migrate_stream(old: Any, section: str, new: Archive) -> None:
    """Stores where a stream stands."""
    place = old.place
    new.put(section, key=old.key, begun=int(place is not None))
    if place is None:
        return
    if place._class == "Place":
        cursor = place.cursor[0]
        new.put(section, winner_slot=cursor["slot"], winner_id=cursor["id"])
        new.put(section, filtered_error=cursor["level"], global_context=place.memory)
        return
    migrate_beam(place, section, new)

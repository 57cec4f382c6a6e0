"""What the file of a map holds."""

import dataclasses
from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import MAX_ACTIONS, MAX_SENSORS, START
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.capacity import new_graph
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.maps.growing.base import SCALE_CHECKS, GrowingMap, new_place
from sensorimotor_agents.maps.recent import Recent
from sensorimotor_agents.maps.renumbering import from_ids
from sensorimotor_agents.maps.stream_state import StreamState
from sensorimotor_agents.saving.archive import Archive, require
from sensorimotor_agents.saving.belief import sync_beam, sync_model, sync_shape
from sensorimotor_agents.saving.graph import read_graph, write_graph


def sync_map(archive: Archive, learner: Any) -> None:
    """Stores a map or, in reading, fills a new one."""
    known = learner.n_actions or 0, learner.n_actions or MAX_ACTIONS
    learner._actions_seen = archive.sync_count("map/n_actions", learner._actions_seen, *known)
    learner._n_streams = archive.sync_count("resume/map/n_streams", learner._n_streams)
    if archive.is_reading and "graph/gain" in archive:
        _read_graph(archive, learner)
    elif learner._graph is not None:
        write_graph(archive, learner._graph)
        ids = learner._renumbering
        archive.put(
            "renumbering",
            old=np.array(list(ids), np.int64),
            new=np.array(list(ids.values()), np.int64),
        )
    else:
        require(
            not any(name.startswith("nodes/") for name in archive.arrays), "graph/gain is missing"
        )
        return
    learner._restarts = archive.sync_count("map/restarts", learner._restarts)
    last = learner._actions_seen - 1
    learner._pending = archive.sync_count("resume/map/next_action", learner._pending, START, last)
    if isinstance(learner, GrowingMap):
        _sync_growing(archive, learner)
    else:
        learner._revisions = archive.sync_count("map/revisions", learner._revisions)
        sync_shape(archive, learner)
        kept = _sync_kept(archive, learner, None if archive.is_reading else learner._kept)
        learner._kept = kept or Recent(len(learner._graph.gains))
        sync_model(archive, learner)
    sync_stream(archive, "resume/map/stream", learner, learner._stream)


def sync_stream(
    archive: Archive, section: str, learner: SensorimotorMap, state: StreamState
) -> None:
    """Stores where a stream stands in a map or, in reading, puts a new stream there."""
    is_current = state._n_fits == learner._n_fits
    state._key = archive.sync_count(f"{section}/key", state._key)
    if not archive.sync_count(f"{section}/begun", is_current and state._place is not None, 0, 1):
        return
    require(learner._sensors, "a stream cannot have begun in an empty map")
    if not isinstance(learner, GrowingMap):
        state._place = sync_beam(archive, section, learner, state._place)
        return
    place = state._place = state._place or new_place(learner._sensors or 0)
    archive.sync(f"{section}/winner_slot", place.cursor["slot"].reshape(()), NONE)
    archive.sync(f"{section}/winner_id", place.cursor["id"].reshape(()))
    archive.sync(f"{section}/filtered_error", place.cursor["level"].reshape(()))
    archive.sync(f"{section}/global_context", place.memory)


def _read_graph(archive: Archive, learner: SensorimotorMap) -> None:
    gains = archive.floats("graph/gain", (None,))
    require(0 < len(gains) <= MAX_SENSORS, f"a map has 1 to {MAX_SENSORS} sensors")
    origin = archive.readings("graph/origin", gains.shape)
    with np.errstate(all="ignore"):
        empty = new_graph(origin, gains, learner._emphasis(), learner.max_nodes)
    n_actions = learner._actions_seen if learner.has_action_links else None
    learner._graph, learner._sensors = read_graph(archive, empty, n_actions), len(gains)
    require(learner.n_nodes or not isinstance(learner, GrowingMap), "the graph has no node")
    old = archive.integers("renumbering/old", (None,))
    new = archive.integers("renumbering/new", old.shape, NONE)
    learner._renumbering = from_ids(dict(zip(old.tolist(), new.tolist(), strict=True)))


def _sync_growing(archive: Archive, learner: GrowingMap) -> None:
    record = learner._rule.settings
    settings = {field.name for field in dataclasses.fields(learner)}
    for name in (name for name in record.dtype.names if name not in settings):
        archive.sync(f"rule/{name}", record[name].reshape(()))
    learner._calibrating = bool(
        archive.sync_count("resume/map/calibrating", learner._calibrating, 0, 1)
    )
    kept = learner._recent = _sync_kept(archive, learner, learner._recent)
    require(kept is None or kept.size < SCALE_CHECKS[-1], "too many steps are kept")


def _sync_kept(archive: Archive, learner: SensorimotorMap, kept: Recent | None) -> Recent | None:
    """Returns the steps that a map keeps, having stored or read them."""
    if kept is not None:
        columns = kept.observations, kept.previous_actions, kept.streams
        observations, actions, streams = (column[: kept.size] for column in columns)
        archive.put(
            "resume/kept", observation=observations, previous_action=actions, stream=streams
        )
    elif "resume/kept/observation" in archive:
        observations = archive.readings(
            "resume/kept/observation", (None, len(graph_of(learner).gains))
        )
        steps, last = observations.shape[:1], learner._actions_seen - 1
        actions = archive.integers("resume/kept/previous_action", steps, START, last)
        kept = Recent(observations.shape[1])
        kept.extend(observations, actions, archive.integers("resume/kept/stream", steps, NONE))
    return kept

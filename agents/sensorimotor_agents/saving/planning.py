"""What the file of a MapAgent holds beyond its map."""

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.planning.behavior import BehaviorPolicy
from sensorimotor_agents.planning.map_agent import MapAgent
from sensorimotor_agents.planning.rewards import ENDING, MEMORY, VARIANCE, WEIGHT, Rewards
from sensorimotor_agents.planning.stream_state import StreamState
from sensorimotor_agents.saving.archive import Archive, as_table, require
from sensorimotor_agents.saving.maps import sync_map, sync_stream
from sensorimotor_agents.saving.plans import read_plans, write_plans

_SECTION = "resume/behavior"


def sync_map_agent(archive: Archive, agent: MapAgent) -> None:
    """Stores what an agent has learned or, in reading, fills a new one."""
    behavior = agent._behavior
    with agent.map._lock:
        agent._follow_restart()
        sync_map(archive, agent.map)
        sync_stream(archive, "resume/stream", agent.map, behavior.stream.map_state)
        (_read if archive.is_reading else _write)(archive, agent)
        _sync_counters(archive, behavior)


def _write(archive: Archive, agent: MapAgent) -> None:
    behavior, stream = agent._behavior, agent._behavior.stream
    rewards, explorer = behavior.rewards, behavior.explorer
    if agent.goal is not None:
        archive.put("agent", goal=agent.goal)
    archive.put("history", **agent.history._asdict())
    rewards.settle()
    archive.put("rewards", link=rewards.links, means=rewards.means)
    steps, places = np.reshape(rewards.steps, (-1, 3)), np.reshape(rewards.places, (-1, 2))
    archive.put("resume/rewards", steps=steps, places=places, stickiness=rewards.stickiness)
    archive.put(
        _SECTION,
        episode_return=agent._return,
        share=behavior.share,
        credit=behavior.credit,
        attempt=as_table([stream.attempt] if stream.attempt else [], 4, float),
        failures=as_table([(*pair, p) for pair, p in stream.failures.items()], 3, float),
        repeats=as_table([(*pair, count) for pair, count in stream.repeats.items()], 3),
        route=as_table(explorer.route, 2),
        shifts=explorer.shifts,
        ends=np.array(sorted(explorer.ends), np.int64),
    )
    write_plans(archive, behavior)


def _read(archive: Archive, agent: MapAgent) -> None:
    behavior, graph = agent._behavior, agent.map._graph
    if "agent/goal" in archive:
        agent._aim(archive.readings("agent/goal", (agent.sensors.size,)))
    shape = archive.integers("history/step", (None,)).shape
    columns = [archive.floats(f"history/{name}", shape) for name in agent.history._fields]
    for name in ("length", "nodes"):
        archive.integers(f"history/{name}", shape)
    agent._episodes.frombytes(np.column_stack(columns).tobytes())
    agent._return = float(archive.floats(f"{_SECTION}/episode_return", ()))
    _read_rewards(archive, behavior.rewards, behavior.n_actions)
    behavior.rewards.graph_number = agent.map.graph_number
    behavior.share = float(archive.floats(f"{_SECTION}/share", (), 0, 1))
    behavior.credit = float(archive.readings(f"{_SECTION}/credit", ()))
    _read_stream(archive, behavior.stream, behavior.n_actions)
    explorer, route = behavior.explorer, archive.integers(f"{_SECTION}/route", (None, 2))
    require((route[:, 1] < behavior.n_actions).all(), "the route holds an unknown action")
    explorer.route = route.tolist()
    explorer.ends = set(archive.integers(f"{_SECTION}/ends", (None,)).tolist())
    is_measured = archive.integer(f"{_SECTION}/measured_links", -1) >= 0
    size = (behavior.n_actions, len(graph.query)) if graph and is_measured else (0, 0)
    explorer.shifts = archive.floats(f"{_SECTION}/shifts", size)
    read_plans(archive, behavior, 0 if graph is None else len(graph.gains))


def _sync_counters(archive: Archive, behavior: BehaviorPolicy) -> None:
    stream, explorer = behavior.stream, behavior.explorer

    def count(owner: object, names: str, *limits: int) -> None:
        for name in names.split():
            value = archive.sync_count(f"{_SECTION}/{name}", getattr(owner, name), *limits)
            setattr(owner, name, type(getattr(owner, name))(value))

    count(behavior, "n_steps replan_at rejudge_at stretch_ends")
    count(behavior, "exploiting", 0, 1)
    count(stream, "action", 0, behavior.n_actions - 1)
    count(stream, "steps anchor stay", NONE)
    count(behavior.journey, "fork ends_at", NONE)
    count(explorer, "mapped_ids rests_until")
    count(explorer, "measured_links", -1)


def _read_rewards(archive: Archive, rewards: Rewards, n_actions: int) -> None:
    links = archive.integers("rewards/link", (None, 3), NONE)
    means = archive.readings("rewards/means", (len(links), 4))
    shares = means[:, [WEIGHT, ENDING]] / [MEMORY, 1]
    is_sound = ((shares >= 0) & (shares <= 1)).all() and (means[:, VARIANCE] >= 0).all()
    require(is_sound, "rewards/means must hold weights, rewards, chances and variances")
    rewards.fill(links, means)
    steps = archive.readings("resume/rewards/steps", (None, 3))
    are_steps = np.isin(steps[:, 0], range(START, n_actions)) & np.isin(steps[:, 2], [0, 1])
    require(are_steps.all(), "a kept step is no step")
    places = archive.floats("resume/rewards/places", (None, 2), NONE, 2**53)
    require(len(places) <= len(steps), "there are more places than kept steps")
    rewards.stickiness = float(archive.floats("resume/rewards/stickiness", (), 0, 1))
    rewards.steps.frombytes(steps.tobytes())
    rewards.places.frombytes(places.tobytes())


def _read_stream(archive: Archive, stream: StreamState, n_actions: int) -> None:
    attempts = archive.floats(f"{_SECTION}/attempt", (None, 4), NONE, 2**53)
    failures = archive.floats(f"{_SECTION}/failures", (None, 3), 0, 2**53)
    for rows in (attempts, failures):
        is_sound = (rows[:, 0] >= 0) & np.isin(rows[:, 1], range(n_actions)) & (rows[:, -1] <= 1)
        require(is_sound.all(), "an attempt or a failure is of no state and action")
    for state, action, target, miss in attempts.tolist():
        stream.attempt = int(state), int(action), int(target), miss
    stream.failures = {(int(state), int(action)): p for state, action, p in failures.tolist()}
    stream.block()
    repeats = archive.integers(f"{_SECTION}/repeats", (None, 3)).tolist()
    stream.repeats = {(anchor, action): count for anchor, action, count in repeats}

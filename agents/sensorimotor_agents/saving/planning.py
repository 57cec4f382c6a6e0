"""What the file of a MapAgent holds beyond its map."""

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.planning.behavior import BehaviorPolicy
from sensorimotor_agents.planning.map_agent import MapAgent
from sensorimotor_agents.planning.planner import MOST_PLANS
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_agents.planning.values import Plan
from sensorimotor_agents.saving.archive import Archive, as_table, require
from sensorimotor_agents.saving.maps import sync_map, sync_stream


def sync_map_agent(archive: Archive, agent: MapAgent) -> None:
    """Stores what an agent has learned or, in reading, fills a new one."""
    behavior = agent._behavior
    with agent.map._lock:
        agent._follow_restart()
        sync_map(archive, agent.map)
        sync_stream(archive, "resume/stream", agent.map, behavior.stream.map_state)
        _sync_counters(archive, behavior)
        if not archive.is_reading:
            _write_rewards(archive, behavior.planner.rewards)
            _write_plans(archive, behavior)
            if agent.goal is not None:
                archive.put("agent", goal=agent.goal)
            return
    if "agent/goal" in archive:
        agent._aim(archive.readings("agent/goal", (agent.sensors.size,)))
    _read_rewards(archive, behavior.planner.rewards)
    behavior.planner.rewards.graph_number = agent.map.graph_number
    _read_plans(archive, behavior)


def _sync_counters(archive: Archive, behavior: BehaviorPolicy) -> None:
    def count(name: str, value: int, *limits: int) -> int:
        return archive.sync_count(f"resume/behavior/{name}", value, *limits)

    stream, explorer = behavior.stream, behavior.explorer
    behavior.n_episodes = count("n_episodes", behavior.n_episodes)
    behavior.exploiting = bool(count("exploiting", behavior.exploiting, 0, 1))
    behavior.usual_target = count("usual_target", behavior.usual_target, NONE)
    behavior.rewarded_at = count("rewarded_at", behavior.rewarded_at)
    behavior.plans_are_stale = bool(count("plans_are_stale", behavior.plans_are_stale, 0, 1))
    behavior.replan_at = count("replan_at", behavior.replan_at)
    stream.node = count("node", stream.node, NONE)
    stream.action = count("action", stream.action, 0, explorer.n_actions - 1)
    stream.expected = count("expected_node", stream.expected, NONE)
    stream.steps = count("episode_steps", stream.steps)
    explorer.level = count("tries_wanted", explorer.level, 1)
    explorer.mapped_ids = count("mapped_ids", explorer.mapped_ids)
    explorer.measured_links = count("measured_links", explorer.measured_links, -1)
    rate = np.array(behavior.surprise_rate)
    archive.sync("resume/behavior/surprise_rate", rate, 0, 1)
    behavior.surprise_rate = float(rate)


def _write_rewards(archive: Archive, rewards: Rewards) -> None:
    nodes, links = rewards.arrivals, rewards.exceptions
    archive.put(
        "rewards", node=as_table(nodes, 1)[:, 0], node_means=as_table(nodes.values(), 3, float)
    )
    archive.put("rewards", link=as_table(links, 3), link_means=as_table(links.values(), 3, float))
    archive.put("resume/rewards", steps=np.array(rewards.kept).reshape(-1, 3))


def _read_rewards(archive: Archive, rewards: Rewards) -> None:
    nodes = archive.integers("rewards/node", (None,)).tolist()
    links = list(map(tuple, archive.integers("rewards/link", (None, 3)).tolist()))
    for name, keys, table in [
        ("node", nodes, rewards.arrivals),
        ("link", links, rewards.exceptions),
    ]:
        means = archive.floats(f"rewards/{name}_means", (len(keys), 3))
        is_sound = (means[:, 0] >= 0) & (means[:, 2] >= 0) & (means[:, 2] <= 1)
        require(is_sound.all(), f"rewards/{name}_means must hold counts, rewards and chances")
        table.update(zip(keys, means.tolist(), strict=True))  # type: ignore[attr-defined]
    rewards.ends = tuple(sorted(node for node, means in rewards.arrivals.items() if means[2] > 0.5))
    steps = archive.floats("resume/rewards/steps", (None, 3))
    require(np.isfinite(steps).all() and (steps[:, 0] >= START).all(), "a kept step is no step")
    rewards.kept.frombytes(steps.tobytes())


def _write_plans(archive: Archive, behavior: BehaviorPolicy) -> None:
    slots, actions, _ = _sizes(behavior)
    plans = {k: plan for k, plan in behavior.planner.plans.items() if len(plan.q_values) == slots}
    shape, explorer = (len(plans), slots, actions), behavior.explorer
    archive.put(
        "resume/behavior",
        q_values=np.reshape([plan.q_values for plan in plans.values()], shape),
        next_slots=np.array([plan.leads_to for plan in plans.values()], np.int64).reshape(shape),
        blocked=as_table([(n, *pair) for n, pairs in enumerate(plans) for pair in pairs], 3),
        failures=as_table([(*pair, count) for pair, count in behavior.stream.failures.items()], 3),
        route=as_table(explorer.route, 2),
        shifts=explorer.shifts,
    )


def _read_plans(archive: Archive, behavior: BehaviorPolicy) -> None:
    slots, actions, width = _sizes(behavior)
    q_values = archive.floats("resume/behavior/q_values", (None, slots, actions))
    require(len(q_values) <= MOST_PLANS + 1, "there are too many plans")
    leads_to = archive.integers("resume/behavior/next_slots", q_values.shape, NONE, slots - 1)
    blocked = archive.integers("resume/behavior/blocked", (None, 3))
    for number, plan in enumerate(map(Plan, q_values, leads_to)):
        pairs = blocked[blocked[:, 0] == number, 1:].tolist()
        behavior.planner.plans[tuple(map(tuple, pairs))] = plan
    failures = archive.integers("resume/behavior/failures", (None, 3)).tolist()
    behavior.stream.failures = {(node, action): count for node, action, count in failures}
    route = archive.integers("resume/behavior/route", (None, 2))
    require((route[:, 1] < actions).all(), "the route holds an unknown action")
    explorer = behavior.explorer
    explorer.route = route.tolist()
    shape = (0, 0) if explorer.measured_links < 0 else (actions, width)
    explorer.shifts = archive.floats("resume/behavior/shifts", shape)


def _sizes(behavior: BehaviorPolicy) -> tuple[int, int, int]:
    """Returns the numbers of slots for nodes, of actions, and of values in a node's vector."""
    graph = behavior.planner.learner._graph
    slots, width = (0, 0) if graph is None else graph.vectors.shape
    return slots, behavior.planner.n_actions, width

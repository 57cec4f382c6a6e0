"""A plan for a smooth world, where a step may be far shorter than the gap between two nodes."""

from dataclasses import dataclass

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_agents.maps.graph.clustering import nearest_two
from sensorimotor_agents.maps.graph.nodes import NONE, live_slots
from sensorimotor_agents.maps.graph_view import graph_of
from sensorimotor_agents.planning import anchors as space
from sensorimotor_agents.planning.anchors import Anchors
from sensorimotor_agents.planning.returns import advantages, count_holds, find_holds, fit_values
from sensorimotor_agents.planning.rewards import Rewards
from sensorimotor_agents.planning.stream_state import StreamState
from sensorimotor_gym.arrays import Array

_LEAST_STEPS, _MOST_STEPS = 400, 2**17
_TRACE, _PRIOR_TRIES = 0.9, 0.3
_LOOP_COST = 2
"""Each time that it comes back to an anchor again, the action that it took loses so many steps."""
_LONGEST_ROUTE = 200


@dataclass
class SmoothPlan:
    """The worth of holding each action, at anchors among which each reading is shared.

    Attributes:
        anchors: Where the values are kept.
        hold: For how many steps an action is held.
        q_values: The return of each action at each anchor.
        delays: What it costs there to lose one hold.
        prospects: The bonus for exploring that can be gathered after each action.
        tries: How much of each action each anchor has had.
        successors: The anchor that the best action last led to, or NONE.
    """

    anchors: Anchors
    hold: int
    q_values: Array
    delays: Array
    prospects: Array
    tries: Array
    successors: Array

    def best_action(self, learner: SensorimotorMap, stream: StreamState) -> int | None:
        """Returns the action that is worth most, less what it has lost by leading in circles."""
        if stream.steps % self.hold:
            return stream.action
        nearest, weights = self._locate(learner, stream)
        worth, anchor = np.einsum("k,ka->a", weights, self.q_values[nearest]), int(nearest[0])
        if worth.max() == worth.min():
            return None
        repeats = [stream.repeats.get((anchor, action), 0) for action in range(len(worth))]
        losses = _LOOP_COST * self.delays[anchor] * np.maximum(np.subtract(repeats, 1), 0)
        action = int((worth - losses).argmax())
        stay = stream.stay + 1 if anchor == stream.anchor else 0
        if not stay or stay > _LOOP_COST:
            stream.repeats[anchor, action] = repeats[action] + 1
        stream.anchor, stream.stay = anchor, stay
        return action

    def explore(self, learner: SensorimotorMap, stream: StreamState) -> int:
        """Returns the action that leads to most that is untried, and counts it."""
        nearest, weights = self._locate(learner, stream)
        worth = self.prospects[nearest] + 1 / (self.tries[nearest] + _PRIOR_TRIES)
        action = int(np.einsum("k,ka->a", weights, worth).argmax())
        self.tries[nearest, action] += self.hold * weights
        return action

    def route(self, learner: SensorimotorMap, stream: StreamState) -> list[int]:
        """Returns the ids of the nodes that are nearest to the anchors ahead."""
        anchor, passed = int(self._locate(learner, stream)[0][0]), dict[int, None]()
        while anchor != NONE and anchor not in passed and len(passed) < _LONGEST_ROUTE:
            passed[anchor], anchor = None, int(self.successors[anchor])
        graph, axes = graph_of(learner), self.anchors.axes
        nodes = space.project(graph.vectors[live_slots(graph)], axes)
        rows = nearest_two(nodes, np.ones(axes.shape[1]), self.anchors.points[list(passed)])[:, 0]
        return list(dict.fromkeys(learner.node_ids[rows].tolist()))

    def _locate(self, learner: SensorimotorMap, stream: StreamState) -> tuple[Array, Array]:
        nearest, weights = self.anchors.share(_as_reading(learner, stream.observation))
        return nearest[0], weights[0]


def plan_smoothly(
    learner: SensorimotorMap,
    stream: StreamState,
    rewards: Rewards,
    n_actions: int,
    discount: float,
    goal: Array | None,
    explores: bool,
) -> SmoothPlan | None:
    """Returns a plan from a stream's kept steps, or None if they are not of a smooth world."""
    kept = learner._kept_steps(stream.map_state)
    outcomes = rewards.latest(min(len(kept[1]), _MOST_STEPS) if kept else 0)
    if not kept or len(outcomes) < _LEAST_STEPS:
        return None
    readings, actions = kept[0][-len(outcomes) :], np.append(START, kept[1][1 - len(outcomes) :])
    axes = space.find_axes(readings, actions, graph_of(learner).gains > 0)
    if not axes.size or not space.is_smooth(points := space.project(readings, axes), actions):
        return None
    centers, radius = space.cover(points)
    anchors, shape = Anchors(axes, centers), (len(centers), n_actions)
    nearest, weights = anchors.share(readings)
    hold = space.find_hold(points, actions, nearest[:, 0], radius)
    paid, endings = outcomes[:, 1], outcomes[:, 2] > 0
    if goal is not None:
        gaps = np.linalg.norm(points - space.project(_as_reading(learner, goal), axes), axis=1)
        paid = 1.0 * (gaps <= max(radius, np.sort(gaps)[space.NEIGHBORS]))
        endings = endings | (paid > 0)
    holds, usual = find_holds(actions, paid, endings, hold, discount), np.median(paid)
    steps, zeros = (holds, nearest, weights), np.zeros(shape)
    q_values = fit_values(*steps, zeros + usual / (1 - discount), zeros, _TRACE)
    delays = np.maximum(q_values.max(axis=1) * (1 - discount) - usual, 0) * hold
    # Returns see through look-alikes, and advantages through holds that end near where they began.
    share, best = 1 - 1 / hold**2, q_values.max(axis=1, keepdims=True)
    q_values += share * (best + advantages(*steps, q_values) - q_values)
    tries, prospects = count_holds(*steps, shape), zeros
    if explores:
        unpaid = holds._replace(rewards=np.zeros(len(holds.firsts)))
        prospects = fit_values(unpaid, nearest, weights, zeros, 1 / (tries + _PRIOR_TRIES), 0)
    sources, targets = nearest[holds.firsts, 0], nearest[holds.lasts, 0]
    leads = (holds.actions == q_values.argmax(axis=1)[sources]) & (sources != targets)
    successors = np.full(len(centers), NONE)
    successors[sources[leads]] = np.where(holds.onward > 0, targets, NONE)[leads]
    return SmoothPlan(anchors, hold, q_values, delays, prospects, tries, successors)


def _as_reading(learner: SensorimotorMap, observation: Array) -> Array:
    return learner._read(np.array(observation, float).reshape(1, -1))

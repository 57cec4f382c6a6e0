"""Scores of maps and of forecasts, against the true states and a world's tables.

Equation numbers are those of Ezenkwu and Starkey. A node stands for the state that it wins most
often. Self-links are left out, and a link that touches a node which never wins is false.
"""

import functools
from collections.abc import Set
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sensorimotor_agents.core.agent import Agent
from sensorimotor_agents.core.motors import DEFAULT_MOTOR_BINS, Motors
from sensorimotor_agents.core.sensors import Sensors
from sensorimotor_agents.evaluation.walks import Walk
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.world import StateCells, World, check_world

_TAU = 0.0001


class MapScore(NamedTuple):
    """How good a map is. Read them together: more nodes raise purity, and fewer links cut error.

    Attributes:
        purity: Equation 1, from 0 to 1.
        link_error: Equation 2.
        links_found: The share of the world's true links that the map holds.
        nodes: The number of nodes.
    """

    purity: float
    link_error: float
    links_found: float
    nodes: int


def purity(nodes: Any, states: Any) -> float:
    """Equation 1: the share of steps whose state is the one that their node stands for."""
    return _majorities(nodes, states)[1]


@functools.lru_cache(maxsize=2)
def true_links(world: Any) -> frozenset[tuple[int, int]]:
    """Returns the pairs of different states that an episode can pass between in one step."""
    if isinstance(world, StateCells):
        return world.links
    frontier = check_world(world).start_states.tolist()
    links = set()
    reached = set(frontier)
    for state in frontier:
        for target in () if world.terminal[state] else world.next_states[state].tolist():
            if target != state:
                links.add((state, target))
            if target not in reached:
                reached.add(target)
                frontier.append(target)
    return frozenset(links)


def judge_links(graph: Any, nodes: Any, states: Any, world: World) -> dict[tuple[int, int], bool]:
    """Says of each pair of different nodes that `graph` links whether the link is true."""
    moves = _as_states(graph.edges(), _majorities(nodes, states)[0])
    possible = true_links(world)
    return {pair: move in possible for pair, move in moves.items()}


def sensorimotor_link_error(graph: Any, nodes: Any, states: Any, world: World) -> float:
    """Equation 2: the share of a map's links that are impossible in the world.

    Args:
        graph: The map, from `to_networkx`.
        nodes: The map's node at each step of a walk, from `predict`.
        states: The true state at each of those steps.
        world: The tables, `env.unwrapped.world`.
    """
    return _score(graph.edges(), len(graph), nodes, states, true_links(world)).link_error


def links_found(graph: Any, nodes: Any, states: Any, world: World) -> float:
    """Returns the share of the world's true links that the map holds."""
    return _score(graph.edges(), len(graph), nodes, states, true_links(world)).links_found


def score_map(learner: Any, walk: Walk, world: Any, *, motor_bins: Any = None) -> MapScore:
    """Scores a fitted map on a walk, best a new one. It needs `predict` and `to_networkx`.

    One of this project's maps reads the walk as it would through `MapWrapper`, with `motor_bins`.
    """
    states, possible = _truth(walk, world)
    if isinstance(learner, SensorimotorMap):
        walk = _as_wrapped(walk, learner, motor_bins)
    nodes = np.concatenate([learner.predict(*episode) for episode in walk.episodes()])
    if isinstance(learner, SensorimotorMap):  # Building the graph would take most of the time.
        return _score(learner.links[:, :2].tolist(), learner.n_nodes, nodes, states, possible)
    graph = learner.to_networkx().to_directed()
    return _score(graph.edges(), len(graph), nodes, states, possible)


def forecast_error(agent: Any, walk: Walk) -> float:
    """Returns the mean squared error of an agent's forecasts of a walk, summed over sensors."""
    misses = []
    for observations, actions in walk.episodes():
        forecasts = np.asarray(agent.forecast(observations, actions))[: len(actions) - 1]
        actual = agent.sensors.read_all(observations) if isinstance(agent, Agent) else observations
        misses.append(np.square(forecasts - actual[1:]).ravel())
    return float(np.concatenate(misses).sum() / (len(walk.actions) - len(misses)))


def _as_wrapped(walk: Walk, learner: SensorimotorMap, motor_bins: Any) -> Walk:
    """Returns a walk with flat readings and numbered actions, where a map has learned those."""
    if walk.spaces is None:
        return walk
    observations, actions = walk.observations, walk.actions
    if observations.ndim != 2 and learner._sensors != 1:  # `fit` takes a symbol as one number.
        observations = Sensors(walk.spaces[0]).read_all(observations)
    if not isinstance(walk.spaces[1], gym.spaces.Discrete):
        motors = Motors(walk.spaces[1], motor_bins, DEFAULT_MOTOR_BINS)
        if learner.has_action_links and learner._actions_seen != motors.count:
            raise ValueError("the map tells other actions apart; pass the motor_bins that it had")
        actions = np.array(list(map(motors.number, actions)))
    return walk._replace(observations=observations, actions=actions)


def _truth(walk: Walk, world: Any) -> tuple[Array, Set[tuple[int, int]]]:
    """Returns a walk's states and the true links. Each maze that it visits has its own states."""
    if not walk.scenes:
        walk.check_made_in(world)
        return walk.states, true_links(world)
    firsts: dict[Any, int] = {}
    states, possible, count = [], set[tuple[int, int]](), 0
    for scene, (own, part) in zip(walk.scenes, walk.parts(world), strict=True):
        first = firsts.setdefault(tuple(getattr(scene, "labels", {}).values()), count)
        count = max(count, first + own.n_states)
        states.append(part.states + first)
        possible.update((first + one, first + other) for one, other in true_links(own))
    return np.concatenate(states), possible


def _score(
    edges: Any, size: int, nodes: Any, states: Any, possible: Set[tuple[int, int]]
) -> MapScore:
    state_of, share = _majorities(nodes, states)
    moves = _as_states(edges, state_of)
    false = sum(move not in possible for move in moves.values())
    return MapScore(
        purity=share,
        link_error=(false + _TAU) / (len(moves) + _TAU),
        links_found=len(possible & set(moves.values())) / len(possible) if possible else 1.0,
        nodes=size,
    )


def _as_states(edges: Any, state_of: dict[int, int]) -> dict[tuple[int, int], tuple[int, int]]:
    return {(a, b): (state_of.get(a, -1), state_of.get(b, -1)) for a, b in edges if a != b}


def _majorities(nodes: Any, states: Any) -> tuple[dict[int, int], float]:
    """Returns the state that each node wins most often, and the share of steps that are in it."""
    if np.ndim(nodes) != 1 or np.shape(nodes) != np.shape(states) or not len(nodes):
        raise ValueError(
            "nodes and states must be flat, not empty and of one length, "
            f"got shapes {np.shape(nodes)} and {np.shape(states)}"
        )
    node_names, node_codes = np.unique(nodes, return_inverse=True)
    state_names, state_codes = np.unique(states, return_inverse=True)
    pairs, counts = np.unique(node_codes * len(state_names) + state_codes, return_counts=True)
    node_of, state_of = np.divmod(pairs, len(state_names))
    order = np.lexsort([-counts, node_of])
    best = order[np.diff(node_of[order], prepend=-1) != 0]
    stands_for = zip(node_names.tolist(), state_names[state_of[best]].tolist(), strict=True)
    return dict(stands_for), float(counts[best].sum() / len(nodes))

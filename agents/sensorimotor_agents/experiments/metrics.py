"""Scores of maps and of forecasts. These alone read true states and a world's tables.

Equation numbers are those of Ezenkwu and Starkey. A node stands for the state that it wins most
often. Self-links are left out, and a link that touches a node which never wins is false.
"""

from typing import Any, NamedTuple

import numpy as np

from sensorimotor_agents.experiments.walks import Walk
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.world import World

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
    return float(_majorities(nodes, states)[2].sum() / len(nodes))


def node_states(nodes: Any, states: Any) -> dict[int, int]:
    """Returns the state that each node stands for."""
    winners, majorities, _ = _majorities(nodes, states)
    return dict(zip(winners.tolist(), majorities.tolist(), strict=True))


def true_links(world: World) -> set[tuple[int, int]]:
    """Returns the pairs of different states that an episode can pass between in one step."""
    frontier, links = world.start_states.tolist(), set()
    reached = set(frontier)
    for state in frontier:
        for target in () if world.terminal[state] else world.next_states[state].tolist():
            if target != state:
                links.add((state, target))
            if target not in reached:
                reached.add(target)
                frontier.append(target)
    return links


def judge_links(graph: Any, nodes: Any, states: Any, world: World) -> dict[tuple[int, int], bool]:
    """Says of each pair of different nodes that `graph` links whether the link is true."""
    possible = true_links(world)
    return {pair: moved in possible for pair, moved in _as_states(graph, nodes, states).items()}


def sensorimotor_link_error(graph: Any, nodes: Any, states: Any, world: World) -> float:
    """Equation 2: the share of a map's links that are impossible in the world.

    Args:
        graph: The map, from `to_networkx`.
        nodes: The map's node at each step of a walk, from `predict`.
        states: The true state at each of those steps.
        world: The tables, `env.unwrapped.world`.
    """
    verdicts = judge_links(graph, nodes, states, world)
    return (len(verdicts) - sum(verdicts.values()) + _TAU) / (len(verdicts) + _TAU)


def links_found(graph: Any, nodes: Any, states: Any, world: World) -> float:
    """Returns the share of the world's true links that the map holds."""
    possible = true_links(world)
    found = possible.intersection(_as_states(graph, nodes, states).values())
    return len(found) / len(possible) if possible else 1.0


def score_map(learner: Any, walk: Walk, world: World) -> MapScore:
    """Scores a fitted map on a walk, best a new one."""
    graph, nodes = learner.to_networkx(), learner.predict(*walk.stream)
    return MapScore(
        purity(nodes, walk.states),
        sensorimotor_link_error(graph, nodes, walk.states, world),
        links_found(graph, nodes, walk.states, world),
        len(graph),
    )


def forecast_error(agent: Any, walk: Walk) -> float:
    """Returns the mean squared error of an agent's forecasts of a walk, summed over sensors."""
    guesses = np.asarray(agent.forecast(*walk.stream))[: len(walk.observations) - 1]
    errors = (guesses - walk.observations[1:]).reshape(len(guesses), -1)
    return float(np.square(errors[~walk.episode_starts[1:]]).sum(axis=1).mean())


def _as_states(graph: Any, nodes: Any, states: Any) -> dict[tuple[int, int], tuple[int, int]]:
    state_of = node_states(nodes, states)
    return {(a, b): (state_of.get(a, -1), state_of.get(b, -1)) for a, b in graph.edges() if a != b}


def _majorities(nodes: Any, states: Any) -> tuple[Array, Array, Array]:
    """Returns each node that wins, the state that it wins most often, and how often that is."""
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
    return node_names, state_names[state_of[best]], counts[best]

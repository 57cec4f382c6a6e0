"""Says in plain words what a map holds, and whether it explains its steps."""

from typing import NamedTuple

import numpy as np
lazy import networkx as nx

from sensorimotor_agents.maps.graph.links import live_links, pair_keys
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_agents.maps.graph_view import GraphView
from sensorimotor_gym.arrays import Array

_POOR_FORECAST = 0.9
"""A map whose error is more than this share of a trivial forecast's explains nothing."""
_MANY = 0.2
_MOST_NAMED = 8


class Findings(NamedTuple):
    """What a map has found in its latest steps.

    Attributes:
        steps: The number of those.
        ignored: Whether it ignores each sensor; None if it reads a sketch of them.
        noise_share: The share of readings that it takes for outliers or misreads.
        has_distinct_places: Whether its nodes are far apart beside the noise.
        errors: The squared errors of its forecasts, of "nothing changes" and of the mean reading.
    """

    steps: int
    ignored: Array | None
    noise_share: float
    has_distinct_places: bool
    errors: Array


def describe_size(learner: GraphView) -> str:
    """Returns a sentence on the nodes, links and pieces of a map."""
    if not learner.n_nodes:
        return f"{type(learner).__name__} has learned nothing yet."
    graph: nx.Graph[int] = nx.Graph(learner.links[:, :2].tolist())
    graph.add_nodes_from(learner.node_ids.tolist())
    pieces = nx.number_connected_components(graph)
    size = f"{in_words(learner.n_nodes, 'node')} and {in_words(learner.n_links, 'link')}"
    whole = "one piece" if pieces == 1 else f"{pieces:,} pieces that no link joins"
    return f"{type(learner).__name__} has {size}, in {whole}."


def describe_findings(graph: Graph, findings: Findings) -> list[str]:
    """Returns sentences on a map's looks, sensors, glitches and forecasts, and a verdict."""
    steps, ignored, noise_share, is_distinct, (error, unchanged, constant) = findings
    nodes, lines = graph.nodes[graph.nodes["id"] != NONE], []
    if clones := np.count_nonzero(np.bincount(labels := _labels(nodes))[labels] > 1):
        lines.append(f"{clones:,} of them look like another, and are told apart by their links.")
    if ignored is None:
        lines.append(f"It pools each reading into {len(graph.gains)} values.")
    elif ignored.any():
        numbers = np.flatnonzero(ignored).tolist()
        sensors = in_words(len(numbers), "sensor")
        names = ", ".join(map(str, numbers[:_MOST_NAMED])) + ", ..." * (len(numbers) > _MOST_NAMED)
        lines.append(
            f"It ignores {sensors} as noise, drift or echoes of others ({names}, counting from 0)."
        )
    else:
        lines.append("It uses every sensor.")
    lines.append(f"It takes {noise_share:.1%} of the readings for glitches, strays or misreads.")
    if not min(unchanged, constant) > 0:
        return [*lines, "It holds too few steps that differ to say whether it explains them."]
    lines.append(
        f"On its last {steps:,} steps, its forecasts have {error / unchanged:.2f} times the "
        f'squared error of "nothing changes", and {error / constant:.2f} times that of the mean.'
    )
    return [*lines, _verdict(graph, nodes, error / min(unchanged, constant), is_distinct)]


def _verdict(graph: Graph, nodes: Array, ratio: float, is_distinct: bool) -> str:
    sources, links = live_links(graph)
    pairs = np.unique(pair_keys(sources, links["action"]), return_inverse=True)[1]
    usual, tries = np.zeros(pairs.max(initial=0) + 1), max(links["uses"].sum(), 1)
    np.maximum.at(usual, pairs, links["uses"])
    unusual, untested = 1 - usual.sum() / tries, np.count_nonzero(usual < 2) / tries
    causes = "The world may be random, or the map may need more steps to tell look-alikes apart."
    if ratio > _POOR_FORECAST or len(nodes) < 2:
        return f"The map does not explain its data: a trivial forecast does as well. {causes}"
    if untested > 2 * _MANY:
        return (
            f"The map does not explain its data yet: {untested:.0%} of the steps were the only try "
            "of their action at their node. It needs more steps."
        )
    if unusual > _MANY and is_distinct:
        return (
            f"The map does not explain all its data: {unusual:.0%} of the steps did not lead where "
            f"their action usually does. {causes}"
        )
    return "The map explains its data" + ("." if is_distinct else ", as finely as its nodes allow.")


def _labels(nodes: Array) -> Array:
    looks = np.where(nodes["value"] > 0, nodes["value"], -nodes["id"])
    return np.unique(looks, return_inverse=True)[1]


def in_words(number: int, noun: str) -> str:
    """Returns a number with its noun, in the plural unless it is 1."""
    return f"{number:,} {noun}{'s' * (number != 1)}"

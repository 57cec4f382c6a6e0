"""Growing Neural Gas, and its Equilibrium variant.

Fritzke, "A Growing Neural Gas Network Learns Topologies"; the variant is as Ontiveros and
Sutherland describe it. A node's value is its accumulated error.
"""

from typing import Any

import numpy as np

from sensorimotor_agents.maps.graph import NONE, Graph, add_node, pull, squared_distance
from sensorimotor_agents.maps.index import VACANT, nearest
from sensorimotor_agents.maps.nearness import renew_edges, split_edge
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline

SETTINGS = np.dtype(
    [
        ("winner_rate", "f8"),
        ("neighbor_rate", "f8"),
        ("insertion_interval", "i8"),
        ("split_factor", "f8"),
        ("error_decay", "f8"),
        ("max_age", "i8"),
        ("error_threshold", "f8"),
        ("quick_start", "i8"),
        ("mean_error", "f8"),
        # Rather than decay every error at each step, new errors are inflated by one plus this.
        ("inflation", "f8"),
    ]
)


@inline
def update(graph: Graph, settings: Any, observation: Array) -> int:
    """Learns one observation, and returns the slot of the node that was nearest to it."""
    graph.tally[0]["steps"] += 1
    winner, second = nearest(graph.index, observation, True)
    if second == VACANT:
        seeded = winner != VACANT and squared_distance(graph, winner, observation) == 0
        return winner if seeded else add_node(graph, observation)
    error = squared_distance(graph, winner, observation)
    graph.nodes[winner]["value"] += error * (1 + settings["inflation"])
    settings["mean_error"] += (1 - settings["error_decay"]) * (error - settings["mean_error"])

    graph.nodes[winner]["wins"] += 1
    young = settings["quick_start"] / graph.nodes[winner]["wins"]
    pull(graph, winner, observation, max(settings["winner_rate"], young))
    link = graph.nodes[winner]["first_link"] if settings["neighbor_rate"] else NONE
    while link != NONE:
        pull(graph, graph.links[link]["target"], observation, settings["neighbor_rate"])
        link = graph.links[link]["next"]
    renew_edges(graph, winner, second, settings["max_age"])

    due = graph.tally[0]["steps"] % settings["insertion_interval"] == 0
    if due and settings["mean_error"] >= settings["error_threshold"]:
        _insert(graph, settings["split_factor"])
    settings["inflation"] = (1 + settings["inflation"]) / settings["error_decay"] - 1
    if settings["inflation"] > 1e50:
        for slot in range(len(graph.nodes)):
            graph.nodes[slot]["value"] /= 1 + settings["inflation"]
        settings["inflation"] = 0
    return winner


@inline
def _insert(graph: Graph, split_factor: float) -> None:
    """Adds a node midway between the node with most error and its neighbour with most."""
    nodes, tally = graph.nodes, graph.tally[0]
    if tally["nodes"] >= tally["max_nodes"]:
        tally["refused"] += 1
        return
    worst, most = NONE, -1.0
    for slot in range(len(nodes)):
        if nodes[slot]["value"] > most and nodes[slot]["id"] != NONE:
            worst, most = slot, nodes[slot]["value"]
    partner, most, link = NONE, -1.0, nodes[worst]["first_link"]
    while link != NONE:
        neighbor, link = graph.links[link]["target"], graph.links[link]["next"]
        if nodes[neighbor]["value"] > most:
            partner, most = neighbor, nodes[neighbor]["value"]
    added = split_edge(graph, worst, partner, graph.vectors[partner])
    nodes[worst]["value"] *= split_factor
    nodes[partner]["value"] *= split_factor
    nodes[added]["value"] = nodes[worst]["value"]

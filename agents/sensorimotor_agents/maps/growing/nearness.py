"""Links both ways between the two nodes nearest to a reading (competitive Hebbian learning)."""

from sensorimotor_agents.maps.graph.index import VACANT
from sensorimotor_agents.maps.graph.links import add_link, find_link, remove_link
from sensorimotor_agents.maps.graph.nodes import (
    NONE,
    Graph,
    add_node,
    remove_node,
    squared_distance,
)
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.compiling import inline, subroutine


@subroutine
def connect(graph: Graph, one: int, other: int) -> None:
    """Joins two nodes by a pair of links, whose ages add up to that of the edge."""
    there = add_link(graph, one, other, NONE)
    back = add_link(graph, other, one, NONE)
    graph.links[there]["twin"] = back
    graph.links[back]["twin"] = there


@subroutine
def disconnect(graph: Graph, one: int, other: int) -> None:
    """Removes the edge between two nodes, if there is one."""
    link = find_link(graph, one, other, NONE)
    if link != NONE:
        remove_link(graph, other, graph.links[link]["twin"])
        remove_link(graph, one, link)


@inline
def renew_edges(graph: Graph, winner: int, second: int, max_age: int) -> None:
    """Renews the edge to the runner-up, ages the winner's others, and prunes what is too old."""
    links = graph.links
    joined = False
    link = graph.nodes[winner]["first_link"]
    while link != NONE:
        record, twin = links[link], links[links[link]["twin"]]
        neighbor, link = record["target"], record["next"]
        record["age"] += 1
        if neighbor == second:
            record["age"] = 0
            twin["age"] = 0
            joined = True
        elif record["age"] + twin["age"] > max_age:
            disconnect(graph, winner, neighbor)
            if graph.nodes[neighbor]["first_link"] == NONE:
                remove_node(graph, neighbor)
    if not joined:
        connect(graph, winner, second)


@inline
def split_edge(graph: Graph, one: int, other: int, towards: Array) -> int:
    """Puts a node on the edge between two, midway from `one` to `towards`, if there is room."""
    for axis in range(len(towards)):
        graph.query[axis] = (graph.vectors[one, axis] + towards[axis]) / 2
    added = add_node(graph, graph.query)
    if added != NONE:
        disconnect(graph, one, other)
        connect(graph, added, one)
        connect(graph, added, other)
    return added


@inline
def seed_node(graph: Graph, winner: int, observation: Array) -> int:
    """Returns the node of an observation while there are fewer than two, adding it if it is new."""
    if winner != VACANT and squared_distance(graph, winner, observation) == 0:
        return winner
    return add_node(graph, observation)

"""Directed links between successive winners, which age and are pruned (Algorithm 1, 23 to 29)."""

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.graph.links import add_link, remove_link
from sensorimotor_agents.maps.graph.nodes import NONE, Graph, remove_node
from sensorimotor_gym.compiling import inline, subroutine

_STARTS_THAT_CONFIRM = 2


@inline
def record_step(
    graph: Graph, source: int, target: int, action: int, max_age: int, by_evidence: bool
) -> None:
    """Creates or renews the link just travelled. Renewing it ages its rivals.

    In the paper the rivals are all the links from `source` to other nodes. With `by_evidence` they
    are only those of the same action, which this step contradicts; and a node that no link leads
    to any more is retired, whether or not links leave it.
    """
    if source == NONE:
        # No link need lead to a place where episodes start, so those are counted.
        graph.nodes[target]["starts"] += action == START
        return
    links = graph.links
    known = False
    travelled = False
    link = graph.nodes[source]["first_link"]
    while link != NONE:
        same_action = links[link]["action"] == action
        if links[link]["target"] == target and (same_action or not by_evidence):
            links[link]["age"], known = 0, True
            links[link]["uses"] += same_action
            travelled |= same_action
        link = links[link]["next"]
    if not travelled:
        links[add_link(graph, source, target, action)]["uses"] = 1
    stale = False
    link = graph.nodes[source]["first_link"] if known else NONE
    while link != NONE:
        record = links[link]
        record["age"] += (record["target"] != target) & (
            (record["action"] == action) | (not by_evidence)
        )
        stale |= record["age"] > max_age
        link = record["next"]
    if stale:
        _prune(graph, source, target, max_age, by_evidence)


@inline
def leads_to_neighbor(graph: Graph, source: int, link: int) -> bool:
    """Picks one link to each other node, though several actions may lead there."""
    target, first = graph.links[link]["target"], graph.nodes[source]["first_link"]
    while graph.links[first]["target"] != target:
        first = graph.links[first]["next"]
    return bool(first == link and target != source)


@subroutine
def _prune(graph: Graph, source: int, winner: int, max_age: int, by_evidence: bool) -> None:
    """Removes the old links of `source`, then every node that this leaves lonely, in turn."""
    nodes, doomed, slot = graph.nodes, NONE, source
    while slot != NONE:
        link = nodes[slot]["first_link"]
        while link != NONE:
            target = graph.links[link]["target"]
            following = graph.links[link]["next"]
            if slot != source or graph.links[link]["age"] > max_age:
                remove_link(graph, slot, link)
                in_use = target in (slot, source, winner)
                if not in_use and _is_lonely(graph, target, by_evidence):
                    nodes[target]["next"] = doomed
                    doomed = target
            link = following
        if slot != source:
            remove_node(graph, slot)
        slot = doomed
        if doomed != NONE:
            doomed = nodes[doomed]["next"]


@inline
def _is_lonely(graph: Graph, slot: int, by_evidence: bool) -> bool:
    node = graph.nodes[slot]
    if by_evidence:
        return bool(node["incoming"] == 0 and node["starts"] < _STARTS_THAT_CONFIRM)
    return bool(node["incoming"] == 0 and node["first_link"] == NONE)

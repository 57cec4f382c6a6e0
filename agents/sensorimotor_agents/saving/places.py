"""What the file of a curious agent holds of its map and its plan."""

import numpy as np

from sensorimotor_agents.core.streams import MAX_MAGNITUDE
from sensorimotor_agents.curiosity.places import ENDING, Places, no_places
from sensorimotor_agents.curiosity.planner import Plan
from sensorimotor_agents.maps.graph.nodes import live_slots
from sensorimotor_agents.saving.archive import Archive, require
from sensorimotor_agents.saving.graph import read_graph, write_graph

_MAP = "places/"


def sync_plan(archive: Archive, plan: Plan) -> Plan:
    """Returns the plan, having stored or read it. A file that has none leaves it empty."""
    if archive.is_reading and "plan/steps" not in archive:
        return plan
    for name in ("steps", "remap_at", "replan_at", "hope", "restart"):
        archive.sync(f"plan/{name}", plan.tally[name].reshape(()))
    steps, n_moves = plan.tally["steps"][0], plan.outlook.shape[1]
    archive.sync("plan/move", plan.moves[:steps], ENDING, n_moves - 1)
    for name in ("before", "after"):
        limit = MAX_MAGNITUDE**2
        archive.sync(f"plan/{name}", getattr(plan, name)[:steps], -limit, limit)
    room = archive.sync_count("plan/room", len(plan.places.readings), 1, len(plan.values))
    if archive.is_reading:
        plan = plan._replace(places=_read_places(archive, len(plan.reading), room, n_moves))
    else:
        write_graph(own := Archive(), plan.places.graph)
        archive.arrays |= {_MAP + name: array for name, array in own.arrays.items()}
    count = plan.places.graph.tally["nodes"][0]
    archive.sync("plan/axes", plan.places.axes)
    archive.sync("plan/origin", plan.places.origin)
    archive.sync("plan/readings", plan.places.readings[:count])
    archive.sync("plan/values", plan.values[:count])
    return plan


def _read_places(archive: Archive, sensors: int, room: int, n_moves: int) -> Places:
    own = Archive({k.removeprefix(_MAP): v for k, v in archive.arrays.items() if _MAP in k})
    places = no_places(sensors, room)
    graph = read_graph(own, places.graph, n_moves)
    # A node's slot is also its row in the values, so slots must be given out in order.
    slots = np.append(live_slots(graph), own.integers("resume/graph/free_node_slots", (None,)))
    require((slots == np.arange(len(slots))).all(), "the places are out of order")
    require(not graph.tally["refusal"][0], "a planner's map is never at its limit")
    return places._replace(graph=graph)

"""Writes the map of a log as files that other programs open."""

import re
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from sensorimotor_agents.core.spreadsheets import write_csv
from sensorimotor_agents.logs.plotting import plot_map
from sensorimotor_agents.logs.reading import Log
from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_gym.arrays import Array
from sensorimotor_gym.files import replacing


def write_results(
    learner: SensorimotorMap, log: Log, nodes: Array, axes: list[int], out: Path
) -> None:
    """Writes `map.npz`, `nodes.csv`, `map.graphml` and `map.png`. `nodes` has each step's node."""
    learner.save(out / "map.npz")
    actions = np.where(log.has_action, np.array(log.action_names, object)[log.actions], "")
    write_csv(pd.DataFrame({"row": log.lines, "action": actions, "node": nodes}), out / "nodes.csv")
    names = [_printable(name) for name in log.sensor_names]
    names = [name if names.count(name) == 1 else f"{name} {n + 1}" for n, name in enumerate(names)]
    with replacing(out / "map.graphml") as file:
        nx.write_graphml(_named_graph(learner, names, log.action_names), file)
    with replacing(out / "map.png") as file:
        plot_map(learner, log, names, nodes, axes).savefig(file, format="png", dpi=110)


def _named_graph(learner: SensorimotorMap, sensors: list[str], actions: list[str]) -> Any:
    learned: Any = learner.to_networkx()
    graph: Any = nx.MultiDiGraph()
    for node, prototype in learned.nodes(data="prototype"):
        graph.add_nodes_from([(node, dict(zip(sensors, prototype.tolist(), strict=True)))])
    # An edge's key becomes its id, which GraphML needs to be unique in the whole file.
    for number, (source, target, values) in enumerate(learned.edges(data=True)):
        named = {key: _printable(actions[n]) for key, n in values.items()}
        graph.add_edge(source, target, f"e{number}", **named)
    return graph


def _printable(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)

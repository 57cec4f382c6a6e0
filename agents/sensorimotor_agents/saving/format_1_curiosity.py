"""The part of the migration from format 1 that concerns curious agents."""

from typing import Any

import numpy as np

from sensorimotor_agents.saving.archive import Archive
from sensorimotor_agents.saving.format_1_maps import migrate_graph


def migrate_curious_agent(old: Any, new: Archive) -> dict[str, Any]:
    """Stores an agent's arrays, and returns its settings."""
    mind, stance = old._mind, old._stance
    rows = len(np.trim_zeros(mind.owners != -1, "b"))
    new.put("regions", n_rows=rows, id=mind.owners[:rows])
    new.put("sensors", low=mind.ranges[0], high=mind.ranges[1])
    for part in (mind.regions, mind.experts, mind.progress):
        _PARTS[part._class](part, new, rows)
    record, size = mind.settings[0], len(mind.history)
    history = mind.history[np.arange(max(0, record["steps"] - size), record["steps"]) % size]
    new.put("history", n_steps=record["steps"], error=history[:, 0], progress=history[:, 1])
    new.put("history", region=history[:, 2], command=history[:, 3:])
    status = stance.status[0]
    new.put("resume/stream", key=status["key"], n_draws=status["draws"])
    new.put("resume/stream", random_steps_left=status["run_left"], command=stance.command)
    new.put("resume/stream", context=stance.context, memory=stance.memory)

    settings = {"window": old.window, "history_size": size, "seed": old.seed}
    settings |= {n: record[n].item() for n in ("random_action_rate", "random_run", "candidates")}
    for role in ("regions", "experts", "progress"):
        fields = dict(vars(getattr(old, role)))
        settings[role] = {"class": fields.pop("_class"), "settings": fields}
    return settings


def _gas(gas: Any, new: Archive, rows: int) -> None:
    migrate_graph(gas.graph, new)
    new.put(
        "rule", mean_error=gas.settings[0]["mean_error"], inflation=gas.settings[0]["inflation"]
    )


def _tree(tree: Any, new: Archive, rows: int) -> None:
    count = tree.tally[0]["regions"]
    branches, leaves = tree.branches[: 2 * count - 1], tree.leaves[:count]
    new.put("tree", n_regions=count, axis=branches["axis"], cut=branches["cut"])
    new.put("tree", lower_child=branches["lower"], leaf=leaves["branch"], visits=leaves["visits"])
    new.put(
        "tree",
        squared_errors=leaves["squares"],
        box=tree.boxes[:count],
        histogram=tree.bins[:count],
    )
    new.put("resume/tree", limit_warning=tree.tally[0]["refusal"])


def _networks(networks: Any, new: Archive, rows: int) -> None:
    lower, upper = networks.lower[:rows], networks.upper[:rows]
    new.put("experts", hidden_weights=lower[:, 0], hidden_average=lower[:, 1])
    new.put("experts", output_weights=upper[:, 0], output_average=upper[:, 1])
    new.put("experts", n_updates=networks.lessons[:rows])
    new.put("resume/experts", key=networks.key.reshape(()))


def _memory(net: Any, new: Archive, rows: int) -> None:
    for name in ("cell", "head", "readout"):
        weights, _, first, second, average = getattr(net, name).state
        new.put("experts", **{f"{name}_weights": weights, f"{name}_average": average})
        new.put(
            "resume/experts", **{f"{name}_first_moment": first, f"{name}_second_moment": second}
        )
    steps, key = net.settings[0]["steps"], net.settings[0]["key"]
    new.put("experts", local_weights=net.local[:rows], input_moments=net.moments, n_steps=steps)
    new.put(
        "resume/experts", key=key, replay=net.replay[:steps], replay_next_step=net.following[:steps]
    )


def _windows(windows: Any, new: Archive, rows: int) -> None:
    new.put("progress", errors=windows.errors[:rows], visits=windows.visits[:rows])
    new.put("progress", interest=windows.progress[:rows])


def _trends(trends: Any, new: Archive, rows: int) -> None:
    regions = trends.regions[:rows]
    new.put("progress", visits=regions["visits"], interest=regions["interest"])
    new.put("progress", recent_error=regions["recent"], overall_error=regions["overall"])
    new.put("progress", outcome_variance=regions["variance"], mean_outcome=trends.means[:rows])


_PARTS = {
    "Gas": _gas,
    "Tree": _tree,
    "Networks": _networks,
    "Memory": _memory,
    "ErrorWindows": _windows,
    "Trends": _trends,
}

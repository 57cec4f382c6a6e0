"""The part of the migration from format 1 that concerns curious agents."""

from typing import Any

import numpy as np

from sensorimotor_agents.saving.archive import Archive
from sensorimotor_agents.saving.format_1_maps import migrate_graph
from sensorimotor_agents.saving.format_1_memory import migrate_memory


def migrate_curious_agent(old: Any, new: Archive) -> dict[str, Any]:
    """Stores an agent's arrays, and returns its settings."""
    mind, stance = old._mind, old._stance
    rows = len(np.trim_zeros(mind.owners != -1, "b"))
    new.put("regions", n_rows=rows, id=mind.owners[:rows])
    new.put(
        "sensors", low=mind.ranges[0], high=mind.ranges[1], extremes=mind.ranges.repeat(2, axis=0)
    )
    for part in (mind.regions, mind.experts, mind.progress):
        if part._class != "Memory":
            _PARTS[part._class](part, new, rows)
    record, size = mind.settings[0], len(mind.history)
    history = mind.history[np.arange(max(0, record["steps"] - size), record["steps"]) % size]
    new.put("history", n_steps=record["steps"], error=history[:, 0], progress=history[:, 1])
    new.put("history", region=history[:, 2], command=history[:, 3:])
    status = stance.status[0]
    new.put("resume/stream", key=status["key"], n_draws=status["draws"])
    new.put("resume/stream", random_steps_left=status["run_left"], command=stance.command)
    new.put("resume/stream", context=stance.context, memory=stance.memory)
    if mind.experts._class == "Memory":
        migrate_memory(mind.experts, new, rows, mind.ranges, old.window)
        for name in new.arrays.keys() & {"tree/squared_errors", "tree/histogram"}:
            new.arrays[name] *= 0  # Its tree is now cut by the variance that it forecasts.

    settings = {"window": old.window, "history_size": size, "seed": old.seed}
    settings |= {n: record[n].item() for n in ("random_action_rate", "random_run", "candidates")}
    for role in ("regions", "experts", "progress"):
        fields = dict(vars(getattr(old, role)))
        settings[role] = {"class": fields.pop("_class"), "settings": fields}
        if settings[role]["class"] == "MemoryExperts":
            fields["learning_rate"] = min(fields["learning_rate"], 1)
        elif settings[role]["class"] == "ReducibleError":
            fields["optimism"] *= 0.7 / 3  # The ratio of the defaults.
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


def _windows(windows: Any, new: Archive, rows: int) -> None:
    new.put("progress", errors=windows.errors[:rows], visits=windows.visits[:rows])
    new.put("progress", interest=windows.progress[:rows])


def _trends(trends: Any, new: Archive, rows: int) -> None:
    """A region keeps its interest until its next visit, when its falls begin to be measured."""
    unmeasured = "visits", "fall", "change", "latest", "loss"
    new.put("progress", **dict.fromkeys(unmeasured, np.zeros(rows)))
    new.put("progress", interest=trends.regions[:rows]["interest"])


_PARTS = {
    "Gas": _gas,
    "Tree": _tree,
    "Networks": _networks,
    "ErrorWindows": _windows,
    "Trends": _trends,
}

"""The part of the migration from format 1 that concerns BeliefMap.

Its nodes and links stay as they are. Its two Gaussian noises become the inliers and the outliers,
and its shifts the motion model. Steps that were still waiting to be learned from are passed over.
"""

from typing import Any

import numpy as np

from sensorimotor_agents.maps.graph.clustering import find_clusters, nearest_two
from sensorimotor_agents.saving.archive import Archive

_ROWS, _NEW_PLACES, _START_NODES, _STATISTICS, _YOUNG = 16, 12, 64, 12, 1000
_STUDENT_SCALE = 0.6
"""The scale of the t-distribution that is most like a Gaussian of variance 1."""


def migrate_model(old: Any, new: Archive) -> None:
    """Stores the model and the schedule, and adapts the graph that has been stored."""
    model, kept, arrays = old._model, old._reviewer.kept, new.arrays
    numbers, gains, prototypes = model.numbers[0], arrays["graph/gain"], arrays["nodes/prototype"]
    sources = np.searchsorted(arrays["nodes/id"], arrays["links/source"])
    order = np.lexsort([arrays["links/action"], sources])  # The links of a pair now lie together.
    for name in (
        *(name for name in arrays if name.startswith("links/")),
        "resume/graph/link_slots",
    ):
        arrays[name] = arrays[name][order]
    if numbers["look_alikes"]:
        means = find_clusters(
            prototypes, np.ones(len(prototypes), bool), 2 * gains, len(prototypes), 1
        )
        new.put("nodes", value=nearest_two(means, gains, prototypes)[:, 0] + 1.0)
    steps = max(
        int(arrays["nodes/wins"].sum() / max(numbers["tight_share"], 0.01)),
        kept.size if kept else _YOUNG,
    )
    steps = kept.size if kept and kept.size < _YOUNG else steps
    new.put("resume/graph", steps=steps)
    new.put(
        "model",
        picture_shape=np.zeros(0, int),
        n_sensors=len(gains),
        inlier_variance=numbers["tight"],
        outlier_variance=numbers["wide"] * _STUDENT_SCALE,
        outlier_share=1 - numbers["tight_share"],
        misread_share=0.0,
        shifts=np.where(model.sightings[:, None] > 0, model.shifts, np.nan)[:, None],
        outcomes=model.outcomes,
        shift_variance=numbers["drift"],
        birth_variance=4 * max(np.square(np.ptp(prototypes, axis=0) * gains).mean(), 1),
        miss_share=min(max(numbers["slip"], 0.02), 1),
        least_link_share=0.15,
    )
    starts = np.argsort(-arrays["nodes/starts"], kind="stable")[:_START_NODES]
    due = steps + min(max(steps // 2, 1), _YOUNG)
    new.put("resume/review", start_slots=arrays["resume/graph/node_slots"][starts])
    new.put("resume/review", statistics=np.zeros(_STATISTICS), log_likelihood=-np.inf)
    new.put("resume/review", is_splitting=int(old._reviewer.partly_split and old._reviewer.active))
    new.put("resume/review", steps=steps, failures=0, rests=0, check=due, review=due)
    new.put("map", revisions=0)


def migrate_beam(old: Any, section: str, new: Archive) -> None:
    """Stores a stream's present hypotheses."""
    now, sizes = int(old.clock[0]["now"]), np.zeros(_ROWS, int)
    row = now % _ROWS
    records, points = old.guesses[row, : old.sizes[row]], old.points[row, : old.sizes[row]]
    numbers = np.cumsum(records["slot"] == -1)
    kept = (records["slot"] != -1) | (numbers <= _NEW_PLACES)
    records, points, numbers = records[kept], points[kept], numbers[kept]
    sizes[row], is_new = len(records), records["slot"] == -1
    new.put(section, step=now, learned_step=now, n_hypotheses=sizes, observation=old.readings)
    new.put(section, previous_action=old.arrivals, log_misread=np.full(_ROWS, -np.inf))
    new.put(section, place_position=points[is_new], place_variance=records["doubt"][is_new])
    new.put(
        section,
        hypothesis_slot=records["slot"],
        hypothesis_id=np.where(is_new, numbers - 1, records["id"]),
        hypothesis_chance=np.exp(np.minimum(records["log_weight"], 0)),
        hypothesis_parent=np.zeros(len(records), int),
        hypothesis_jumped=np.zeros(len(records), int),
    )

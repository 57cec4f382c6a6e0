"""What the file of a BeliefMap holds beyond its graph."""

from typing import Any

import numpy as np

from sensorimotor_agents.core.streams import START
from sensorimotor_agents.maps.belief.beam import LAG, ROWS, WIDTH, Beam, new_beam
from sensorimotor_agents.maps.belief.model import new_model
from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.saving.archive import Archive, require

# name in the file: (field, lowest, highest)
_NUMBERS: dict[str, tuple[str, float | None, float | None]] = {
    "inlier_variance": ("tight", 1e-300, 1e300),
    "outlier_variance": ("wide", 1e-300, 1e300),
    "inlier_share": ("tight_share", 1e-9, 1 - 1e-9),
    "shift_variance": ("drift", 0, 1e300),
    "slip_probability": ("slip", 0, 1),
    "log_background": ("log_background", None, None),
    "n_readings": ("readings", 0, None),
    "n_first_tries": ("first_tries", 0, None),
    "n_starts": ("starts", 0, None),
    "n_surprises": ("surprises", 0, None),
    "is_scattered": ("scattered", 0, 1),
    "is_blurred": ("blurred", 0, 1),
    "has_look_alikes": ("look_alikes", 0, 1),
}
_HYPOTHESES: dict[str, tuple[str, int | None, int | None]] = {
    "slot": ("slot", NONE, None),
    "id": ("id", NONE, None),
    "parent": ("parent", 0, WIDTH - 1),
    "log_weight": ("log_weight", None, None),
    "log_weight_via_parent": ("log_via_parent", None, None),
    "variance": ("doubt", None, None),
}


def sync_model(archive: Archive, learner: Any) -> None:
    """Stores the model and the schedule of reviews or, in reading, fills a new map's."""
    if archive.is_reading:
        rows = len(archive.floats("model/shifts", (None, learner._sensors)))
        require(0 < rows <= max(learner.actions_seen, 1), "model/shifts needs a row for an action")
        learner._model = new_model(rows, learner._sensors)
    model, reviewer = learner._model, learner._reviewer
    for name, (field, low, high) in _NUMBERS.items():
        archive.sync(f"model/{name}", model.numbers[field].reshape(()), low, high)
    archive.sync("model/n_actions", model.numbers["actions"].reshape(()), 0, len(model.shifts))
    archive.sync("model/outcomes", model.outcomes, 1e-9, 2)
    archive.sync("model/shifts", model.shifts)
    archive.sync("model/shift_counts", model.sightings, 0)
    for name in ("active", "calibrated", "partly_split"):
        flag = archive.sync_count(f"resume/review/{name}", getattr(reviewer, name), 0, 1)
        setattr(reviewer, name, bool(flag))
    size = 0 if reviewer.kept is None else reviewer.kept.size
    reviewer.due = archive.sync_count("resume/review/due", reviewer.due, size + 1)
    most = reviewer.due - size if reviewer.active else 2**31
    learner._until_upkeep = archive.sync_count(
        "resume/review/steps_to_pruning", learner._until_upkeep, 1, most
    )
    learner._spared_from_id = archive.sync_count(
        "resume/review/first_spared_id", learner._spared_from_id, -2
    )


def sync_beam(archive: Archive, section: str, learner: Any, beam: Beam | None) -> Beam:
    """Returns a stream's hypotheses of its last few steps, having stored or read them."""
    beam = beam or new_beam(learner._sensors)
    archive.sync(f"{section}/step", beam.clock["now"].reshape(()))
    now = int(beam.clock["now"][0])
    archive.sync(
        f"{section}/learned_step", beam.clock["learned"].reshape(()), max(now - LAG - 1, 0), now
    )
    archive.sync(f"{section}/observation", beam.readings)
    archive.sync(
        f"{section}/previous_action", beam.arrivals, START, max(learner.actions_seen - 1, 0)
    )
    archive.sync(f"{section}/n_hypotheses", beam.sizes, 0, WIDTH)
    used = np.arange(WIDTH) < beam.sizes.reshape(ROWS, 1)
    records, points = beam.guesses[used], beam.points[used]
    for name, (field, low, high) in _HYPOTHESES.items():
        archive.sync(f"{section}/hypothesis_{name}", records[field], low, high)
    archive.sync(f"{section}/hypothesis_position", points)
    require(((records["slot"] == NONE) == (records["id"] == NONE)).all(), "a slot needs an id")
    beam.guesses[used], beam.points[used] = records, points
    return beam

"""What the file of a BeliefMap holds beyond its graph."""

from typing import Any

import numpy as np

from sensorimotor_agents.core.sketching import new_sketcher
from sensorimotor_agents.core.streams import MAX_SENSORS, START
from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.emission import SETTINGS, STATISTICS, new_noise
from sensorimotor_agents.maps.belief.model import ROWS, Beam, derived, new_beam, new_model
from sensorimotor_agents.maps.belief.motion import Motion
from sensorimotor_agents.maps.graph.nodes import NONE, live_slots
from sensorimotor_agents.saving.archive import MAX_COUNT, Archive, require
from sensorimotor_gym.arrays import Array

_HUGE = 1e300
_BOUNDS = {"birth_variance": (1e-300, _HUGE), "miss_share": (0, 1), "least_link_share": (0, 1)}


def sync_shape(archive: Archive, learner: Any) -> None:
    """Stores the shape of a reading that is sketched or, in reading, makes a new map sketch it."""
    if not archive.is_reading:
        archive.put(
            "model", picture_shape=np.array(learner._shape if learner._sketcher else (), int)
        )
    elif shape := tuple(archive.integers("model/picture_shape", (None,), 1, MAX_SENSORS).tolist()):
        require(np.prod(shape, dtype=float) <= MAX_SENSORS, "model/picture_shape is too large")
        sketcher = learner._sketcher = new_sketcher(shape)
        require(sketcher and sketcher.size == learner._sensors, "the nodes are no such sketches")
        learner._shape, learner._sensors = shape, int(np.prod(shape))


def sync_model(archive: Archive, learner: Any) -> None:
    """Stores the model and the schedule of reviews or, in reading, fills a new map's."""
    graph, (sensors, pixels) = learner._graph, learner._sizes()
    if archive.is_reading:
        learner._model = _read_model(archive, learner, sensors, pixels)
    model, schedule, slots = learner._model, learner._schedule, live_slots(graph)
    if not archive.is_reading:
        archive.put("model", **{name: model.noise[name][0] for name in SETTINGS})
        archive.put("model", shifts=model.motion.shifts, outcomes=model.motion.outcomes)
        archive.put("model", shift_variance=model.motion.variance[0])
        archive.put("resume/review", start_slots=model.start_slots)
    for name, (low, high) in _BOUNDS.items():
        archive.sync(f"model/{name}", model.bounds[name].reshape(()), low, high)
    sums = model.statistics.view(np.float64)
    archive.sync("resume/review/statistics", sums)
    require(
        not (np.delete(sums, STATISTICS.descr.index(("log_likelihood", "<f8"))) < 0).any(),
        "a sum is negative",
    )
    if pixels:
        pictures = model.album[slots]
        archive.sync("nodes/picture", pictures[:, :-1])
        archive.sync("nodes/picture_weight", pictures[:, -1], 0, priors.MOST_READINGS)
        model.album[slots] = pictures
    limits = {"steps": (learner._kept.size,), "failures": (), "rests": ()}
    for name in ("steps", "failures", "rests", "check", "review"):
        span = limits.get(name, (schedule.steps + 1, schedule.steps + priors.KEPT_STEPS))
        setattr(
            schedule,
            name,
            archive.sync_count(f"resume/review/{name}", getattr(schedule, name), *span),
        )
    schedule.is_splitting = bool(
        archive.sync_count("resume/review/is_splitting", schedule.is_splitting, 0, 1)
    )
    level = np.array(schedule.log_likelihood)
    archive.sync("resume/review/log_likelihood", level)
    schedule.log_likelihood = float(level)


def _read_model(archive: Archive, learner: Any, sensors: int, pixels: int) -> Any:
    graph = learner._graph
    nodes = graph.nodes[live_slots(graph)]
    require(len(nodes) and np.isfinite(nodes["value"]).all(), "the graph needs nodes with looks")
    require(((nodes["variance"] >= 0) & (nodes["variance"] < _HUGE)).all(), "a variance is unsound")
    require((nodes["wins"] <= MAX_COUNT).all(), "nodes/wins is too large")
    require(
        np.isfinite(graph.gains).all() and graph.gains.min() >= 0 < graph.gains.max(),
        "graph/gain is unsound",
    )
    spans = [(1, sensors), (1e-300, _HUGE), (1e-300, _HUGE), (0, 1), (0, 1)]
    noise = (
        archive.floats(f"model/{n}", (), *span) for n, span in zip(SETTINGS, spans, strict=True)
    )
    shifts = archive.floats("model/shifts", (None, None, sensors))
    require(
        shifts.shape[1] in (1, sensors + 1),
        "model/shifts needs a constant row, or one more for each sensor",
    )
    outcomes = archive.floats("model/outcomes", (4,), 1e-9, 2)
    motion = Motion(
        shifts, outcomes, archive.floats("model/shift_variance", (), 0, _HUGE).reshape(1)
    )
    starts = archive.integers("resume/review/start_slots", (None,), 0, len(graph.nodes) - 1)
    model = new_model(graph, pixels)._replace(motion=motion, start_slots=starts)
    return derived(graph, new_noise(*map(float, noise)), *model[1:6])


def sync_beam(archive: Archive, section: str, learner: Any, beam: Beam | None) -> Beam:
    """Returns a stream's hypotheses of its last few steps, having stored or read them."""
    beam = beam or new_beam(*learner._sizes())

    def sync(name: str, values: Array, *span: float) -> None:
        archive.sync(f"{section}/{name}", values, *span)

    sync("step", beam.clock["now"].reshape(()))
    now = int(beam.clock["now"][0])
    sync("learned_step", beam.clock["learned"].reshape(()), max(now - priors.LAG - 1, 0), now)
    sync("observation", beam.readings)
    if beam.pictures.size:
        sync("picture", beam.pictures)
    sync("previous_action", beam.steps["previous_action"], START, max(learner.actions_seen - 1, 0))
    sync("log_misread", beam.steps["log_misread"])
    sync("n_hypotheses", beam.steps["size"], 0, priors.WIDTH)
    used = np.arange(priors.WIDTH) < beam.steps["size"].reshape(ROWS, 1)
    records = beam.hypotheses[used]
    spans = {
        "slot": (NONE,),
        "id": (),
        "chance": (0, 1),
        "parent": (0, priors.WIDTH - 1),
        "jumped": (0, 1),
    }
    for name, span in spans.items():
        sync(f"hypothesis_{name}", records[name], *span)
    is_new = records["slot"] == NONE
    places = np.nonzero(used)[0][is_new], records["id"][is_new]
    require((places[1] < priors.NEW_PLACES).all(), "a hypothesis has no such place")
    points, variances = beam.points[places], beam.places["variance"][places]
    sync("place_position", points)
    sync("place_variance", variances, 0, _HUGE)
    beam.hypotheses[used], beam.points[places], beam.places["variance"][places] = (
        records,
        points,
        variances,
    )
    return beam

"""The hidden Markov model beside its graph, and the belief of a stream.

A node is a state, and its links count its transitions. Nodes with the same `value` above zero are
clones, which share a look. A node's `wins` count its inliers, and `variance` is its prototype's.
"""

from typing import NamedTuple

import numpy as np

from sensorimotor_agents.maps.belief import priors
from sensorimotor_agents.maps.belief.emission import STATISTICS, new_noise
from sensorimotor_agents.maps.belief.motion import Motion, no_motion
from sensorimotor_agents.maps.graph.nodes import NONE, Graph
from sensorimotor_agents.maps.graph.pairs import Pairs, index_pairs, rings_of
from sensorimotor_gym.arrays import Array

ROWS = priors.LAG + 2
_WAY = [("parent", "i4"), ("jumped", "i4")]  # the likeliest way here, and whether it was a jump
CANDIDATE = np.dtype([("prior", "f8"), ("via_parent", "f8"), ("log_likelihood", "f8"), *_WAY])
PLACE = np.dtype([("variance", "f8"), ("log_weight", "f8"), ("log_via_parent", "f8"), *_WAY])
HYPOTHESIS = np.dtype([("slot", "i8"), ("id", "i8"), ("chance", "f8"), *_WAY])
STEP = np.dtype([("size", "i8"), ("previous_action", "i8"), ("log_misread", "f8")])
CLOCK = np.dtype([("now", "i8"), ("learned", "i8"), ("log_likelihood", "f8")])
WORK = np.dtype([("log_best", "f8"), ("n_reached", "i8"), ("n_places", "i8"), ("n_starts", "i8")])
BOUNDS = np.dtype([("birth_variance", "f8"), ("miss_share", "f8"), ("least_link_share", "f8")])


class Model(NamedTuple):
    """What has been learned of a world as a whole, and the tables that keep a step's cost flat."""

    noise: Array  # one record of NOISE
    motion: Motion
    bounds: Array  # one record: how far a birth may be, how often links miss, which are shown
    start_slots: Array  # the nodes at which episodes most often begin
    statistics: Array  # one record, for the steps since the last review
    album: Array  # if readings are sketches, each slot's mean picture and then its weight
    pairs: Pairs  # this and the rest are derived from the graph
    clones: Array  # for each slot, the next in the ring of those with its look
    candidates: Array  # scratch: a CANDIDATE for each slot, whose prior is 0 between steps
    reached: Array  # scratch: the slots that the present step has reached
    work: Array  # one record


def new_model(graph: Graph, pixels: int = 0) -> Model:
    """Returns the model of a world of which nothing is known."""
    sensors, album = len(graph.gains), np.zeros((0, pixels and pixels + 1), np.float32)
    bounds = np.array([(1 / priors.CUTOFF, priors.MISS, priors.LIKELY)], BOUNDS)
    learned = new_noise(sensors), no_motion(sensors), bounds, np.zeros(0, np.int64)
    return derived(graph, *learned, np.zeros(1, STATISTICS), album)


def derived(graph: Graph, *learned: Array | Motion) -> Model:
    """Returns a model's first six parts with the tables of a graph, which serve until it grows."""
    nodes, album = graph.nodes, np.asarray(learned[5])
    live, work = nodes["id"] != NONE, np.zeros(1, WORK)
    album = (
        np.pad(album, [(0, len(nodes) - len(album)), (0, 0)]) if len(album) < len(nodes) else album
    )
    album[~live, -1:], work["n_starts"] = 0, nodes["starts"][live].sum()
    scratch = np.zeros(len(nodes), CANDIDATE), np.zeros(len(nodes), np.int64), work
    tables = index_pairs(graph), rings_of(nodes["value"] * live), *scratch
    return Model._make((*learned[:5], album, *tables))


class Beam(NamedTuple):
    """A stream's hypotheses at each of its last few steps, best first. Step t has row t % ROWS."""

    clock: Array  # one record: the present step, the last one learned, the present likelihood
    steps: Array  # a STEP for each row
    hypotheses: Array  # a place with no node has NONE for its slot, and its number for its id
    places: Array  # those places, shape (ROWS, NEW_PLACES)
    points: Array  # where they are
    readings: Array
    pictures: Array  # the raw readings, if the others are sketches
    point: Array  # scratch


def new_beam(sensors: int, pixels: int = 0) -> Beam:
    """Returns the beam of a stream that has not begun."""
    places = ROWS, priors.NEW_PLACES
    records = np.zeros(1, CLOCK), np.zeros(ROWS, STEP), np.zeros((ROWS, priors.WIDTH), HYPOTHESIS)
    points = np.zeros(places, PLACE), np.zeros((*places, sensors)), np.zeros((ROWS, sensors))
    return Beam(*records, *points, np.zeros((ROWS, pixels), np.float32), np.zeros(sensors))


class Trace(NamedTuple):
    """What is recorded of each step of a stream. An array with no rows records nothing."""

    ids: Array  # the nodes of its best hypotheses
    chances: Array  # theirs; 0 where there are fewer
    log_likelihoods: Array  # of its reading, given the steps before
    path: Array  # its slot on the likeliest path, with hindsight
    points: Array  # where that path is, if it has no node


def new_trace(steps: int = 0, width: int = 0, path: int = 0, sensors: int = 0) -> Trace:
    """Returns a trace of that many steps' beliefs, and of a path of that length."""
    beliefs = np.full((steps, width), NONE), np.zeros((steps, width)), np.zeros(steps)
    return Trace(*beliefs, np.full(path, NONE), np.zeros((path, sensors)))

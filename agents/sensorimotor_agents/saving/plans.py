"""The plans that a MapAgent is following, which its file holds so that it resumes exactly."""

import numpy as np

from sensorimotor_agents.maps.graph.nodes import NONE
from sensorimotor_agents.planning.anchors import Anchors
from sensorimotor_agents.planning.behavior import BehaviorPolicy
from sensorimotor_agents.planning.best_episode import BestEpisode
from sensorimotor_agents.planning.mdp import Mdp
from sensorimotor_agents.planning.smooth_plan import SmoothPlan
from sensorimotor_agents.planning.uncertainty import Uncertainty
from sensorimotor_agents.saving.archive import MAX_COUNT, Archive, as_table, require

_BEST = "resume/best_episode"
_EPISODES = "trusted", "candidate", "shortcut", "current"
_COUNTS = "is_repeatable", "confirmations", "is_replay", "since_check"


def write_plans(archive: Archive, behavior: BehaviorPolicy) -> None:
    """Stores those that it has."""
    best = behavior.best_episode
    archive.put(_BEST, **{name: as_table(getattr(best, name), 3, float) for name in _EPISODES})
    archive.put(_BEST, **{name: int(getattr(best, name)) for name in _COUNTS})
    archive.put(_BEST, needed=np.array(sorted(best.needed), np.int64))
    archive.put(_BEST, links=as_table([(*pair, a) for pair, a in best.links.items()], 3, np.int64))
    if doubts := behavior.uncertainty:
        archive.put("resume/mdp", **doubts.mdp._asdict())
        archive.put(
            "resume/uncertainty", tries=doubts.tries, values=doubts.values, restart=doubts.restart
        )
    if plan := behavior.smooth:
        tables = {name: value for name, value in vars(plan).items() if name != "anchors"}
        archive.put("resume/smooth", axes=plan.anchors.axes, points=plan.anchors.points, **tables)


def read_plans(archive: Archive, behavior: BehaviorPolicy, sensors: int) -> None:
    """Gives it those that the file has, for a map that reads so many values."""
    if f"{_BEST}/trusted" in archive:
        _read_best_episode(archive, behavior.best_episode, behavior.n_actions)
    if "resume/mdp/tries" in archive:
        mdp = _read_mdp(archive, behavior.n_actions)
        doubts = Uncertainty(mdp, float(archive.readings("resume/uncertainty/restart", ())))
        archive.sync("resume/uncertainty/tries", doubts.tries, 0, MAX_COUNT)
        archive.sync("resume/uncertainty/values", doubts.values, 0, MAX_COUNT)
        behavior.uncertainty = doubts
    if "resume/smooth/axes" in archive:
        behavior.smooth = _read_smooth(archive, sensors, behavior.n_actions)


def _read_best_episode(archive: Archive, best: BestEpisode, n_actions: int) -> None:
    for name in _EPISODES:
        steps = archive.readings(f"{_BEST}/{name}", (None, 3))
        require(np.isin(steps[:, 0], range(n_actions)).all(), f"{_BEST}/{name} holds no actions")
        setattr(best, name, [(int(a), int(key), reward) for a, key, reward in steps.tolist()])
    best.needed = set(archive.integers(f"{_BEST}/needed", (None,), 0, 2**32).tolist())
    links = archive.integers(f"{_BEST}/links", (None, 3), 0, 2**32)
    require((links[:, 2] < n_actions).all(), f"{_BEST}/links holds no actions")
    best.links = {(here, there): action for here, there, action in links.tolist()}
    for name in _COUNTS:
        setattr(best, name, type(getattr(best, name))(archive.integer(f"{_BEST}/{name}")))


def _read_mdp(archive: Archive, n_actions: int) -> Mdp:
    tries = archive.floats("resume/mdp/tries", (None, n_actions), 0, MAX_COUNT)
    targets = archive.integers("resume/mdp/targets", (None,), 0, len(tries) - 1)
    starts = archive.integers("resume/mdp/starts", (tries.size + 1,))
    is_sorted = starts[0] == 0 and starts[-1] == len(targets) and (np.diff(starts) >= 0).all()
    require(len(tries) and is_sorted, "resume/mdp/starts must divide the links among the pairs")
    chances = archive.floats("resume/mdp/chances", targets.shape, 0, 1)
    rewards = archive.readings("resume/mdp/rewards", targets.shape)
    endings = archive.floats("resume/mdp/endings", targets.shape, 0, 1)
    mdp = Mdp(tries, starts, targets, chances, rewards, endings)
    sums = mdp.mean(np.ones(len(targets))).ravel()
    require(np.allclose(sums, np.diff(starts) > 0), "an action's chances must add up to one")
    return mdp


def _read_smooth(archive: Archive, sensors: int, n_actions: int) -> SmoothPlan:
    axes = archive.readings("resume/smooth/axes", (sensors, None))
    points = archive.readings("resume/smooth/points", (None, axes.shape[1]))
    require(axes.size and len(points), "a smooth plan has no anchors")
    shape = len(points), n_actions
    return SmoothPlan(
        Anchors(axes, points),
        archive.integer("resume/smooth/hold", 1),
        archive.readings("resume/smooth/q_values", shape),
        archive.readings("resume/smooth/delays", shape[:1]),
        archive.readings("resume/smooth/prospects", shape),
        archive.floats("resume/smooth/tries", shape, 0, MAX_COUNT),
        archive.integers("resume/smooth/successors", shape[:1], NONE, len(points) - 1),
    )

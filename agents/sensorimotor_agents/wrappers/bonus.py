"""Turns a learner's interest into a reward of a known size."""

import math
from collections import Counter

from sensorimotor_agents.maps.base import SensorimotorMap
from sensorimotor_gym.checks import check_number

MEAN_BONUS = 0.001
_HORIZON, _CAP = 10_000, 50.0


class Bonus:
    """A reward whose mean over recent steps is `scale * MEAN_BONUS`, whatever the interest's units.

    A place pays ever less within an episode, so that a policy gains by going further and not by
    staying where the learner is still improving. A vector env's streams share one of these.
    """

    def __init__(self, scale: float) -> None:
        self.rescale(scale)
        self._mean, self._steps = 0.0, 0

    def rescale(self, scale: float) -> float:
        """Sets the scale, and returns it."""
        self.scale = check_number("scale", scale)
        return self.scale

    def pay(self, interest: float, place: int, seen: dict[int, int]) -> float:
        """Returns the reward of a step. `seen` counts the places of the stream's episode so far."""
        if len(seen) > _HORIZON:
            seen.clear()
        visits = seen[place] = seen.get(place, 0) + 1
        interest = interest / visits**2 if interest > 0 else 0.0
        if self._steps < _HORIZON:
            self._steps += 1
        self._mean += (interest - self._mean) / self._steps
        return self.scale * MEAN_BONUS * min(interest / self._mean, _CAP) if interest else 0.0


class CountBonus(Bonus):
    """A `Bonus` whose interest in a map's node is one over the root of its visits."""

    def __init__(self, scale: float) -> None:
        super().__init__(scale)
        self._visits: Counter[int] = Counter()

    def visit(self, learner: SensorimotorMap, node: int) -> float:
        """Counts a visit, and returns the interest."""
        if learner.is_outgrown_by(self._visits):
            for gone in self._visits.keys() - set(learner.node_ids.tolist()):
                del self._visits[gone]
        self._visits[node] += 1
        return 1 / math.sqrt(self._visits[node])

"""Turns a learner's interest into a reward of a known size."""

from collections import Counter

from sensorimotor_gym.checks import check_number

MEAN_BONUS = 0.001
_HORIZON, _CAP = 10_000, 50.0


class Bonus:
    """A reward whose mean over recent steps is `scale * MEAN_BONUS`, whatever the interest's units.

    A place pays ever less within an episode, so that a policy gains by going further and not by
    staying where the learner is still improving. A vector env's streams share one of these.
    """

    def __init__(self, scale: float) -> None:
        self.scale = check_number("scale", scale)
        self.visits: Counter[int] = Counter()
        self._mean, self._steps = 0.0, 0

    def pay(self, interest: float, place: int, seen: Counter[int]) -> float:
        """Returns the reward of a step. `seen` counts the places of the stream's episode so far."""
        if len(seen) > _HORIZON:
            seen.clear()
        seen[place] += 1
        interest = max(interest, 0.0) / seen[place] ** 2
        self._steps += 1
        self._mean += (interest - self._mean) / min(self._steps, _HORIZON)
        return self.scale * MEAN_BONUS * min(interest / self._mean, _CAP) if interest else 0.0

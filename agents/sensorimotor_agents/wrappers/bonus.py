"""Turns a learner's interest into a reward of a known size."""

from collections import Counter

from sensorimotor_gym.checks import check_number

MEAN_BONUS = 0.005
_HORIZON, _CAP = 10_000, 50.0


class Bonus:
    """A reward whose mean over recent steps is `scale * MEAN_BONUS`, whatever the interest's units.

    A place pays only the first time in an episode, so that a policy gains by going further and not
    by staying where the learner is still improving. Streams that share a learner share one of these.
    """

    def __init__(self, scale: float) -> None:
        self.scale = check_number("scale", scale)
        self.visits: Counter[int] = Counter()
        self._mean, self._steps = 0.0, 0

    def pay(self, interest: float, place: int, seen: set[int]) -> float:
        """Returns the reward of a step. `seen` holds the places of the stream's episode so far."""
        interest = 0.0 if place in seen else max(interest, 0.0)
        if len(seen) > _HORIZON:
            seen.clear()
        seen.add(place)
        self._steps += 1
        self._mean += (interest - self._mean) / min(self._steps, _HORIZON)
        return self.scale * MEAN_BONUS * min(interest / self._mean, _CAP) if interest else 0.0

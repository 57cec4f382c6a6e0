"""Where reward is."""

from dataclasses import dataclass, field

import numpy as np

from sensorimotor_gym.arrays import Array

_MEMORY = 20


@dataclass
class Rewards:
    """Running means of what arriving at a node brings, by node id.

    Attributes:
        arrivals: For each node, the arrivals counted, the mean reward, and how often episodes end.
        exceptions: The same for each link `(source, action, target)` that pays unlike its target.
    """

    arrivals: dict[int, list[float]] = field(default_factory=dict)
    exceptions: dict[tuple[int, int, int], list[float]] = field(default_factory=dict)

    def record(self, source: int, action: int, target: int, reward: float, ended: bool) -> None:
        """Takes note of one step. A source that is not known for sure is -1."""
        means, link = self.arrivals.setdefault(target, [0, reward, ended]), (source, action, target)
        if source >= 0 and (reward != means[1] or link in self.exceptions):
            _update(self.exceptions.setdefault(link, [0, 0, 0]), reward, ended)
        _update(means, reward, ended)

    def keep(self, ids: Array) -> None:
        """Forgets every node but these."""
        alive = set(ids.tolist())
        self.arrivals = {node: means for node, means in self.arrivals.items() if node in alive}
        self.exceptions = {k: v for k, v in self.exceptions.items() if alive >= {k[0], k[2]}}

    def of_links(self, sources: Array, actions: Array, targets: Array) -> tuple[Array, Array]:
        """Returns the reward of each link, and the chance that it ends the episode."""
        seen = list(self.arrivals.values())
        unseen = [0, np.median([means[1] for means in seen]) if seen else 0, 0]
        links = zip(sources.tolist(), actions.tolist(), targets.tolist(), strict=True)
        rows = [self.exceptions.get(link) or self.arrivals.get(link[2], unseen) for link in links]
        table = np.array(rows, float).reshape(-1, 3)
        return table[:, 1], table[:, 2]


def _update(means: list[float], reward: float, ended: bool) -> None:
    count = means[0] = min(means[0] + 1, _MEMORY)
    means[1] += (reward - means[1]) / count
    means[2] += (ended - means[2]) / count

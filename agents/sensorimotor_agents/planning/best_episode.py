"""The best episode that a plan has achieved, for worlds that repeat themselves exactly."""

import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensorimotor_agents.planning.detours import Steps, cut_shortest_detours

CONFIRMATIONS = 4
"""An episode is trusted once so many replays have repeated it."""
_EPISODES_A_CHECK, _LONGEST = 10, 10_000


@dataclass
class BestEpisode:
    """Keeps an episode that ended well, and replays it to find out whether that was luck.

    A world that repeats itself has no forks, so a map of it that has some is wrong. A plan on that
    map may promise anything, whereas this episode is known to work.

    Attributes:
        is_repeatable: Whether no replay has gone differently, but for those of a trusted episode.
        trusted: The best episode that replays have confirmed.
        candidate: A better one that is still being replayed.
        confirmations: How many replays have repeated the candidate.
        shortcut: The trusted one less some detours, while this episode tries that.
        needed: The checksums of detours that could not be cut.
        links: For two readings, an action that has led from the first to the second.
        current: The episode so far, or nothing if it is not being noted.
        is_replay: Whether that is a replay.
        since_check: The episodes that went for reward since the trusted one was last replayed.
    """

    discount: float
    is_repeatable: bool = True
    trusted: Steps = field(default_factory=list)
    candidate: Steps = field(default_factory=list)
    confirmations: int = 0
    shortcut: Steps = field(default_factory=list)
    needed: set[int] = field(default_factory=set)
    links: dict[tuple[int, int], int] = field(default_factory=dict)
    current: Steps = field(default_factory=list)
    is_replay: bool = False
    since_check: int = 0

    def begin(self, reading: Any, exploiting: bool) -> None:
        """Starts an episode, and decides whether it is a replay."""
        self._give_up_shortcut()  # The last episode ran out of time.
        self.current, self.is_replay = [], False
        if self.is_repeatable and (exploiting or self.trusted or self.candidate):
            self.since_check += exploiting
            is_due = self.trusted and self.since_check >= _EPISODES_A_CHECK
            self.is_replay = bool(self.candidate or is_due)
            if not self.is_replay:
                self.shortcut = self._cut()[0]
            self.note(0, reading, 0.0)

    def note(self, action: int, reading: Any, reward: float) -> None:
        """Adds a step to an episode that is being noted."""
        self.current.append((action, checksum(reading), reward))
        steps = len(self.current)
        if steps > 1 and not self.shortcut and len(self.links) < _LONGEST:
            self.links[self.current[-2][1], self.current[-1][1]] = action
        if self.shortcut:
            # What a step pays may depend on how soon it comes.
            if steps > len(self.shortcut) or self.current[-1][:2] != self.shortcut[steps - 1][:2]:
                self._give_up_shortcut()
        elif self.is_replay and self.current[-1:] != self._replayed[steps - 1 : steps]:
            # A trusted episode fails because the world has changed, and any other by chance.
            self.is_repeatable = not self.candidate
            self.trusted, self.candidate, self.current, self.is_replay = [], [], [], False
        elif steps > _LONGEST:
            self.current = []

    def end(self, usual_reward: float) -> None:
        """Takes note of an ending. An episode counts only if it beats staying for ever."""
        if self.is_replay:
            self.confirmations, self.since_check = self.confirmations + 1, 0
            if self.candidate and self.confirmations >= CONFIRMATIONS:
                self.trusted, self.candidate = self.candidate, []
            return
        bar = self._worth(self.trusted) if self.trusted else usual_reward / (1 - self.discount)
        if self._worth(self.current) <= bar:
            self._give_up_shortcut()
        elif len(self.current) == len(self.shortcut):  # Each reading was as foretold.
            self.trusted, self.shortcut = self.current.copy(), []
        else:
            self.candidate, self.confirmations, self.shortcut = self.current.copy(), 0, []

    def replayed_action(self) -> int | None:
        """Returns the next action of a replay or a shortcut, or None if there is none."""
        steps, script = len(self.current), self._replayed if self.is_replay else self.shortcut
        return script[steps][0] if steps < len(script) else None

    def trusted_action(self, step: int, reading: Any) -> int | None:
        """Returns the trusted episode's action after that step, if it had the same reading."""
        is_same = step + 1 < len(self.trusted) and self.trusted[step][1] == checksum(reading)
        return self.trusted[step + 1][0] if is_same else None

    @property
    def _replayed(self) -> Steps:
        return self.candidate or self.trusted

    def _cut(self) -> tuple[Steps, list[tuple[int, int]]]:
        return cut_shortest_detours(self.trusted, self.links, self.needed)

    def _give_up_shortcut(self) -> None:
        """Blames the last cut that this episode has passed."""
        if self.shortcut:
            self.needed.update([key for at, key in self._cut()[1] if at < len(self.current)][-1:])
            self.shortcut = []

    def _worth(self, steps: Steps) -> float:
        return sum(reward * self.discount**t for t, (_, _, reward) in enumerate(steps[1:]))


def checksum(reading: Any) -> int:
    """Returns a number that stands for a reading, whatever its shape and type."""
    return zlib.crc32(np.ascontiguousarray(reading, np.float32).data)

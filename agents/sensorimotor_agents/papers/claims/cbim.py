"""The claims of Ontiveros and Sutherland."""

from typing import Any, NamedTuple

import pandas as pd

from sensorimotor_agents.evaluation.labels import CONTROL
from sensorimotor_agents.papers.claims.verdicts import Claim, NotMeasuredError, best, judge
from sensorimotor_agents.papers.protocols import Tables

COLOR = "ColorVision"
BLUEBOT = "Bluebot"
JUMPING = "JumpingRobot"
TOY = "OverheatingToy"
WINDOWS = ["window 2", "window 4"]
ELMANS = ["Elman 4", "Elman 15"]
ALL = "|".join([COLOR, BLUEBOT, JUMPING, TOY])
CLEARLY, ALIKE = 0.8, (0.8, 1.25)
"""Ratios of errors: "clearly better" is a fifth lower, and "alike" is neither clearly better."""


class View(NamedTuple):
    """The results, judged by the agents' own error or by their frozen error."""

    tables: Tables
    error: str

    def rows(self, table: str, task: str) -> pd.DataFrame:
        """Returns the rows of the tasks whose names hold a word, or one of several `a|b`."""
        rows = self.tables.get(f"curiosity_{table}")
        if rows is None or not all(rows["task"].str.contains(t).any() for t in task.split("|")):
            raise NotMeasuredError(task)
        return rows[rows["task"].str.contains(task)]

    def score(self, task: str, labels: str | list[str], column: str = "", pick: Any = min) -> Any:
        """Returns the error, or another column, by seed; of several agents, the lowest one's."""
        rows = self.rows("scores", task)
        return best(
            [
                rows[rows["label"] == label].groupby("seed")[column or self.error].mean()
                for label in ([labels] if isinstance(labels, str) else labels)
            ],
            pick,
        )

    def ratio(self, task: str, top: Any, bottom: Any, column: str = "", pick: Any = min) -> Any:
        """Returns one agent's score over another's, by seed."""
        return self.score(task, top, column, pick) / self.score(task, bottom, column)

    def over_random_guess(self) -> Any:
        """Returns the worst agent's error over that of random guesses, on the camera tasks."""
        tasks = f"{COLOR}|{BLUEBOT}"
        line = "random_distance" if self.error == "own_error" else "random_guess"
        worst = self.score(tasks, ["CBIM", *WINDOWS, *ELMANS], pick=max)
        return worst / self.rows("limits", tasks)[line].mean()

    def shift_to_blue(self) -> Any:
        """Returns how much more CBIM looks at blue in the second half than in the first tenth."""
        rows = self.rows("curves", BLUEBOT).query("label == 'CBIM'")
        late = rows[rows["step"] > rows["steps"] / 2]
        early = rows[rows["step"] <= rows["steps"] / 10]
        return late.groupby("seed")["share_2"].mean() - early.groupby("seed")["share_2"].mean()


ERROR_CLAIMS = [
    Claim(
        "3.1",
        "On the camera tasks every agent beats random guesses",
        "worst agent's error over theirs",
        View.over_random_guess,
        high=1,
    ),
    Claim(
        "3.1",
        "On colour vision no variant is clearly better than CBIM",
        "best variant's error over CBIM's",
        lambda s: s.ratio(COLOR, WINDOWS + ELMANS, "CBIM"),
        low=CLEARLY,
    ),
    Claim(
        "3.1",
        "Nor on bluebot",
        "best variant's error over CBIM's",
        lambda s: s.ratio(BLUEBOT, WINDOWS + ELMANS, "CBIM"),
        low=CLEARLY,
    ),
    Claim(
        "3.1",
        "Bluebot's two speeds give similar results",
        "CBIM's error when fast over when slow",
        lambda s: s.score(f"{BLUEBOT} speed=4", "CBIM") / s.score(f"{BLUEBOT} speed=1", "CBIM"),
        *ALIKE,
    ),
    Claim(
        "3.2",
        "On jumping, windows do better than CBIM",
        "worse window's error over CBIM's",
        lambda s: s.ratio(JUMPING, WINDOWS, "CBIM", pick=max),
        high=1,
    ),
    Claim(
        "3.2",
        "At period 3, windows 2 and 4 are alike",
        "window 4's error over window 2's",
        lambda s: s.ratio("period=3", "window 4", "window 2"),
        *ALIKE,
    ),
    Claim(
        "3.2",
        "At period 5, window 2 is only slightly better than CBIM",
        "its error over CBIM's",
        lambda s: s.ratio("period=5", "window 2", "CBIM"),
        CLEARLY,
        1,
    ),
    Claim(
        "3.2",
        "At period 5, window 4 is clearly better",
        "its error over CBIM's",
        lambda s: s.ratio("period=5", "window 4", "CBIM"),
        high=CLEARLY,
    ),
    Claim(
        "3.2",
        "On jumping, Elman 15 is worse than CBIM",
        "its error over CBIM's",
        lambda s: s.ratio(JUMPING, "Elman 15", "CBIM"),
        low=1,
    ),
    Claim(
        "3.3",
        "On the toy, FixWinCBIM clearly beats the others",
        "better window's error over the best other's",
        lambda s: s.ratio(TOY, WINDOWS, ["CBIM", *ELMANS]),
        high=CLEARLY,
    ),
    Claim(
        "3.3",
        "At cooling rate 1, windows 2 and 4 are alike",
        "window 4's error over window 2's",
        lambda s: s.ratio("rate=1", "window 4", "window 2"),
        *ALIKE,
    ),
    Claim(
        "3.3",
        "At rate 2, window 4 is clearly better than window 2",
        "window 4's error over window 2's",
        lambda s: s.ratio("rate=2", "window 4", "window 2"),
        high=CLEARLY,
    ),
    Claim(
        "3.3",
        "On the toy, Elman networks are at about CBIM's level",
        "better network's error over CBIM's",
        lambda s: s.ratio(TOY, ELMANS, "CBIM"),
        *ALIKE,
    ),
    Claim(
        "4",
        "Windows end no worse than CBIM, even on colour vision",
        "worse window's error over CBIM's",
        lambda s: s.ratio(COLOR, WINDOWS, "CBIM", pick=max),
        high=ALIKE[1],
    ),
    Claim(
        "4",
        "MonoCBIM beats CBIM on no task",
        "better network's error over CBIM's, on the task where that is lowest",
        lambda s: best([s.ratio(t, ELMANS, "CBIM") for t in (COLOR, BLUEBOT, JUMPING, TOY)], min),
        low=CLEARLY,
    ),
]

OTHER_CLAIMS = [
    Claim(
        "1",
        "Implied: curiosity teaches more than random actions do",
        "CBIM's frozen error over its control's, all tasks",
        lambda s: s.ratio(ALL, "CBIM", f"CBIM{CONTROL}", "frozen_error"),
        high=1,
    ),
    Claim(
        "2.1",
        "CBIM turns from what is easy to what is harder",
        "on bluebot, share of looks at blue in the second half less that in the first tenth",
        View.shift_to_blue,
        low=0,
    ),
    Claim(
        "2.2",
        "Regions multiply with the window",
        "on the toy, regions with window 4 over those with window 2",
        lambda s: s.ratio(TOY, "window 4", "window 2", "regions"),
        low=2,
    ),
    Claim(
        "3.2",
        "Watching blue at period 3, CBIM is right 2/3 of the time at best",
        "accuracy",
        lambda s: s.score("period=3", "CBIM", "blue_accuracy"),
        high=0.67,  # A range leaves its ends out, so these two lie just above the fractions.
    ),
    Claim(
        "3.2",
        "Watching blue at period 5, CBIM is right 4/5 of the time at best",
        "accuracy",
        lambda s: s.score("period=5", "CBIM", "blue_accuracy"),
        high=0.801,
    ),
    Claim(
        "3.2",
        "At period 3, window 2 is enough to be always right",
        "accuracy while watching blue",
        lambda s: s.score("period=3", "window 2", "blue_accuracy"),
        low=0.99,
    ),
    Claim(
        "3.2",
        "At period 5, window 4 is",
        "accuracy while watching blue",
        lambda s: s.score("period=5", "window 4", "blue_accuracy"),
        low=0.99,
    ),
    Claim(
        "3.3",
        "At cooling rate 1, window 4 takes longer to settle than window 2",
        "own error in the first quarter over that in the last; window 4's less window 2's",
        lambda s: (
            s.score("rate=1", "window 4", "early_error") / s.score("rate=1", "window 4")
            - s.score("rate=1", "window 2", "early_error") / s.score("rate=1", "window 2")
        ),
        low=0,
    ),
]


def judge_cbim(tables: Tables) -> list[dict[str, Any]]:
    """Judges each claim; one about error both by the agents' own and by their frozen error."""
    own = View(tables, "own_error")
    frozen = View(tables, "frozen_error")
    by_error = judge("CBIM", ERROR_CLAIMS, {"own error": own, "frozen error": frozen})
    return by_error + judge("CBIM, other measures", OTHER_CLAIMS, {"measured": own})

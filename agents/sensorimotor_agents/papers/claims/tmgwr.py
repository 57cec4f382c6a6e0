"""The claims of Ezenkwu and Starkey."""

from functools import partialmethod
from typing import Any, NamedTuple

import pandas as pd

from sensorimotor_agents.evaluation.labels import BAYES, PRESETS
from sensorimotor_agents.papers.claims.verdicts import Claim, NotMeasuredError, best, judge
from sensorimotor_agents.papers.protocols import Tables

CLEAN, SLIGHT, FIGURE_2 = (0, 0), (1 / 6, 1 / 6), (0, 1 / 6)
NOISY, HIGH, ALL = (1 / 6, 2), (2 / 3, 2), (0, 2)
RIVALS = "GNG GWR TGNG"


class View(NamedTuple):
    """The results under one preset."""

    tables: Tables
    preset: str

    def score(
        self, table: str, column: str, names: str, span: tuple[float, float], pick: Any = max
    ) -> pd.Series:
        """Returns a score by seed, over a span of variances, of the highest of some methods."""
        if table not in self.tables:
            raise NotMeasuredError(table)
        rows = self.tables[table]
        rows = rows[rows["test_variance"].between(span[0] - 1e-9, span[1] + 1e-9)]
        labels = [BAYES if name == "cells" else f"{name}, {self.preset}" for name in names.split()]
        return best([rows[rows["label"] == x].groupby("seed")[column].mean() for x in labels], pick)


class Scores(View):
    """The same, by experiment."""

    small = partialmethod(View.score, "small_maze")
    large = partialmethod(View.score, "large_maze")
    frozen = partialmethod(View.score, "disambiguation", "purity")


CLAIMS = [
    Claim(
        "V-B1",
        "TMGWR maps the small maze with 100% accuracy without noise",
        "purity less link error",
        lambda s: s.small("purity", "TMGWR", CLEAN) - s.small("link_error", "TMGWR", CLEAN),
        low=0.99,
    ),
    Claim(
        "V-B1",
        "It does so at variance 1/6 too",
        "purity less link error",
        lambda s: s.small("purity", "TMGWR", SLIGHT) - s.small("link_error", "TMGWR", SLIGHT),
        low=0.99,
    ),
    Claim(
        "V-B1",
        "There GNG represents space worst of the four",
        "purity of the worst other less GNG's",
        lambda s: (
            s.small("purity", "GWR TGNG TMGWR", FIGURE_2, min) - s.small("purity", "GNG", FIGURE_2)
        ),
        low=0,
    ),
    Claim(
        "V-B1",
        "GWR represents it worse than TGNG and TMGWR",
        "purity of the worse of those less GWR's",
        lambda s: (
            s.small("purity", "TGNG TMGWR", FIGURE_2, min) - s.small("purity", "GWR", FIGURE_2)
        ),
        low=0,
    ),
    Claim(
        "V-B1",
        "GWR's links are poor",
        "link error",
        lambda s: s.small("link_error", "GWR", FIGURE_2),
        low=0.1,
    ),
    Claim(
        "V-B1",
        "GNG has too many nodes",
        "nodes a cell",
        lambda s: s.small("nodes", "GNG", FIGURE_2) / s.small("nodes", "cells", FIGURE_2),
        low=1.5,
    ),
    Claim(
        "V-B1",
        "Without noise TGNG has too few nodes",
        "nodes a cell",
        lambda s: s.small("nodes", "TGNG", CLEAN) / s.small("nodes", "cells", CLEAN),
        high=1,
    ),
    Claim(
        "V-B1",
        "With noise it adds some",
        "nodes at variance 1/6 less nodes at 0",
        lambda s: s.small("nodes", "TGNG", SLIGHT) - s.small("nodes", "TGNG", CLEAN),
        low=0,
    ),
    Claim(
        "V-B1",
        "TGNG makes false links even without noise",
        "link error",
        lambda s: s.small("link_error", "TGNG", CLEAN),
        low=0.001,
    ),
    Claim(
        "V-B1",
        "Maps that grow by error use fewer nodes than GNG",
        "GNG's nodes less the most of any other, all levels",
        lambda s: s.small("nodes", "GNG", ALL) - s.small("nodes", "GWR TGNG TMGWR", ALL),
        low=0,
    ),
    Claim(
        "V-B1",
        "TMGWR uses the fewest nodes as noise rises",
        "fewest of any rival less TMGWR's, variance 2/3 and up",
        lambda s: s.small("nodes", RIVALS, HIGH, min) - s.small("nodes", "TMGWR", HIGH),
        low=0,
    ),
    Claim(
        "V-B2",
        "In the large maze TGNG and TMGWR are purer than GNG and GWR",
        "worse of the first pair less better of the second, all levels",
        lambda s: s.large("purity", "TGNG TMGWR", ALL, min) - s.large("purity", "GNG GWR", ALL),
        low=0,
    ),
    Claim(
        "V-B2",
        "TMGWR is purer than TGNG",
        "difference in purity, all levels",
        lambda s: s.large("purity", "TMGWR", ALL) - s.large("purity", "TGNG", ALL),
        low=0,
    ),
    Claim(
        "V-B2",
        "TMGWR's links are the best at high noise",
        "lowest link error of any rival less TMGWR's, variance 2/3 and up",
        lambda s: s.large("link_error", RIVALS, HIGH, min) - s.large("link_error", "TMGWR", HIGH),
        low=0,
    ),
    Claim(
        "V-B2",
        "TGNG's links are excellent without noise",
        "link error",
        lambda s: s.large("link_error", "TGNG", CLEAN),
        high=0.05,
    ),
    Claim(
        "V-B2",
        "They are the worst at high noise",
        "TGNG's link error less the highest other, variance 2/3 and up",
        lambda s: (
            s.large("link_error", "TGNG", HIGH) - s.large("link_error", "GNG GWR TMGWR", HIGH)
        ),
        low=0,
    ),
    Claim(
        "V-B3",
        "Trained at variance 1/3, TMGWR disambiguates best",
        "its purity less the best rival's, all noisy levels",
        lambda s: s.frozen("TMGWR", NOISY) - s.frozen(RIVALS, NOISY),
        low=0,
    ),
    Claim(
        "V-B3",
        "The other three all resist noise better than GNG",
        "purity of the worst of them less GNG's, variance 2/3 and up",
        lambda s: s.frozen("GWR TGNG TMGWR", HIGH, min) - s.frozen("GNG", HIGH),
        low=0,
    ),
]


def judge_tmgwr(tables: Tables) -> list[dict[str, Any]]:
    """Judges each claim under Table I and under tuned settings."""
    return judge("TMGWR", CLAIMS, {preset: Scores(tables, preset) for preset in PRESETS})

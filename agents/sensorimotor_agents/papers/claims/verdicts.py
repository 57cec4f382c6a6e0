"""Turns measurements into verdicts."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from scipy import stats

INF = math.inf


class NotMeasuredError(LookupError):
    """A claim's experiment was not run."""


class Claim(NamedTuple):
    """A claim, and how it is tested.

    Attributes:
        section: Where the paper makes it.
        text: The claim, in our words.
        measure: What is measured, in words.
        values: Returns that measure for each seed, from a view of the results.
        low: The claim is true if the measure's mean lies between this and `high`.
        high: See `low`.
    """

    section: str
    text: str
    measure: str
    values: Callable[[Any], pd.Series]
    low: float = -INF
    high: float = INF


def interval(values: pd.Series) -> tuple[float, float, float]:
    """Returns the mean, and the ends of its 95% Student's t interval."""
    mean = float(values.mean())
    if len(values) < 2:
        return mean, -INF, INF
    reach = float(stats.t.ppf(0.975, len(values) - 1) * values.std() / math.sqrt(len(values)))
    return mean, mean - reach, mean + reach


def verdict(lower: float, upper: float, claim: Claim) -> str:
    """Says "holds" if the whole interval is in the claim's range, "fails" if none of it is."""
    if claim.low < lower and upper < claim.high:
        return "holds"
    return "fails" if upper <= claim.low or lower >= claim.high else "unclear"


def judge(paper: str, claims: Sequence[Claim], views: dict[str, Any]) -> list[dict[str, Any]]:
    """Returns a row for each claim that was measured, under each view of the results."""
    rows = []
    for claim in claims:
        for name, view in views.items():
            try:
                mean, lower, upper = interval(claim.values(view))
            except NotMeasuredError:
                continue
            words = {"section": claim.section, "claim": claim.text, "measure": claim.measure}
            rows.append(
                {"paper": paper, **words, "true_if": _range_in_words(claim), "view": name}
                | {"mean": mean, "lower": lower, "upper": upper}
                | {"verdict": verdict(lower, upper, claim)}
            )
    return rows


def best(candidates: Sequence[pd.Series], pick: Any = max) -> pd.Series:
    """Returns the series with the highest mean or, with `pick=min`, the lowest."""
    chosen: pd.Series = pick(candidates, key=pd.Series.mean)
    return chosen


def _range_in_words(claim: Claim) -> str:
    if claim.high == INF:
        return f"above {claim.low:g}"
    return f"below {claim.high:g}" if claim.low == -INF else f"{claim.low:g} to {claim.high:g}"

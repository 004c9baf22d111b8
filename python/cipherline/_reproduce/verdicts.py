"""A figure of ours beside the paper's, and the rules that judge it.

`docs/validation.md` states the rules. Percentages are in percent.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._statistics import mean_interval

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from pandas import DataFrame

    from .runs import Values

VERDICTS = ("agrees", "same-direction", "unresolved", "disagrees")
AGREES, SAME_DIRECTION, UNRESOLVED, DISAGREES = VERDICTS
SHARE_POINTS = 5
SIZE_TOLERANCE = 1 / 3
# An effect below this share of the paper's has no sign to speak of.
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Estimate:
    value: float
    """NaN if the runs give none."""
    interval: tuple[float, float] | None = None
    """Of 95%, over the seeds. Both sides of a ratio or a difference share each seed."""

    def leaves_open(self, threshold: float) -> bool:
        return self.interval is not None and self.interval[0] < threshold < self.interval[1]


@dataclass(frozen=True)
class Figure:
    name: str
    rule: str
    unit: str
    paper: float | tuple[float, float]
    ours: float | None
    interval: tuple[float, float] | None
    verdict: str


def weakest(figures: Iterable[Figure]) -> str:
    return max((figure.verdict for figure in figures), key=VERDICTS.index)


def range_of(paper: float | tuple[float, float]) -> tuple[float, float]:
    return paper if isinstance(paper, tuple) else (paper, paper)


def number(value: float | None) -> str:
    if value is None:
        return "none"
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 1 else 2
    return f"{round(value, decimals) + 0:,.{decimals}f}"


def over_seeds(figures: Iterable[float]) -> Estimate:
    """From the figure that each seed gives. If one gives none, there is none."""
    each = [*figures]
    if not each or not all(map(math.isfinite, each)):
        return Estimate(math.nan)
    value, error = math.fsum(each) / len(each), mean_interval(each)
    return Estimate(value, None if error is None else (value - error, value + error))


def summarised(values: Values | DataFrame, summary: Callable[[Any], Any]) -> Estimate:
    """A summary of each seed's workloads. Those that lack the figure are left out."""
    parts = (part.to_numpy().ravel() for _, part in values.groupby(level="seed"))
    known = (part[np.isfinite(part)] for part in parts)
    return over_seeds(float(summary(part)) if len(part) else math.nan for part in known)


def mean(values: Values | DataFrame) -> Estimate:
    return summarised(values, np.mean)


def median(values: Values | DataFrame) -> Estimate:
    return summarised(values, np.median)


def most(values: Values | DataFrame) -> Estimate:
    return summarised(values, np.max)


def least(values: Values | DataFrame) -> Estimate:
    return summarised(values, np.min)


def geometric_growth(ratios: Values) -> Estimate:
    """How far the geometric mean is above 1, in percent."""
    return summarised(ratios, lambda part: 100 * (np.exp(np.log(part).mean()) - 1))


def rank_correlation(first: Values, second: Values) -> Estimate:
    """There is none unless both vary."""

    def of(pairs: DataFrame) -> float:
        return (
            math.nan if pairs.nunique().min() < 2 else float(pairs.rank().corr().to_numpy()[0, 1])
        )

    both = first.to_frame("first").assign(second=second).dropna()
    return over_seeds(of(pairs) for _, pairs in both.groupby(level="seed"))


def certain(value: float) -> Estimate:
    """One that follows from a formula."""
    return Estimate(value, (value, value))


def exact(name: str, paper: float, ours: Estimate, decimals: int, unit: str = "%") -> Figure:
    matches = abs(ours.value - paper) <= 0.5 * 10**-decimals
    return _judged(name, "exact", unit, paper, ours, AGREES if matches else DISAGREES)


def share(name: str, paper: float, ours: Estimate, unit: str = "%") -> Figure:
    is_near = abs(ours.value - paper) <= SHARE_POINTS
    verdict = AGREES if is_near else SAME_DIRECTION if min(ours.value, paper) > 0 else DISAGREES
    return _judged(name, "share", unit, paper, ours, verdict)


def share_over(name: str, paper: float, ours: Estimate) -> Figure:
    """The paper states a bound, which is an ordering, so falling short disagrees."""
    bound = paper - SHARE_POINTS
    return _judged(name, "share-over", "%", paper, ours, _above(ours, bound, ours.value >= bound))


def size(name: str, paper: float | tuple[float, float], ours: Estimate, unit: str = "%") -> Figure:
    """A gain, overhead or saving, which the paper gives as a positive value or range."""
    low, high = range_of(paper)
    verdict = _above(ours, 0, ours.value > NEGLIGIBLE * low)
    if verdict == AGREES and not low * (1 - SIZE_TOLERANCE) <= ours.value <= high * (
        1 + SIZE_TOLERANCE
    ):
        verdict = SAME_DIRECTION
    return _judged(name, "size", unit, paper, ours, verdict)


def size_under(name: str, paper: float, ours: Estimate) -> Figure:
    is_near = ours.value <= paper * (1 + SIZE_TOLERANCE)
    return _judged(name, "size-under", "%", paper, ours, AGREES if is_near else SAME_DIRECTION)


def ordering(name: str, margin: Estimate, unit: str = "points") -> Figure:
    """The paper says that `margin` is above zero."""
    return _judged(name, "ordering", unit, 0, margin, _above(margin, 0, margin.value > 0))


def ordering_or_tie(name: str, margin: Estimate, unit: str = "points") -> Figure:
    """For "always" and "everywhere": a workload that never misses the cache is a tie."""
    return _judged(name, "ordering-or-tie", unit, 0, margin, _above(margin, 0, margin.value >= 0))


def _above(ours: Estimate, threshold: float, holds: bool) -> str:
    return UNRESOLVED if ours.leaves_open(threshold) else AGREES if holds else DISAGREES


def _judged(
    name: str,
    rule: str,
    unit: str,
    paper: float | tuple[float, float],
    ours: Estimate,
    verdict: str,
) -> Figure:
    if not math.isfinite(ours.value):
        return Figure(name, rule, unit, paper, None, None, DISAGREES)
    return Figure(name, rule, unit, paper, ours.value, ours.interval, verdict)

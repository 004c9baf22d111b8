"""A figure of ours beside the paper's, and the rules that judge it.

`docs/validation.md` states the rules. Percentages are in percent.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from pandas import DataFrame

    from .runs import Values

AGREES, SAME_DIRECTION, DISAGREES = VERDICTS = ("agrees", "same-direction", "disagrees")
SHARE_POINTS = 5
SIZE_TOLERANCE = 1 / 3
# An effect below this share of the paper's has no sign to speak of.
NEGLIGIBLE = 0.01
RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    value: float
    """NaN if the runs give none."""
    interval: tuple[float, float] | None = None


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


def resampled(values: Values | DataFrame, summary: Callable[[Any], Any]) -> Estimate:
    """A summary of the workloads, with its 95% bootstrap interval over them."""
    rows = values.dropna().to_numpy()
    if len(rows) < 2:
        return Estimate(float(summary(rows)) if len(rows) else math.nan)
    picks = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    low, high = np.percentile([summary(rows[pick]) for pick in picks], [2.5, 97.5])
    return Estimate(float(summary(rows)), (float(low), float(high)))


def mean(values: Values | DataFrame) -> Estimate:
    return resampled(values, np.mean)


def median(values: Values | DataFrame) -> Estimate:
    return resampled(values, np.median)


def geometric_growth(ratios: Values) -> Estimate:
    """How far the geometric mean is above 1, in percent."""
    return resampled(ratios, lambda rows: 100 * (np.exp(np.log(rows).mean()) - 1))


def most(values: Values | DataFrame) -> Estimate:
    return Estimate(float(np.fmax.reduce(values.to_numpy(), axis=None, initial=math.nan)))


def least(values: Values | DataFrame) -> Estimate:
    return Estimate(float(np.fmin.reduce(values.to_numpy(), axis=None, initial=math.nan)))


def rank_correlation(first: Values, second: Values) -> float:
    """NaN unless both vary."""
    known = first.notna() & second.notna()
    if min(first[known].nunique(), second[known].nunique()) < 2:
        return math.nan
    return float(first[known].rank().corr(second[known].rank()))


def exact(name: str, paper: float, ours: float, decimals: int, unit: str = "%") -> Figure:
    matches = abs(ours - paper) <= 0.5 * 10**-decimals
    return _judged(name, "exact", unit, paper, Estimate(ours), matches, False)


def share(name: str, paper: float, ours: Estimate, unit: str = "%") -> Figure:
    is_near = abs(ours.value - paper) <= SHARE_POINTS
    return _judged(name, "share", unit, paper, ours, is_near, ours.value > 0)


def share_over(name: str, paper: float, ours: Estimate) -> Figure:
    """The paper states a bound, which is an ordering, so falling short disagrees."""
    return _judged(name, "share-over", "%", paper, ours, ours.value >= paper - SHARE_POINTS, False)


def size(name: str, paper: float | tuple[float, float], ours: Estimate, unit: str = "%") -> Figure:
    """A gain, overhead or saving, which the paper gives as a positive value or range."""
    low, high = range_of(paper)
    is_near = low * (1 - SIZE_TOLERANCE) <= ours.value <= high * (1 + SIZE_TOLERANCE)
    return _judged(name, "size", unit, paper, ours, is_near, ours.value > NEGLIGIBLE * low)


def size_under(name: str, paper: float, ours: Estimate) -> Figure:
    is_near = ours.value <= paper * (1 + SIZE_TOLERANCE)
    return _judged(name, "size-under", "%", paper, ours, is_near, True)


def ordering(name: str, margin: Estimate, unit: str = "points") -> Figure:
    """The paper says that `margin` is above zero."""
    return _judged(name, "ordering", unit, 0, margin, margin.value > 0, False)


def ordering_or_tie(name: str, margin: Estimate, unit: str = "points") -> Figure:
    """For "always" and "everywhere": a workload that never misses the cache is a tie."""
    return _judged(name, "ordering-or-tie", unit, 0, margin, margin.value >= 0, False)


def _judged(
    name: str,
    rule: str,
    unit: str,
    paper: float | tuple[float, float],
    ours: Estimate,
    agrees: bool,
    has_sign: bool,
) -> Figure:
    if not math.isfinite(ours.value):
        return Figure(name, rule, unit, paper, None, None, DISAGREES)
    verdict = AGREES if agrees else SAME_DIRECTION if has_sign else DISAGREES
    return Figure(name, rule, unit, paper, ours.value, ours.interval, verdict)

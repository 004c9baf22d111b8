"""Normalized time, and 95% confidence intervals over sampled periods and over seeds."""

from __future__ import annotations

import functools
import math

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ._types import Document

CONFIDENCE = 0.95


def normalize(result: Document, baseline: Document | None) -> None:
    """Adds `normalized_time`, and the half-width of its interval if both runs were sampled."""
    result["normalized_time"] = result["normalized_time_ci95"] = None
    if baseline is None or not baseline["simulated_ns"] or result["simulated_ns"] is None:
        return
    if result["workload"]["has_own_clock"]:
        return
    result["normalized_time"] = result["simulated_ns"] / baseline["simulated_ns"]
    if result.get("sampling") and baseline.get("sampling"):
        periods = result["sampling"]["period_ns"], baseline["sampling"]["period_ns"]
        result["normalized_time_ci95"] = ratio_interval(*periods)


def ratio_interval(times: Sequence[float], baseline: Sequence[float]) -> float | None:
    """The half-width for the ratio of two sums of paired samples.

    A program's phases move both samples of a pair alike, so they cancel in the residuals.
    """
    count, total = len(times), math.fsum(baseline)
    if count < 2 or count != len(baseline) or not total:
        return None
    ratio = math.fsum(times) / total
    squares = math.fsum((y - ratio * x) ** 2 for y, x in zip(times, baseline, strict=True))
    return student_t(count - 1) * math.sqrt(squares * count / (count - 1)) / total


def mean_interval(values: Sequence[float]) -> float | None:
    """The half-width for the mean of independent samples."""
    count = len(values)
    if count < 2:
        return None
    mean = math.fsum(values) / count
    variance = math.fsum((value - mean) ** 2 for value in values) / (count - 1)
    return student_t(count - 1) * math.sqrt(variance / count)


@functools.cache
def student_t(freedom: int) -> float:
    """The two-sided critical value, by bisection on the angle atan(t / sqrt(freedom))."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < CONFIDENCE else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _within(angle: float, freedom: int) -> float:
    """P(|T| < t), which is a finite series in the cosine for whole degrees of freedom."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine if is_odd else 1.0, 0.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return 2 / math.pi * (angle + series) if is_odd else series

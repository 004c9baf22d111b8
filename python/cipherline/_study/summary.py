"""Normalized time over seeds and workloads, with 95% confidence intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import fmean, geometric_mean
from typing import TYPE_CHECKING

from .._statistics import mean_interval

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Sequence
    from typing import TypeVar

    from .._types import Document
    from .outcomes import Outcome

    Key = TypeVar("Key", bound=Hashable)

MEAN = "geometric mean"


@dataclass(frozen=True)
class Estimate:
    value: float
    ci95: float | None
    """The half-width: over seeds if there are several, or else over sampled periods."""
    seeds: int


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], Key]) -> dict[Key, list[Outcome]]:
    groups: dict[Key, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(key(outcome), []).append(outcome)
    return groups


def estimate(outcomes: Sequence[Outcome]) -> Estimate | None:
    """For one scheme at one point: the mean over seeds of the geometric mean over workloads.

    A seed counts only if it has every workload, or schemes would be ranked on different ones.
    """
    by_seed = grouped(outcomes, lambda outcome: outcome.seed).values()
    whole = [
        [o.result for o in g if o.result] for g in by_seed if all(o.normalized_time for o in g)
    ]
    if not whole:
        return None
    means = [_geometric([result["normalized_time"] for result in group]) for group in whole]
    if len(whole) > 1:
        return Estimate(fmean(means), mean_interval(means), len(whole))
    errors = [(r.get("normalized_time_ci95"), r["normalized_time"]) for r in whole[0]]
    if any(error is None for error, _ in errors):
        return Estimate(means[0], None, 1)
    relative = math.hypot(*(error / time for error, time in errors if error)) / len(errors)
    return Estimate(means[0], means[0] * relative, 1)


def summary_rows(outcomes: Sequence[Outcome]) -> list[Document]:
    """A row for each workload, point and scheme, and then for the mean of several workloads.

    The mean leaves out a workload on which every run failed.
    """
    by_workload = [*grouped(outcomes, lambda outcome: outcome.workload).items()]
    if len(by_workload) > 1:
        timed = [o for _, part in by_workload if any(p.normalized_time for p in part) for o in part]
        by_workload.append((MEAN, timed or [*outcomes]))
    rows = []
    for workload, part in by_workload:
        for group in grouped(part, lambda o: (*o.varied.values(), o.scheme)).values():
            found = estimate(group)
            row = {"workload": workload, "scheme": group[0].scheme, **group[0].varied}
            row["seeds"] = found.seeds if found else 0
            row["normalized_time"] = found.value if found else None
            rows.append(row | {"normalized_time_ci95": found.ci95 if found else None})
    return rows


def _geometric(values: list[float]) -> float:
    return values[0] if len(values) == 1 else geometric_mean(values)

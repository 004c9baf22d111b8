"""Normalized time over seeds and workloads, with 95% confidence intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import fmean, geometric_mean
from typing import TYPE_CHECKING

from .._guarantees import reach_of, trusted
from .._statistics import NORMALIZED, OVER_BASELINE, mean_interval

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Sequence
    from typing import TypeVar

    from .._types import Document
    from .outcomes import Outcome

    Key = TypeVar("Key", bound=Hashable)
    Item = TypeVar("Item")

MEAN = "geometric mean"


@dataclass(frozen=True)
class Estimate:
    value: float
    ci95: float | None
    """The half-width: over seeds if they differ, or else over sampled periods."""
    seeds: int
    chained: float | None
    """The other end of its range, if a workload lacks dependences."""


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def estimate(outcomes: Sequence[Outcome], key: str = NORMALIZED) -> Estimate | None:
    """For one scheme at one point: the mean over seeds of the geometric mean over workloads.

    A seed counts only if it has every workload, or schemes would be ranked on different ones.
    """
    by_seed = grouped(outcomes, lambda outcome: outcome.seed).values()
    whole = [
        [o.result for o in group if o.result]
        for group in by_seed
        if all(o.result and o.result[key] for o in group)
    ]
    if not whole:
        return None
    means = [_geometric([result[key] for result in group]) for group in whole]
    chained = None
    if any(result[f"{key}_chained"] for group in whole for result in group):
        chained = fmean(_geometric([r[f"{key}_chained"] or r[key] for r in g]) for g in whole)
    if len(set(means)) > 1:
        return Estimate(fmean(means), mean_interval(means), len(whole), chained)
    # Seeds that change nothing say nothing of the error.
    errors = [(result[f"{key}_ci95"], result[key]) for result in whole[0]]
    if any(error is None for error, _ in errors):
        return Estimate(means[0], None, len(whole), chained)
    relative = math.hypot(*(error / time for error, time in errors)) / len(errors)
    return Estimate(means[0], means[0] * relative or None, len(whole), chained)


def summary_rows(outcomes: Sequence[Outcome]) -> list[Document]:
    """A row for each workload, point and scheme, and then for the mean of several workloads.

    The mean leaves out a workload on which every run failed.
    """
    by_workload = [*grouped(outcomes, lambda outcome: outcome.workload).items()]
    if len(by_workload) > 1:
        timed = [o for _, part in by_workload if any(p.normalized_time for p in part) for o in part]
        by_workload.append((MEAN, timed or [*outcomes]))
    baseline = next((o.result.get("baseline") for o in outcomes if o.result), None)
    rows = []
    for workload, part in by_workload:
        for group in grouped(part, lambda o: (*o.varied.values(), o.scheme)).values():
            found = estimate(group)
            row = {"workload": workload, "scheme": group[0].scheme, **group[0].varied}
            row["seeds"] = found.seeds if found else 0
            row |= _columns(found, NORMALIZED)
            if baseline is not None:
                row |= {"baseline": baseline} | _columns(
                    estimate(group, OVER_BASELINE), OVER_BASELINE
                )
            claims = next((it.result["scheme"] for it in group if it.result), None)
            row |= {"trusts": claims and trusted(claims), "reach": claims and reach_of(claims)}
            rows.append(row)
    return rows


def _columns(found: Estimate | None, key: str) -> Document:
    figures = (found.value, found.ci95, found.chained) if found else (None,) * 3
    return dict(zip((key, f"{key}_ci95", f"{key}_chained"), figures, strict=True))


def _geometric(values: list[float]) -> float:
    return values[0] if len(values) == 1 else geometric_mean(values)

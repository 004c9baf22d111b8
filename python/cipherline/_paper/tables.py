"""Figures of runs, laid out by scheme, workload and varied settings."""

from __future__ import annotations

import difflib
import math
from statistics import fmean
from typing import TYPE_CHECKING

from .._choices import BASELINE, flatten
from .._machine import written
from .._native import InputError
from .._report.view import View
from .._statistics import NORMALIZED, OVER_BASELINE, mean_interval, time_key
from .._study.summary import MEAN, estimate, grouped
from .latex import escaped, tabular

if TYPE_CHECKING:
    from collections.abc import Sequence

    from pandas import DataFrame

    from .._study.findings import Findings
    from .._study.outcomes import Outcome
    from .._types import Settings

SLOWDOWN, WORKLOAD = "slowdown", "workload"
HEADINGS = {"scheme": "Scheme", WORKLOAD: "Workload", "ipc": "IPC", "mpki": "MPKI"}
NOTHING = "--"
MOST_DIGITS = 12


class Layout:
    """Several values go across the table. A single one leaves that to the workloads."""

    def __init__(
        self,
        findings: Findings,
        frame: DataFrame,
        values: str | Sequence[str],
        rows: str | Sequence[str] | None,
        columns: str | Sequence[str] | None,
    ) -> None:
        self._findings, self._values = findings, _listed(values)
        for name in self._values or ["without a name"]:
            if name not in frame:
                close = difflib.get_close_matches(name, [*map(str, frame.columns)], 1)
                hint = "".join(f'; did you mean "{it}"?' for it in close)
                raise InputError(f"the frame has no column {name}{hint}")
        outcomes = findings.outcomes
        varied = [key for key in findings.reference if len({it.varied[key] for it in outcomes}) > 1]
        known = [WORKLOAD, "scheme", *findings.reference]
        for key in (*_listed(rows), *_listed(columns)):
            if key not in known:
                cause = f"{key} is none of {', '.join(known)}"
                raise InputError(f"rows and columns: {cause}; figures go under `values`")
        is_wide = len(self._values) == 1 and WORKLOAD not in _listed(rows)
        self._columns = [WORKLOAD] * is_wide if columns is None else _listed(columns)
        has_several = rows is columns is None and len({it.workload for it in outcomes}) > 1
        # Only workloads and seeds can be averaged, so the rest must have a place.
        wanted = [*_listed(rows), *[WORKLOAD] * has_several, "scheme", *varied]
        self._rows = [key for key in dict.fromkeys(wanted) if key not in self._columns]

    def tabular(self, labels: Settings, digits: int | None) -> str:
        if digits is not None and digits not in range(MOST_DIGITS + 1):
            raise InputError(f"digits: expected a whole number up to {MOST_DIGITS}, got {digits}")
        view = View(self._findings, {}, labels)
        outcomes = view.findings.outcomes
        if self._values == [SLOWDOWN]:
            outcomes = [it for it in outcomes if it.scheme in view.rivals]

        def named(keys: list[str], outcome: Outcome) -> tuple[str, ...]:
            names = {WORKLOAD: view.name(outcome.workload), "scheme": outcome.scheme}
            return tuple(names.get(key) or view.label(written(outcome.varied[key])) for key in keys)

        lines = grouped(outcomes, lambda it: named(self._rows, it))
        heads = [*dict.fromkeys(named(self._columns, it) for it in outcomes)]
        has_mean = self._columns == [WORKLOAD] and len(heads) > 1
        heads += [(self._mean_heading(view),)] * has_mean
        # A mean over some of the workloads would pass for one over all.
        apart = WORKLOAD in self._rows or WORKLOAD in self._columns
        body = []
        for line, runs in lines.items():
            parts = grouped(runs, lambda it: named(self._columns, it))
            cells = [(parts.get(head, []), 1 if apart else len(view.workloads)) for head in heads]
            cells[len(cells) - has_mean :] = [(runs, len(view.workloads))] * has_mean
            figures = (_cell(name, *cell, digits) for name in self._values for cell in cells)
            body.append([*map(escaped, line), *figures])
        sides = "l" * len(self._rows) + "r" * len(heads) * len(self._values)
        return tabular(sides, [self._heading(view, heads), body])

    def _mean_heading(self, view: View) -> str:
        are_times = {*self._values} <= {SLOWDOWN, NORMALIZED, OVER_BASELINE}
        return view.label(MEAN) if view.label(MEAN) != MEAN else "Geomean" if are_times else "Mean"

    def _heading(self, view: View, heads: list[tuple[str, ...]]) -> list[list[str]]:
        baseline = "" if self._findings.baseline == BASELINE else f" against {view.baseline}"
        usual = HEADINGS | {SLOWDOWN: f"Slowdown{baseline} (%)"}

        def title(key: str) -> str:
            return escaped(usual.get(key, key) if view.label(key) == key else view.label(key))

        stub = [*map(title, self._rows)]
        if not self._columns:
            return [[*stub, *map(title, self._values)]]
        spans = (f"\\multicolumn{{{len(heads)}}}{{c}}{{{title(name)}}}" for name in self._values)
        names = [escaped(", ".join(head)) for head in heads]
        return [[*[""] * len(stub), *spans], [*stub, *names * len(self._values)]]


def _cell(name: str, runs: list[Outcome], workloads: int, digits: int | None) -> str:
    if len({it.workload for it in runs}) < workloads or not all(it.result for it in runs):
        return NOTHING
    if name in (SLOWDOWN, NORMALIZED, OVER_BASELINE):
        key = time_key(runs[0].result or {}) if name == SLOWDOWN else name
        if (found := estimate(runs, key)) is None:
            return NOTHING
        scale, less, usual = (100, 1, 1) if name == SLOWDOWN else (1, 0, 3)
        places = usual if digits is None else digits
        words = _number(scale * (found.value - less), found.ci95 and scale * found.ci95, places)
        if found.chained is None or found.chained == found.value:
            return words
        return f"{words} to {_number(scale * (found.chained - less), None, places)}"
    by_seed = grouped(runs, lambda it: it.seed).values()
    values = [[_value(it, name) for it in group] for group in by_seed]
    every = [value for group in values for value in group]
    if None in every:
        return NOTHING
    if not all(type(value) in (int, float) for value in every):
        return escaped(", ".join(dict.fromkeys(map(written, every))))
    means = [fmean(group) for group in values]  # type: ignore[arg-type]
    value = fmean(means)
    if digits is None:
        # Three significant digits, and whole numbers as they are.
        is_whole = value.is_integer() and len({*every}) == 1
        digits = 0 if is_whole or not value else max(2 - math.floor(math.log10(abs(value))), 0)
    return _number(value, mean_interval(means), digits)


def _value(outcome: Outcome, name: str) -> object:
    value = dict(flatten(outcome.result or {})).get(name, outcome.varied.get(name))
    if isinstance(value, list):
        return ", ".join(str(it["code"] if name == "warnings" else it) for it in value)
    return value


def _number(value: float, error: float | None, digits: int) -> str:
    words = f"{round(value, digits) + 0:,.{digits}f}".replace("-", "$-$")
    return words + (rf" $\pm$ {error:,.{digits}f}" if error else "")


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [*(names or ())]

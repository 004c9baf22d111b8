"""A study's results, selected and averaged for figures."""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

from .._choices import BASELINE, flatten
from .._course import state_of
from .._guarantees import proviso
from .._machine import machine_of, printable, written
from .._native import InputError
from .._statistics import time_key
from .._study.summary import estimate, grouped
from .style import looks_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import TypeAlias

    from .._study.findings import Findings
    from .._study.outcomes import Outcome
    from .._study.summary import Estimate
    from .._types import Document, Settings

    Parts: TypeAlias = dict[str, float]
    Measure: TypeAlias = Callable[[Document], Parts | None]

FEWEST_EVENTS = 1000
CONDITIONS = {
    "run.mode": ("{} mode", None),
    "engine.release": ("{} release", None),
    "run.copies": ("{} copies", 1),
    "run.warmup": ("{:,} instructions of warm-up", 0),
    "run.instructions": ("{:,} instructions measured", "auto"),
    "sampling.period": ("sampled every {:,}", 0),
}


class View:
    """Workloads and schemes without a single result are left out of every figure."""

    def __init__(
        self,
        findings: Findings,
        at: Settings,
        labels: Settings | None = None,
        colours: Settings | None = None,
    ) -> None:
        self._labels, self.colours = labels or {}, colours or {}
        looks = looks_of(_distinct(outcome.scheme for outcome in findings.outcomes))
        self.looks = {
            self.label(name): replace(look, colour=self.colours.get(name, look.colour))
            for name, look in looks.items()
        }
        if len(self.looks) < len(looks):
            raise InputError("labels: two schemes would have the same one")
        outcomes = [replace(it, scheme=self.label(it.scheme)) for it in findings.outcomes]
        self.findings = replace(findings, outcomes=outcomes)
        done = [outcome for outcome in outcomes if outcome.result]
        if not done:
            raise InputError("no run has finished, so there is nothing to report")
        self.workloads = _distinct(outcome.workload for outcome in done)
        finished = {outcome.scheme for outcome in done}
        self.schemes = [s for s in _distinct(o.scheme for o in outcomes) if s in finished]
        self.protected = [s for s in self.schemes if s != self.label(BASELINE)] or self.schemes
        self.baseline = self.label(findings.baseline)
        self.rivals = [s for s in self.schemes if s != self.baseline] or self.schemes
        """The schemes that have a slowdown to show."""
        self._time_key = time_key(done[0].result or {})
        self.seeds = [*dict.fromkeys(outcome.seed for outcome in outcomes)]
        self.values = {
            key: [*dict.fromkeys(outcome.varied[key] for outcome in outcomes)]
            for key in findings.reference
        }
        self.reference = findings.reference | {k: self._value(k, v) for k, v in flatten(at)}
        self._cells = grouped(outcomes, lambda o: (o.scheme, o.workload, *o.varied.values()))

    def label(self, name: str) -> str:
        """The user's own word for a scheme, a workload, a setting or a part of a whole."""
        return str(self._labels.get(name, name))

    def select(
        self, scheme: str, workload: str | None, at: Settings | None = None
    ) -> list[Outcome]:
        """All seeds of one workload or of all, at the reference but for the settings in `at`."""
        point = {**self.reference, **(at or {})}.values()
        workloads = self.workloads if workload is None else [workload]
        return [o for name in workloads for o in self._cells.get((scheme, name, *point), [])]

    def estimate(
        self, scheme: str, workload: str | None, at: Settings | None = None
    ) -> Estimate | None:
        """Its time over the baseline's."""
        return estimate(self.select(scheme, workload, at), self._time_key)

    def any_result(self, scheme: str, at: Settings | None = None) -> Document | None:
        return next((o.result for o in self.select(scheme, None, at) if o.result), None)

    def mean(
        self,
        measure: Measure,
        scheme: str,
        workload: str | None,
        at: Settings | None = None,
        without: Sequence[str] = (),
    ) -> Parts | None:
        """Each part's mean over seeds and then workloads. None if a workload has no result.

        A workload that lacks the figure, as one without misses does, is left out.
        """
        found = []
        kept = [o for o in self.select(scheme, workload, at) if o.workload not in without]
        for group in grouped(kept, lambda o: o.workload).values():
            results = [outcome.result for outcome in group if outcome.result]
            if not results:
                return None
            found.append(_mean([measure(result) for result in results]))
        return _mean(found)

    def thin_workloads(self, count: Callable[[Document], int | None]) -> list[str]:
        """Those on which a scheme has too few events to weigh as much as the rest in a mean."""
        thin = [
            workload
            for workload in self.workloads
            if any(
                (count(outcome.result) or 0) < FEWEST_EVENTS
                for scheme in self.schemes
                for outcome in self.select(scheme, workload)
                if outcome.result
            )
        ]
        return thin if len(thin) < len(self.workloads) else []

    def name(self, workload: str) -> str:
        """For a figure: a built-in goes without its parameters, unless they tell it apart."""
        short = [without_parameters(name) for name in self.workloads]
        mine = without_parameters(workload)
        is_own = short.count(mine) == 1 and workload not in self._labels
        return printable(self.label(mine if is_own else workload))

    def conditions(self) -> str:
        """What all runs have in common, and a reader needs to weigh them."""
        results = [outcome.result for outcome in self.findings.outcomes if outcome.result]
        words = [machine_of(results[0], self.values)]
        for key, (form, unremarkable) in CONDITIONS.items():
            value, *others = {result["settings"].get(key) for result in results}
            if not others and value not in (None, unremarkable):
                is_count = "{:,}" in form
                words += [] if is_count and isinstance(value, str) else [form.format(value)]
        words += filter(None, [state_of(results, with_reasons=False)])
        return f"{words[0]}; {', '.join(words[1:])}".removesuffix("; ")

    def provisos(self) -> list[str]:
        """Of the schemes that trust more than the processor, or stop short of the module."""
        results = {scheme: self.any_result(scheme) for scheme in self.schemes}
        own = {name: proviso(result["scheme"]) for name, result in results.items() if result}
        return [f"{printable(name)}: {words}." for name, words in own.items() if words]

    def _value(self, key: str, given: object) -> object:
        if key not in self.values:
            raise InputError(
                f"{key} is not varied; the study varies {', '.join(self.values) or 'nothing'}"
            )
        for value in self.values[key]:
            if written(value).lower() == written(given).strip().lower():
                return value
        known = ", ".join(map(written, self.values[key]))
        raise InputError(f"{key}: the study has no {given}, only {known}")


def _distinct(names: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(names)]


def without_parameters(workload: str) -> str:
    return "+".join(member.partition(":")[0] or member for member in workload.split("+"))


def _mean(samples: Sequence[Parts | None]) -> Parts | None:
    known = [sample for sample in samples if sample]
    if not known:
        return None
    return {key: fmean(s[key] for s in known) for key in known[0] if all(key in s for s in known)}

"""Running experiments as studies, and reading one figure of theirs for every workload."""

from __future__ import annotations

import functools
import operator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas

from .._native import SimulationError
from .._study.runner import run_studies
from .design import MIB, Design, Form, Workload

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from pathlib import Path

    from .._output.folder import Folder
    from .._types import Document, Quantity

Values: TypeAlias = "pandas.Series[float]"
"""One for each workload, and NaN where there is none."""

# Warm-ups are short here, so more checkpoints would cost disk space and save little.
CHECKPOINT_CAP = "512MiB"


@dataclass(frozen=True)
class Order:
    """A study, and where the result of each of its schemes goes."""

    study: Document
    results: dict[str, Document]


class Runs:
    """A design's results on its built-in workloads, or on its traced ones."""

    def __init__(self, design: Design, form: Form, traces: Path, *, traced: bool) -> None:
        self.form, self.shrink, self.is_traced = form, design.shrink(form), traced
        self.workloads = design.workloads_of(form, traced=traced)
        self._design, self.traces = design, traces
        self._results: dict[str, dict[str, dict[str, Document]]] = {}
        self.fixed: dict[str, dict[str, Document]] = {}
        self.consulted: dict[str, set[str]] = {}
        """The schemes of each experiment that have been read."""

    def changed(self, settings: Mapping[str, object], workloads: list[Workload]) -> Runs:
        """The same experiments with other settings and workloads, still to be ordered."""
        experiments = {
            name: replace(experiment, settings={**experiment.settings, **settings})
            for name, experiment in self._design.experiments.items()
        }
        design = replace(self._design, experiments=experiments, workloads=workloads)
        return Runs(design, self.form, self.traces, traced=self.is_traced)

    def order(self, only: Mapping[str, set[str]] | None = None) -> list[Order]:
        """Every experiment, or `only` some schemes of some."""
        orders = []
        for name, whole in self._design.experiments.items():
            if only is not None and name not in only:
                continue
            experiment = whole if only is None else replace(whole, schemes=sorted(only[name]))
            by_workload = self._results[name] = {}
            for workload in self.workloads:
                if workload.suite in experiment.suites:
                    study = self._design.study(experiment, workload, self.form, self.traces)
                    orders.append(Order(study, by_workload.setdefault(workload.program, {})))
        return orders

    def order_fixed(self, studies: Mapping[str, Document]) -> list[Order]:
        """Studies that are the same in every form."""
        return [Order(study, self.fixed.setdefault(name, {})) for name, study in studies.items()]

    def results(self, experiment: str, scheme: str) -> dict[str, Document]:
        self.consulted.setdefault(experiment, set()).add(scheme)
        return {name: found[scheme] for name, found in self._results[experiment].items()}

    def of(self, experiment: str, scheme: str, figure: str | Callable[[Document], Any]) -> Values:
        """`figure` is a function of a result, or a dotted key in which numbers index lists."""
        read = functools.partial(at, key=figure) if isinstance(figure, str) else figure
        found = {name: read(result) for name, result in self.results(experiment, scheme).items()}
        return pandas.Series(found, dtype=float)

    def time(self, experiment: str, scheme: str) -> Values:
        return self.of(experiment, scheme, "normalized_time")

    def overhead(self, experiment: str, scheme: str) -> Values:
        """Added time, in percent."""
        return 100 * (self.time(experiment, scheme) - 1)

    def loss(self, experiment: str, scheme: str) -> Values:
        """Performance lost, in percent."""
        return 100 * (1 - 1 / self.time(experiment, scheme))

    def gain(self, experiment: str, scheme: str, over: str) -> Values:
        """Speed-up over another scheme, in percent."""
        return 100 * (self.time(experiment, over) / self.time(experiment, scheme) - 1)

    def percent(self, experiment: str, scheme: str, key: str) -> Values:
        return 100 * self.of(experiment, scheme, key)

    def statistic(self, experiment: str, scheme: str, key: str) -> Values:
        """A share among the scheme's own figures, in percent."""
        return self.percent(experiment, scheme, f"scheme.stats.{key}")

    def utilisation(self, experiment: str, scheme: str = "none") -> Values:
        return self.percent(experiment, scheme, "dram.utilisation")

    def traffic(self, experiment: str, scheme: str) -> Values:
        """Bytes moved for each instruction."""
        return self.of(experiment, scheme, lambda r: bytes_moved(r) / r["instructions"])

    def misses(self, experiment: str) -> Values:
        """Of the last level without protection, for each 1,000 instructions."""
        misses = self.of(experiment, "none", "caches.llc.misses")
        return 1000 * misses / self.of(experiment, "none", "instructions")

    def suite(self, name: str) -> list[str]:
        return [workload.program for workload in self.workloads if workload.suite == name]

    def footprint(self, workload: Workload, result: Document) -> float:
        """In bytes, at the scale of the run. A trace's is what it touched."""
        if workload.mib is None:
            return float(result["workload"]["touched_bytes"])
        return workload.mib * MIB * workload.copies / self.shrink


def at(result: Any, key: str) -> Any:
    steps = (int(step) if step.isdigit() else step for step in key.split("."))
    return functools.reduce(operator.getitem, steps, result)


def bytes_moved(result: Document) -> int:
    return sum(kind["bytes"] for kind in result["traffic"].values())


def percent_of(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


def fulfil(orders: Iterable[Order], folder: Folder, jobs: Quantity | None, progress: bool) -> None:
    orders = [*orders]
    studies = (order.study for order in orders)
    done = run_studies(studies, folder, jobs=jobs, checkpoint_cap=CHECKPOINT_CAP, progress=progress)
    for order, outcomes in zip(orders, done, strict=True):
        for outcome in outcomes:
            if outcome.result is None:
                raise SimulationError(
                    f"{outcome.scheme} on {outcome.workload} failed: {outcome.error};"
                    " finished runs are kept, and the same command resumes"
                )
            order.results[outcome.scheme] = outcome.result

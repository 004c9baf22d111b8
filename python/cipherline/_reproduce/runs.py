"""Running experiments as studies, and reading one figure of theirs for every workload."""

from __future__ import annotations

import functools
import operator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas

from .._native import SimulationError
from .._study.runner import run_studies
from .design import Design, Experiment, Form

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
    from pathlib import Path

    from .._output.folder import Folder
    from .._types import Document

Values: TypeAlias = "pandas.Series[float]"
"""One for each workload and seed, and NaN where there is none."""
Results: TypeAlias = "dict[tuple[str, int], dict[str, Document]]"
"""By workload and seed, and then by scheme."""

FIXED = "fixed"
"""The workload of a study that is the same in every form."""


@dataclass(frozen=True)
class Order:
    """A study of one workload, and where its results go."""

    study: Document
    workload: str
    results: Results


class Runs:
    """A design's results."""

    def __init__(self, design: Design, form: Form, traces: Path) -> None:
        self.form, self.shrink, self.seeds = form, design.shrink(form), design.seeds_of(form)
        self.workloads = design.workloads_of(form)
        self.design, self.traces = design, traces
        self._results: dict[str, Results] = {}
        self.consulted: dict[str, set[str]] = {}
        """The schemes of each experiment that have been read."""

    def changed(self, settings: Mapping[str, object], schemes: Collection[str]) -> Runs:
        """With other settings for some `schemes`, or for all. Those are still to be ordered."""
        experiments = {
            name: replace(experiment, settings={**experiment.settings, **settings})
            for name, experiment in self.design.experiments.items()
        }
        other = Runs(replace(self.design, experiments=experiments), self.form, self.traces)
        if schemes:
            other._results = {
                name: {place: dict(found) for place, found in results.items()}
                for name, results in self._results.items()
            }
        return other

    def order(self, only: Mapping[str, Collection[str]] | None = None) -> list[Order]:
        """Every experiment, or `only` some schemes of some."""
        orders = []
        for name, whole in self.design.experiments.items():
            if only is not None and not only.get(name):
                continue
            experiment = whole if only is None else replace(whole, schemes=sorted(only[name]))
            for workload in self.workloads:
                if workload.suite in experiment.suites:
                    study = self.design.study(experiment, workload, self.form, self.traces)
                    orders.append(
                        Order(study, workload.program, self._results.setdefault(name, {}))
                    )
        return orders

    def order_fixed(self, studies: Mapping[str, Document]) -> list[Order]:
        return [
            Order(study | {"seeds": self.seeds}, FIXED, self._results.setdefault(name, {}))
            for name, study in studies.items()
        ]

    def results(self, experiment: str, scheme: str) -> dict[tuple[str, int], Document]:
        self.consulted.setdefault(experiment, set()).add(scheme)
        return {place: found[scheme] for place, found in self._results[experiment].items()}

    def measured(self) -> Iterator[tuple[Experiment, Document]]:
        """Every result on the design's workloads, with its experiment."""
        for name, experiment in self.design.experiments.items():
            for found in self._results.get(name, {}).values():
                yield from ((experiment, result) for result in found.values())

    def of(self, experiment: str, scheme: str, figure: str | Callable[[Document], Any]) -> Values:
        """`figure` is a function of a result, or a dotted key in which numbers index lists."""
        read = functools.partial(at, key=figure) if isinstance(figure, str) else figure
        found = {name: read(result) for name, result in self.results(experiment, scheme).items()}
        return values_of(found)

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

    def reads(self, experiment: str) -> Values:
        """From memory without protection, for each 1,000 instructions. Prefetches count."""
        reads = self.of(experiment, "none", "traffic.data.reads")
        return 1000 * reads / self.of(experiment, "none", "instructions")

    def suite(self, name: str) -> list[str]:
        return [workload.program for workload in self.workloads if workload.suite == name]


def values_of(found: Mapping[tuple[str, int], float | None]) -> Values:
    index = pandas.MultiIndex.from_tuples([*found], names=["workload", "seed"])
    return pandas.Series([*found.values()], index, dtype=float)


def by_workload(values: Values) -> pandas.Series[float]:
    """The mean over the seeds."""
    return values.groupby(level="workload", sort=False).mean()


def at(result: Any, key: str) -> Any:
    steps = (int(step) if step.isdigit() else step for step in key.split("."))
    return functools.reduce(operator.getitem, steps, result)


def bytes_moved(result: Document) -> int:
    return sum(kind["bytes"] for kind in result["traffic"].values())


def percent_of(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


def fulfil(orders: Iterable[Order], folder: Folder, places: Document, progress: bool) -> None:
    """`places` are the options of `sweep` that say where runs happen."""
    orders = [*orders]
    done = run_studies((order.study for order in orders), folder, **places, progress=progress)
    for order, outcomes in zip(orders, done, strict=True):
        for outcome in outcomes:
            if outcome.result is None:
                raise SimulationError(
                    f"{outcome.scheme} on {outcome.workload} failed: {outcome.error};"
                    " finished runs are kept, and the same command resumes"
                )
            place = order.workload, outcome.seed
            order.results.setdefault(place, {})[outcome.scheme] = outcome.result

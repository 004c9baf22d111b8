"""What is fixed before anything runs: workloads, experiments and seeds.

Sizes and lengths are written at the paper's scale, which is the full form's. The other forms divide
them by one factor, together with the machine's caches, memory and epochs. Pages keep their size.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from dask.utils import parse_timedelta

from .._catalog import show
from .._native import bytes_in
from .real_programs import trace_path

if TYPE_CHECKING:
    from .._types import Document

SEEDS = (1, 2, 3)
ONE_COLD_PASS = {"run.warmup": 0, "run.instructions": "all"}
MIB = 1 << 20
LINE_BYTES = 64
SMALLEST_FOOTPRINT = MIB // 8
MINIATURE_SHRINK = 64
MINIATURE_LENGTH, QUICK_LENGTH = 0.02, 0.5
# The first-level cache holds a loop's hot lines, which do not shrink with its data.
SHRUNK_SETTINGS = (
    *("l2.size", "llc.size", "llc.flush_period", "dram.capacity", "counters.aged_region"),
    *("metadata_cache.size", "parity_cache.size", "compression.cache_size", "sequence.cache_size"),
    *("memo.epoch", "memo.insert_after", "memo.storm_overflows", "log_hash.check_period"),
    "tree.place_cache",
)
SHRUNK_EPOCHS = ("tree_prefetch.epoch", "counter_light.epoch")

RECORDS = "layout=records"


class Form(Enum):
    FULL = "full"
    QUICK = "quick"
    MINIATURE = "miniature"
    """For the tests: every experiment, too small to mean anything."""


@dataclass(frozen=True)
class Workload:
    program: str
    mib: float | None
    """The footprint of a built-in program. A traced one has none to choose."""
    warmup: float
    window: float
    """Both in millions of instructions per core."""
    stands_for: str
    suite: str = "main"
    copies: int = 1
    parameters: str = ""
    steps: tuple[str, int] | None = None
    """The parameter that sets the length of a pass, for a program whose size does not."""
    is_substitute: bool = False
    """Whether it only takes a traced program's place, in the forms that trace none."""

    @property
    def is_traced(self) -> bool:
        return self.mib is None

    def argument(self, shrink: int, pace: float, traces: Path) -> str:
        if self.mib is None:
            return str(trace_path(traces, self.program).absolute())
        size = max(round(self.mib * MIB / shrink), SMALLEST_FOOTPRINT)
        parts = [f"size={size}B", self.parameters]
        if self.steps:
            parts.append(f"{self.steps[0]}={max(round(self.steps[1] * pace), 1)}")
        return f"{self.program}:{','.join(filter(None, parts))}"


@dataclass(frozen=True)
class Experiment:
    """Some schemes, and `none`, under one set of settings."""

    schemes: Sequence[str]
    settings: Mapping[str, object] = field(default_factory=dict)
    suites: Sequence[str] = ("main",)
    system: str | None = None
    windows: Mapping[str, float] = field(default_factory=dict)
    """For the programs that miss at another rate here, in place of their own."""
    least_shrink: int = 1
    """Of its sizes but not its lengths, so that a window holds more of a program's life."""
    is_scored: bool = True
    """If not, it only feeds a figure or a trait, and has one seed."""


@dataclass(frozen=True)
class Design:
    system: str
    quick_shrink: int
    workloads: Sequence[Workload]
    experiments: Mapping[str, Experiment]
    settings: Mapping[str, object] = field(default_factory=dict)
    also_shrunk: Sequence[str] = ()
    seeds: Sequence[int] = SEEDS
    is_aged_when_quick: bool = False

    def shrink(self, form: Form) -> int:
        return {Form.FULL: 1, Form.QUICK: self.quick_shrink}.get(form, MINIATURE_SHRINK)

    def pace(self, form: Form) -> float:
        """What lengths are multiplied by."""
        return (MINIATURE_LENGTH if form is Form.MINIATURE else 1) / self.shrink(form)

    def seeds_of(self, form: Form) -> Sequence[int]:
        return self.seeds if form is Form.FULL else self.seeds[:1]

    def workloads_of(self, form: Form) -> list[Workload]:
        if form is Form.FULL:
            return [workload for workload in self.workloads if not workload.is_substitute]
        chosen = [workload for workload in self.workloads if not workload.is_traced]
        if form is Form.MINIATURE:
            return [*{workload.suite: workload for workload in reversed(chosen)}.values()][::-1]
        return chosen

    def study(
        self, experiment: Experiment, workload: Workload, form: Form, traces: Path
    ) -> Document:
        system = experiment.system or self.system
        shrink = max(self.shrink(form), experiment.least_shrink)
        settings = {"counters.start": "lived", **self.settings, **experiment.settings}
        if shrink > 1:
            machine = {key: it for key, it in settings.items() if not key.startswith("scheme.")}
            settings |= self._shrunk(show(system=system, settings=machine)["settings"], shrink)
        pace = self.pace(form)
        # A rehearsal costs nearly as much on a shrunk machine as on the whole.
        is_aged = form is Form.MINIATURE or (form is Form.QUICK and self.is_aged_when_quick)
        if is_aged and settings["counters.start"] == "lived":
            settings["counters.start"] = "aged"
        if form is Form.MINIATURE:
            settings["counters.aged_writes"] = 16
        window = experiment.windows.get(workload.program, workload.window)
        window *= QUICK_LENGTH if form is Form.QUICK else 1
        settings["run.warmup"] = round(1e6 * workload.warmup * pace)
        settings["run.instructions"] = max(round(1e6 * window * pace), 1)
        return {
            "workloads": [workload.argument(shrink, pace, traces)],
            "schemes": [*experiment.schemes],
            "system": system,
            "seeds": self.seeds_of(form) if experiment.is_scored else self.seeds[:1],
            "settings": {"run.copies": workload.copies, "run.repeat": not workload.is_traced}
            | settings,
        }

    def _shrunk(self, resolved: Document, shrink: int) -> Document:
        shrunk: Document = {}
        for key in (*SHRUNK_SETTINGS, *self.also_shrunk):
            is_size = isinstance(resolved[key], str)
            value = bytes_in(key, str(resolved[key])) // shrink
            shrunk[key] = f"{_whole_sets(value)}B" if is_size else value
        for key in SHRUNK_EPOCHS:
            shrunk[key] = f"{round(1e9 * (parse_timedelta(resolved[key]) or 0) / shrink)}ns"
        return shrunk


def _whole_sets(size: int) -> int:
    unit = 8 * LINE_BYTES if size >= 8 * LINE_BYTES else LINE_BYTES
    return size // unit * unit

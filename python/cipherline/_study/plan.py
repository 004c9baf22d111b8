"""From a study to its cells and the runs that fill them, all validated."""

from __future__ import annotations

import itertools
import json
import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .. import _native
from .._catalog import show
from .._choices import BASELINE, Choices, with_baseline
from .._host import memory_need
from .._native import InputError
from .._plugins.registry import Registry, several
from .._progress import Chore
from .._unused import unasked_warnings, unused_warnings
from .file import SEED
from .identity import inputs_of, key_of
from .names import locate, names_a_file, placed, presets_of, scheme_names, workload_names

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._types import Document, Plugins
    from .file import Study
    from .store import Store

MOST_CELLS = 100_000


@dataclass(frozen=True)
class Run:
    """One simulation. It names no file but its traces, so any worker that sees them can do it."""

    key: str
    label: str
    workload: str
    shared_settings: Document
    """One table serves all seeds and workloads."""
    seed: int
    traces: Document
    """The fingerprint of each path."""
    inputs: Document | None
    build: Document
    plugins: list[tuple[str, str]]
    """The source and the digest of each that it uses."""
    warmup_key: str | None
    """Runs with the same one can share a checkpoint."""
    memory_bytes: int

    @property
    def settings(self) -> Document:
        return self.shared_settings | {SEED: self.seed}


@dataclass(frozen=True)
class Cell:
    """One row of a study's results. Several cells may be filled by one run."""

    workload: str
    scheme: str
    system: str
    varied: Document
    seed: int
    key: str
    unread: Document
    """Its values of settings that the run left at their defaults, since nothing reads them."""
    warnings: list[Document]
    """Of settings that no scheme of the study reads."""


@dataclass(frozen=True)
class Plan:
    study: Study
    cells: list[Cell]
    """By workload, varied settings, seed and scheme. The first scheme is `none`."""
    baseline: str | None
    """The name of the scheme that the study chose as its baseline."""
    runs: dict[str, Run]
    reference: Document
    """For each varied setting, the system's own value if the study has it, or else the first."""
    files: set[str]
    """The traces, schemes and systems that it reads."""
    plugins: dict[str, bytes]
    """Copies of those that its runs use."""


def plan_study(study: Study, store: Store, plugins: Plugins = None, progress: bool = False) -> Plan:
    try:
        own = (study.folder / os.path.expanduser(path) for path in study.plugins)
        return _Planner(study, store, Registry.of([*own, *several(plugins)])).plan(progress)
    except InputError as error:
        raise InputError(f"{study.origin}: {error}") from None


def describe(workload: str, scheme: str, varied: Document, seed: int | None = None) -> str:
    details = [f"{key}={value}" for key, value in varied.items()]
    details += [] if seed is None else [f"seed {seed}"]
    return f"{scheme} on {workload}" + (f" ({', '.join(details)})" if details else "")


@dataclass(frozen=True)
class _Machine:
    """One scheme at one value of each varied setting, checked once for all workloads and seeds."""

    scheme: str
    varied: Document
    workloads: list[Document]
    """The facts of each."""
    registry: Registry
    settings: Document
    seed: int
    unread: Document
    key: str
    warmup_key: str | None
    warnings: list[Document]
    if_idle: Document
    """Warnings of settings that only some workloads read."""


class _Planner:
    def __init__(self, study: Study, store: Store, registry: Registry) -> None:
        self._study, self._store, self._registry = study, store, registry
        self._system = locate(study.system, presets_of("systems", registry), study.folder)
        self._machine = show(system=self._system, plugins=registry)
        self._build = store.fingerprint(_native.__file__)
        self._runs: dict[str, Run] = {}
        self._files: set[str] = set()

    def plan(self, progress: bool) -> Plan:
        study, (schemes, baseline), workloads = (
            self._study,
            self._schemes(),
            workload_names(self._study),
        )
        points = math.prod(map(len, study.vary.values()))
        if (count := points * len(schemes) * len(workloads) * len(study.seeds or "1")) > MOST_CELLS:
            raise InputError(f"it has {count:,} runs, and the most is {MOST_CELLS:,}; split it")
        seeds = json.loads(self._registry.catalog.canonical(SEED, study.seeds))
        with Chore(f"planning {count:,} runs", progress) as chore:
            # By their canonical values, so that two spellings are one point.
            by_point: dict[str, list[_Machine]] = {}
            for done, values in enumerate(itertools.product(*study.vary.values())):
                row = self._row(dict(zip(study.vary, values, strict=True)), schemes, workloads)
                by_point[repr(row[0].varied)] = row
                chore.note(done / points)
            _warn_of_idle_settings([machine for row in by_point.values() for machine in row])
            cells = [
                cell
                for workload in enumerate(workloads.items())
                for cell in self._cells(workload, [*by_point.values()], [*dict.fromkeys(seeds)])
            ]
        reference = {}
        for key in study.vary:
            values = tuple(row[0].varied[key] for row in by_point.values())
            own = self._machine["settings"].get(key)
            reference[key] = own if own in values else values[0]
        machine = self._choices({})
        self._files.update(*(machine.of_scheme(scheme).files() for scheme in schemes))
        used = {(*it.registry.sources,): it.registry for row in by_point.values() for it in row}
        copies = {name: data for it in used.values() for name, data in it.copies().items()}
        return Plan(study, cells, baseline, self._runs, reference, self._files, copies)

    def _choices(self, changes: dict[str, str]) -> Choices:
        given = (self._study.settings | changes).items()
        settings = [(key, placed(value, self._study.folder)) for key, value in given]
        self._files.update(value for _, value in settings if names_a_file(value))
        return Choices(BASELINE, self._system, settings, self._registry)

    def _row(
        self, changes: dict[str, str], schemes: dict[str, str], workloads: dict[str, str]
    ) -> list[_Machine]:
        chosen = with_baseline([*schemes][1:], self._choices(changes))
        checked = [
            _checked(scheme, name, workloads, changes)
            for scheme, name in zip(chosen, schemes.values(), strict=True)
        ]
        # A file keeps its name, which reads better than its content.
        canonical = checked[-1]["settings"]
        varied = {
            key: value if names_a_file(value) else canonical.get(key, value)
            for key, value in changes.items()
        }
        each = zip(schemes.values(), checked, unused_warnings(chosen, checked), strict=True)
        return [self._machine_of(name, varied, facts, warnings) for name, facts, warnings in each]

    def _machine_of(
        self, scheme: str, varied: Document, facts: Document, warnings: list[Document]
    ) -> _Machine:
        settings, defaults = facts["settings"], self._registry.defaults
        # One baseline serves all the values that unprotected memory never reads.
        unread = {key: settings[key] for key in facts["unread_without_protection"]}
        registry, used = self._registry.for_run(settings | {key: defaults[key] for key in unread})
        if len(used) < len(settings):
            unread |= {key: value for key, value in settings.items() if key not in used}
        code = [self._build["digest"], *(digest for _, digest in registry.sources)]

        def key(departures: Document) -> str:
            return key_of(code, {k: v for k, v in departures.items() if k not in (SEED, *unread)})

        warmup = facts["warmup_settings"]
        return _Machine(
            scheme=scheme,
            varied=varied,
            workloads=facts["workloads"],
            registry=registry,
            settings=used,
            seed=settings[SEED],
            unread=unread,
            key=key(facts["departures"]),
            warmup_key=None if warmup is None else key(warmup),
            warnings=warnings,
            if_idle={name: facts[name] for name in ("if_filtered", "if_unasked")},
        )

    def _cells(
        self,
        workload: tuple[int, tuple[str, str]],
        rows: list[list[_Machine]],
        seeds: list[int | None],
    ) -> Iterator[Cell]:
        place, (argument, name) = workload
        facts, fingerprint = rows[0][0].workloads[place], self._store.fingerprint
        traces = {path: fingerprint(path) for path in facts["paths"]}
        self._files.update(traces)
        # A trace's name shows in its results, but its folder does not.
        inputs = inputs_of(argument, facts["files_by_trace"], fingerprint)
        content, system = key_of(inputs or argument), self._machine["system"]
        for row, given in itertools.product(rows, seeds or [None]):
            for it in row:
                seed = it.seed if given is None else given
                if (key := key_of(it.key, content, seed)) not in self._runs:
                    self._runs[key] = Run(
                        key=key,
                        label=describe(name, it.scheme, it.varied, given),
                        workload=argument,
                        shared_settings=it.settings,
                        seed=seed,
                        traces=traces,
                        inputs=inputs,
                        build=self._build,
                        plugins=it.registry.sources,
                        warmup_key=it.warmup_key and key_of(it.warmup_key, content, seed),
                        memory_bytes=memory_need(it.workloads[place]["data_bytes"]),
                    )
                yield Cell(name, it.scheme, system, it.varied, seed, key, it.unread, it.warnings)

    def _schemes(self) -> tuple[dict[str, str], str | None]:
        """Each scheme's name, by where it is; and the baseline's, which is added if need be."""
        study, presets = self._study, presets_of("schemes", self._registry)
        places = [locate(scheme, presets, study.folder) for scheme in [BASELINE, *study.schemes]]
        names = scheme_names(places, presets)
        if study.baseline is None or study.baseline in names.values():
            return names, study.baseline
        if (place := locate(study.baseline, presets, study.folder)) not in places:
            names = scheme_names([places[0], place, *places[1:]], presets)
        return names, names[place]


def _checked(chosen: Choices, name: str, workloads: dict[str, str], changes: Document) -> Document:
    try:
        facts = chosen.plan(*workloads)
    except InputError:
        for argument, workload in workloads.items():
            try:
                chosen.plan(argument)
            except InputError as error:
                raise InputError(f"{error} (for {describe(workload, name, changes)})") from None
        raise
    for workload, own in zip(workloads, facts["workloads"], strict=True):
        if own["is_stream"]:
            raise InputError(f"{workload}: a study cannot read a pipe; save the trace to a file")
        for path in own["paths"]:
            if not os.path.isabs(path):
                cause = f"the file {path} in the current folder hides the built-in; move it"
                raise InputError(cause)
    return facts


def _warn_of_idle_settings(machines: list[_Machine]) -> None:
    workloads = [facts for machine in machines for facts in machine.workloads]
    are_filtered = all(facts["is_filtered"] for facts in workloads)
    unasked = unasked_warnings([machine.if_idle for machine in machines], workloads)
    for machine, own in zip(machines, unasked, strict=True):
        machine.warnings.extend([*machine.if_idle["if_filtered"] * are_filtered, *own])

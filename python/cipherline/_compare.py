"""Every scheme on every workload, relative to no protection and to a chosen baseline."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Mapping
from functools import cache, partial

from ._choices import BASELINE, choices, numbered, scheme_of, text, with_baseline
from ._host import Room, job_count, memory_need, note_host
from ._jobs.executor import Task, execute
from ._native import InputError, SimulationError
from ._notebook import IN_NOTEBOOK
from ._program import Program
from ._progress import Chore, Tally
from ._run import simulate_apart
from ._statistics import normalize, relate
from ._variants import CHAINED, chosen, other_placements
from ._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pandas import DataFrame

    from ._choices import Choices
    from ._group import Failure, Group
    from ._report.comparison import ComparisonFolder
    from ._types import Document, Job, Name, Plugins, Quantity, Scheme, Settings


def compare(
    workloads: Name | Program | Iterable[Name | Program],
    schemes: Scheme | Iterable[Scheme],
    *,
    baseline: Scheme | None = None,
    vary_placement: bool = False,
    system: Name = "default",
    settings: Settings | None = None,
    plugins: Plugins = None,
    mode: str | None = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
    repeat: bool = False,
    simpoints: Name | None = None,
    copies: int | None = None,
    format: str | None = None,
    seed: int | None = None,
    out: Name | None = None,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = IN_NOTEBOOK,
) -> DataFrame:
    """Runs `none` and each scheme on each workload, and returns a row for each run.

    With a `baseline`, that scheme runs too, rows gain `time_over_baseline`, and figures are
    relative to it. `vary_placement` repeats the runs with other page placements, for the report.

    At most `jobs` runs happen at once; by default, as many as cores and memory allow. With `out`,
    that folder gets the report, its figures, and the results as CSV and JSON.

    A run that fails raises its error once the others have run. Their rows are its `results`. If
    it is that of `none` or the baseline, its workload has no rows.
    """
    from ._frames import frame_of
    from ._rows import row_of

    machine = choices(
        BASELINE,
        system,
        settings,
        plugins,
        mode=mode,
        warmup=warmup,
        instructions=instructions,
        repeat=repeat or None,
        simpoints=simpoints,
        copies=copies,
        format=format,
        seed=seed,
    )
    comparison = Comparison(workloads, schemes, machine, jobs, baseline, vary_placement)
    folder = None if out is None else comparison.folder(out, force)
    results = [result for group in comparison.run(progress) for result in group]
    if folder is not None and results:
        folder.write(results)
    issue_warnings(results)
    frame = frame_of([*map(row_of, results)])
    if failure := comparison.failure():
        vars(failure)["results"] = frame
        raise failure
    return frame


class Comparison:
    """The runs of a comparison, all validated before the first begins."""

    def __init__(
        self,
        workloads: Name | Program | Iterable[Name | Program],
        schemes: Scheme | Iterable[Scheme],
        machine: Choices,
        jobs: Quantity | None,
        baseline: Scheme | None,
        vary_placement: bool,
    ) -> None:
        from ._group import Group
        from ._unused import unasked_warnings, unused_warnings

        others = _distinct(schemes.split(",") if isinstance(schemes, str) else schemes)
        given = [workloads] if isinstance(workloads, str | os.PathLike | Program) else workloads
        self._workloads = [*dict.fromkeys(w if isinstance(w, Program) else text(w) for w in given)]
        if not others or not self._workloads:
            raise InputError("a comparison needs at least one workload and one scheme")
        listed = with_baseline([n for n in others if n.lower() != BASELINE], machine)
        self._jobs = job_count(jobs)
        self._files = {path for scheme in listed for path in scheme.files()}
        self._registry, self._schemes = machine.registry, listed
        # Files of settings are read here alone, so that an edit cannot reach half of the runs.
        self._plans = [scheme.plan() for scheme in listed]
        self._baseline = (
            None if baseline is None else self._enlist(_named_scheme(baseline), machine)
        )
        self._unused = unused_warnings(self._schemes, self._plans)
        settings = self._plans[0]["settings"]
        if vary_placement and settings["run.mode"] != "timed":
            raise InputError("placements are ranked by time, which lifetime mode does not measure")
        self._placements = other_placements(settings) if vary_placement else []
        essential = {0, self._baseline or 0}
        self._groups = {workload: Group(essential) for workload in self._workloads}
        self._facts: dict[str, Document] = {}
        self._is_kept = False
        for workload in self._workloads:
            if isinstance(workload, str):
                for _, _, scheme in self._runs([None, *self._placements]):
                    [self._facts[workload]] = scheme.plan(workload)["workloads"]
                if self._is_pipe(workload) and workload != "-" and not os.path.exists(workload):
                    cause = "a pipe in a mix cannot be read once for each scheme"
                    raise InputError(f"{workload}: {cause}")
        if all(it in self._facts and self._facts[it]["is_filtered"] for it in self._workloads):
            self._unused = [[*own, *self._plans[0]["if_filtered"]] for own in self._unused]
        [unasked] = unasked_warnings(self._plans[:1], [*self._facts.values()])
        self._unused = [[*own, *unasked] for own in self._unused]

    def folder(self, name: Name, force: bool) -> ComparisonFolder:
        from ._output import Sources
        from ._report.comparison import ComparisonFolder

        traces = [path for facts in self._facts.values() for path in facts["paths"]]
        pipes = [workload for workload in self._facts if self._is_pipe(workload)]
        used = (self._registry.for_run(facts["settings"])[0] for facts in self._plans)
        plugins = {name: data for registry in used for name, data in registry.copies().items()}
        self._is_kept = True
        return ComparisonFolder(name, Sources([*self._files, *traces, *pipes]), force, plugins)

    def run(self, progress: bool) -> list[list[Document]]:
        """For each workload that does not fail, the results of the schemes that do not."""
        self._run_stored(progress)
        for workload in self._workloads:
            if isinstance(workload, Program):
                self._run_live(workload, progress)
        return [self._related(group) for group in self._groups.values() if group.wants(0)]

    def failure(self) -> Failure | None:
        failures = [it for group in self._groups.values() for it in group.failures()]
        if not failures:
            return None
        return type(failures[0])("\n".join(dict.fromkeys(map(str, failures))))

    def _related(self, group: Group) -> list[Document]:
        results, names = group.results(), [facts["scheme"] for facts in self._plans]
        if len(results) < len(names):
            # Schemes of one name are otherwise told apart by their places.
            names = numbered(names)
        for at, result in results.items():
            result["system"], result["scheme"]["name"] = self._plans[at]["system"], names[at]
            result["warnings"][:0] = self._unused[at]
            normalize(result, results[0])
            if self._baseline is not None:
                relate(result, names[self._baseline], results[self._baseline])
        return [*results.values()]

    def _enlist(self, baseline: str, machine: Choices) -> int:
        """The baseline's place among the schemes, to which it is added if need be."""
        name = baseline
        if all(facts["scheme"].lower() != name.lower() for facts in self._plans):
            scheme = machine.of_scheme(baseline)
            own = scheme.plan()
            self._files.update(scheme.files())
            if own not in self._plans:
                self._schemes.insert(1, scheme)
                self._plans.insert(1, own)
            name = own["scheme"]
        places = [at for at, it in enumerate(self._plans) if it["scheme"].lower() == name.lower()]
        if len(places) > 1:
            raise InputError(f"baseline: several schemes are called {name}; rename one")
        return places[0]

    def _runs(self, variants: list[str | None]) -> list[tuple[int, str | None, Choices]]:
        """Every scheme, with its place, under each variant in turn."""
        return [
            (at, variant, chosen(facts["settings"], self._registry, variant))
            for variant in variants
            for at, facts in enumerate(self._plans)
        ]

    def _label(self, at: int, variant: str | None) -> str:
        return f"{self._plans[at]['scheme']}" + f" ({variant})" * bool(variant)

    def _is_pipe(self, workload: str) -> bool:
        return bool(self._facts[workload]["is_stream"])

    def _run_live(self, program: Program, progress: bool) -> None:
        from ._tracer.live import simulate_live

        group, runs = self._groups[program], self._runs([None, *self._placements])
        schemes, label = [scheme for _, _, scheme in runs], program._name if progress else None
        essential = [place for place, (at, _, _) in enumerate(runs) if at in group.essential]
        try:
            outcomes = simulate_live(schemes, program, label, essential)
        except (InputError, SimulationError) as error:
            outcomes = [error]
        for (at, variant, _), outcome in zip(runs, outcomes, strict=False):
            group.note(at, variant, outcome, f"{self._label(at, variant)} on {program._name}")

    def _run_stored(self, progress: bool) -> None:
        import contextlib
        import tempfile

        with contextlib.ExitStack() as stack:
            # Each scheme needs the whole trace, so a pipe is first saved to a temporary file.
            sources = {
                w: _saved(w, stack.enter_context(tempfile.TemporaryDirectory()))
                if self._is_pipe(w)
                else w
                for w in self._facts
            }
            stamps = {workload: self._stamps(workload) for workload in sources}
            self._simulate(sources, [None, *self._placements], progress)
            # Only a run shows whether a trace, perhaps from a pipe, has dependences.
            ranged = {w: source for w, source in sources.items() if self._groups[w].needs_range()}
            self._simulate(ranged, [CHAINED], progress)
            if self._is_kept:
                with Chore("taking the digests of the traces", progress):
                    self._note_origins(sources)
        for workload, before in stamps.items():
            if self._groups[workload].wants(0) and self._stamps(workload) != before:
                changed = SimulationError(f"{workload} changed while it was compared")
                self._groups[workload].note(0, None, changed, workload)

    def _simulate(
        self, sources: dict[str, str], variants: list[str | None], progress: bool
    ) -> None:
        def task(workload: str, at: int, variant: str | None, scheme: Choices) -> Task:
            group, source, started = self._groups[workload], sources[workload], 0.0
            label = f"{self._label(at, variant)} on {os.path.basename(workload)}"

            def start() -> Job:
                nonlocal started
                started = time.perf_counter()
                # Threads share the survey of a workload, but would take turns at Python.
                if not scheme.registry.has_python:
                    return scheme.simulation().start_run(source)
                from ._jobs.process import ProcessJob

                return ProcessJob(simulate_apart, scheme.changes, scheme.registry.sources, source)

            def end(outcome: Document | Failure) -> None:
                if isinstance(outcome, Exception):
                    outcome = _named(outcome, workload, source, at in group.essential)
                    tally.advance(label, str(outcome))
                else:
                    if "wall_seconds" not in outcome["host"]:
                        note_host(outcome, started)
                    tally.advance(label)
                group.note(at, variant, outcome, label)

            need = memory_need(self._facts[workload]["data_bytes"])
            return Task(label, start, end, need, partial(group.wants, at))

        tasks = [task(workload, *run) for workload in sources for run in self._runs(variants)]
        if tasks := [task for task in tasks if task.is_wanted()]:
            tally = Tally(len(tasks), progress)
            execute(tasks, tally, Room(self._jobs).admits)

    def _note_origins(self, sources: dict[str, str]) -> None:
        from . import _native
        from ._study.identity import fingerprint, inputs_of, note_origin

        known = cache(fingerprint)
        for workload, source in sources.items():
            if (group := self._groups[workload]).wants(0):
                traces = self._facts[workload]["files_by_trace"]
                inputs = inputs_of(
                    source, traces if source == workload else {source: [source]}, known
                )
                for result in group.results().values():
                    note_origin(result, inputs, known(_native.__file__))

    def _stamps(self, workload: str) -> list[list[int] | None]:
        from ._study.identity import stamp_of

        paths = [] if self._is_pipe(workload) else self._facts[workload]["paths"]
        return [stamp_of(os.stat(path)) if os.path.exists(path) else None for path in paths]


def _named(error: Failure, workload: str, source: str, ends_workload: bool) -> Failure:
    """It speaks of the workload as the user knows it, and says so if that has failed."""
    name = workload if source == workload else os.path.basename(source)
    cause = str(error).replace(source, name)
    is_clear = not ends_workload or os.path.basename(name) in cause
    return type(error)(cause if is_clear else f"{name}: {cause}")


def _saved(pipe: str, folder: str) -> str:
    import shutil

    saved = os.path.join(folder, "stdin" if pipe == "-" else os.path.basename(pipe))
    source = sys.stdin.fileno() if pipe == "-" else pipe
    with open(source, "rb", closefd=pipe != "-") as stream, open(saved, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    return saved


def _distinct(schemes: Scheme | Iterable[Scheme]) -> list[str]:
    several = [schemes] if isinstance(schemes, str | os.PathLike | Mapping) else schemes
    return [*filter(None, dict.fromkeys(map(_named_scheme, several)))]


def _named_scheme(given: Scheme) -> str:
    return scheme_of(given if isinstance(given, Mapping) else text(given).strip())

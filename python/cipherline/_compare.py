"""Every scheme on every workload, relative to no protection and to a chosen baseline."""

from __future__ import annotations

import os
import sys

from . import _native
from ._catalog import plan
from ._choices import BASELINE, choices, text, with_baseline
from ._host import Room, job_count, memory_need
from ._native import InputError, SimulationError
from ._program import Program
from ._side_by_side import Task, simulate_all
from ._statistics import normalize, relate
from ._variants import CHAINED, chosen, needs_range, note_variant, other_placements
from ._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pandas import DataFrame

    from ._native import Choices
    from ._report.comparison import ComparisonFolder
    from ._side_by_side import Failure
    from ._types import Document, Name, Quantity, Settings


def compare(
    workloads: Name | Program | Iterable[Name | Program],
    schemes: Name | Iterable[Name],
    *,
    baseline: Name | None = None,
    vary_placement: bool = False,
    system: Name = "default",
    settings: Settings | None = None,
    mode: str | None = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
    repeat: bool = False,
    copies: int | None = None,
    format: str | None = None,
    seed: int | None = None,
    out: Name | None = None,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> DataFrame:
    """Runs `none` and each scheme on each workload, and returns a row for each run.

    With a `baseline`, that scheme runs too, rows gain `time_over_baseline`, and figures are
    relative to it. `vary_placement` repeats the runs with other page placements, for the report.

    At most `jobs` runs happen at once; by default, as many as cores and memory allow. With `out`,
    that folder gets the report, its figures, and the results as CSV and JSON.

    A workload that fails raises its error once the others have run. Their rows are its `results`.
    """
    from ._rows import frame_of

    machine = choices(
        BASELINE,
        system,
        settings,
        mode=mode,
        warmup=warmup,
        instructions=instructions,
        repeat=repeat or None,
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
    if failure := comparison.failure():
        vars(failure)["results"] = frame_of(results)
        raise failure
    return frame_of(results)


class Comparison:
    """The runs of a comparison, all validated before the first begins."""

    def __init__(
        self,
        workloads: Name | Program | Iterable[Name | Program],
        schemes: Name | Iterable[Name],
        machine: Choices,
        jobs: Quantity | None,
        baseline: Name | None,
        vary_placement: bool,
    ) -> None:
        names = _distinct(schemes.split(",") if isinstance(schemes, str) else schemes)
        others = [name.strip() for name in names if name.strip()]
        given = [workloads] if isinstance(workloads, str | os.PathLike | Program) else workloads
        self._workloads = [*dict.fromkeys(w if isinstance(w, Program) else text(w) for w in given)]
        if not others or not self._workloads:
            raise InputError("a comparison needs at least one workload and one scheme")
        listed = with_baseline([n for n in _distinct(others) if n.lower() != BASELINE], machine)
        self._jobs = job_count(jobs)
        self._files = {path for scheme in listed for path in _native.files_of(scheme)}
        self._failures: list[Failure] = []
        # Files of settings are read here alone, so that an edit cannot reach half of the runs.
        self._plans = [plan(scheme, "-") for scheme in listed]
        self._baseline = None if baseline is None else self._enlist(text(baseline).strip(), machine)
        settings = self._plans[0]["settings"]
        if vary_placement and settings["run.mode"] != "timed":
            raise InputError("placements are ranked by time, which lifetime mode does not measure")
        self._placements = other_placements(settings) if vary_placement else []
        self._facts: dict[str, Document] = {}
        for workload in self._workloads:
            if isinstance(workload, str):
                for _, scheme in self._runs([None, *self._placements]):
                    self._facts[workload] = plan(scheme, workload)
                if self._is_pipe(workload) and workload != "-" and not os.path.exists(workload):
                    cause = "a pipe in a mix cannot be read once for each scheme"
                    raise InputError(f"{workload}: {cause}")

    def folder(self, name: Name, force: bool) -> ComparisonFolder:
        from ._output import Sources
        from ._report.comparison import ComparisonFolder

        traces = [path for facts in self._facts.values() for path in facts["paths"]]
        pipes = [workload for workload in self._facts if self._is_pipe(workload)]
        return ComparisonFolder(name, Sources([*self._files, *traces, *pipes]), force)

    def run(self, progress: bool) -> list[list[Document]]:
        """For each workload that does not fail, the result of each scheme, `none` first."""
        stored, groups = self._run_stored(progress), []
        for workload in self._workloads:
            if isinstance(workload, str):
                group = stored[workload]
            else:
                group = self._run_live(workload, progress)
            if isinstance(group, Exception):
                self._failures.append(group)
                continue
            for result, facts in zip(group, self._plans, strict=True):
                result["system"], result["scheme"]["name"] = facts["system"], facts["scheme"]
                normalize(result, group[0])
                if (at := self._baseline) is not None:
                    relate(result, self._plans[at]["scheme"], group[at])
            groups.append(group)
        return groups

    def failure(self) -> Failure | None:
        if not self._failures:
            return None
        return type(self._failures[0])("\n".join(dict.fromkeys(map(str, self._failures))))

    def _enlist(self, baseline: str, machine: Choices) -> int:
        """The baseline's place among the schemes, to which it is added if need be."""
        name = baseline
        if all(facts["scheme"].lower() != name.lower() for facts in self._plans):
            scheme = baseline, machine[1], machine[2]
            own = plan(scheme, "-")
            self._files.update(_native.files_of(scheme))
            if own not in self._plans:
                self._plans.insert(1, own)
            name = own["scheme"]
        places = [at for at, it in enumerate(self._plans) if it["scheme"].lower() == name.lower()]
        if len(places) > 1:
            raise InputError(f"baseline: several schemes are called {name}; rename one")
        return places[0]

    def _runs(self, variants: Iterable[str | None]) -> list[tuple[str, Choices]]:
        """Every scheme under each variant in turn, with a label."""
        return [
            (facts["scheme"] + f" ({variant})" * bool(variant), chosen(facts["settings"], variant))
            for variant in variants
            for facts in self._plans
        ]

    def _folded(self, results: list[Document], variants: list[str]) -> list[Document]:
        """The first result of each scheme, with the times of those that follow for `variants`."""
        count = len(self._plans)
        for at, other in enumerate(results[count:]):
            note_variant(results[at % count], variants[at // count], other)
        return results[:count]

    def _is_pipe(self, workload: str) -> bool:
        return bool(self._facts[workload]["is_stream"])

    def _run_live(self, program: Program, progress: bool) -> list[Document] | Failure:
        from ._tracer.live import simulate_live

        schemes = [scheme for _, scheme in self._runs([None, *self._placements])]
        try:
            results = simulate_live(schemes, program, program._name if progress else None)
        except (InputError, SimulationError) as error:
            return error
        return self._folded(results, self._placements)

    def _run_stored(self, progress: bool) -> dict[str, list[Document] | Failure]:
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
            found = self._simulate(sources, [None, *self._placements], progress)
            # Only a run shows whether a trace, perhaps from a pipe, has dependences.
            ranged = {
                workload: sources[workload]
                for workload, outcome in found.items()
                if isinstance(outcome, list) and needs_range(outcome[0])
            }
            chained = self._simulate(ranged, [CHAINED], progress)
        for workload, outcome in found.items():
            more = chained.get(workload, [])
            if isinstance(outcome, Exception):
                continue
            if isinstance(more, Exception):
                found[workload] = more
            elif self._stamps(workload) != stamps[workload]:
                found[workload] = SimulationError(f"{workload} changed while it was compared")
            else:
                found[workload] = self._folded(outcome + more, [*self._placements, CHAINED])
        return found

    def _simulate(
        self, sources: dict[str, str], variants: list[str | None], progress: bool
    ) -> dict[str, list[Document] | Failure]:
        tasks = [
            Task(
                f"{label} on {os.path.basename(workload)}",
                scheme,
                source,
                memory_need(self._facts[workload]["data_bytes"]),
            )
            for workload, source in sources.items()
            for label, scheme in self._runs(variants)
        ]
        done = simulate_all(tasks, Room(self._jobs), progress) if tasks else {}
        found = {workload: done[source] for workload, source in sources.items()}
        return {
            workload: _named(it, workload, sources[workload]) if isinstance(it, Exception) else it
            for workload, it in found.items()
        }

    def _stamps(self, workload: str) -> list[list[int] | None]:
        from ._study.identity import stamp_of

        paths = [] if self._is_pipe(workload) else self._facts[workload]["paths"]
        return [stamp_of(os.stat(path)) if os.path.exists(path) else None for path in paths]


def _named(error: Failure, workload: str, source: str) -> Failure:
    """It says which workload failed, as the user knows it."""
    name = workload if source == workload else os.path.basename(source)
    cause = str(error).replace(source, name)
    return type(error)(cause if os.path.basename(name) in cause else f"{name}: {cause}")


def _saved(pipe: str, folder: str) -> str:
    import shutil

    saved = os.path.join(folder, "stdin" if pipe == "-" else os.path.basename(pipe))
    source = sys.stdin.fileno() if pipe == "-" else pipe
    with open(source, "rb", closefd=pipe != "-") as stream, open(saved, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    return saved


def _distinct(names: Name | Iterable[Name]) -> list[str]:
    several = [names] if isinstance(names, str | os.PathLike) else names
    return list(dict.fromkeys(map(text, several)))

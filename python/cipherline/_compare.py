"""Every scheme on every workload, relative to no protection."""

from __future__ import annotations

import os
import sys

from ._catalog import plan
from ._choices import BASELINE, baseline_of, choices, text
from ._host import Room, job_count, memory_need
from ._native import InputError
from ._program import Program
from ._side_by_side import Task, simulate_all
from ._statistics import normalize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pandas import DataFrame

    from ._native import Choices
    from ._types import Document, Name, Quantity, Settings


def compare(
    workloads: Name | Program | Iterable[Name | Program],
    schemes: Name | Iterable[Name],
    *,
    system: Name = "default",
    settings: Settings | None = None,
    mode: str | None = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
    copies: int | None = None,
    format: str | None = None,
    seed: int | None = None,
    out: Name | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> DataFrame:
    """Runs `none` and each scheme on each workload, and returns a row for each run.

    At most `jobs` runs happen at once; by default, as many as cores and memory allow. With `out`,
    that folder gets the report, its figures, and the results as CSV and JSON.
    """
    from ._output import make_folder, write_comparison
    from ._rows import frame_of

    machine = choices(
        BASELINE,
        system,
        settings,
        mode=mode,
        warmup=warmup,
        instructions=instructions,
        copies=copies,
        format=format,
        seed=seed,
    )
    comparison = Comparison(workloads, schemes, machine, jobs)
    folder = None if out is None else make_folder(out)
    groups = comparison.run(progress)
    if folder is not None:
        write_comparison(groups, folder)
    return frame_of([result for group in groups for result in group])


class Comparison:
    """The runs of a comparison, all validated before the first begins."""

    def __init__(
        self,
        workloads: Name | Program | Iterable[Name | Program],
        schemes: Name | Iterable[Name],
        machine: Choices,
        jobs: Quantity | None,
    ) -> None:
        _, system, changes = machine
        names = _distinct(schemes.split(",") if isinstance(schemes, str) else schemes)
        others = [name.strip() for name in names if name.strip()]
        given = [workloads] if isinstance(workloads, str | os.PathLike | Program) else workloads
        self._workloads = [*dict.fromkeys(w if isinstance(w, Program) else text(w) for w in given)]
        if not others or not self._workloads:
            raise InputError("a comparison needs at least one workload and one scheme")
        self._schemes = [baseline_of(machine)]
        self._schemes += [(n, system, changes) for n in _distinct(others) if n.lower() != BASELINE]
        self._jobs = job_count(jobs)
        self._facts: dict[str | Program, Document] = {}
        for workload in self._workloads:
            source = "-" if isinstance(workload, Program) else workload
            for scheme in self._schemes:
                self._facts[workload] = plan(scheme, source)
            if self._is_pipe(workload) and workload != "-" and not os.path.exists(str(workload)):
                raise InputError(f"{workload}: a pipe in a mix cannot be read once for each scheme")

    def run(self, progress: bool) -> list[list[Document]]:
        """For each workload, the result of each scheme, the baseline first."""
        stored = [workload for workload in self._workloads if not isinstance(workload, Program)]
        results = iter(self._run_stored(stored, progress))
        groups = [
            self._run_live(workload, progress)
            if isinstance(workload, Program)
            else [next(results) for _ in self._schemes]
            for workload in self._workloads
        ]
        for group in groups:
            for result in group:
                normalize(result, group[0])
        return groups

    def _is_pipe(self, workload: str | Program) -> bool:
        return not isinstance(workload, Program) and self._facts[workload]["is_stream"]

    def _run_live(self, program: Program, progress: bool) -> list[Document]:
        from ._tracer.live import simulate_live

        return simulate_live(self._schemes, program, program._name if progress else None)

    def _run_stored(self, workloads: list[str], progress: bool) -> list[Document]:
        import tempfile

        if not any(map(self._is_pipe, workloads)):
            return self._run_all({workload: workload for workload in workloads}, progress)
        # Each scheme needs the whole trace, so a pipe is first saved to a temporary file.
        with tempfile.TemporaryDirectory() as folder:
            places = {w: os.path.join(folder, str(n), "") for n, w in enumerate(workloads)}
            sources = {w: _saved(w, places[w]) if self._is_pipe(w) else w for w in workloads}
            try:
                return self._run_all(sources, progress)
            except InputError as error:
                message = str(error)
                for place in places.values():
                    message = message.replace(place, "")
                raise InputError(message) from None

    def _run_all(self, sources: dict[str, str], progress: bool) -> list[Document]:
        tasks = [
            Task(
                f"{scheme[0]} on {os.path.basename(workload)}",
                scheme,
                source,
                memory_need(self._facts[workload]["data_bytes"]),
            )
            for workload, source in sources.items()
            for scheme in self._schemes
        ]
        return simulate_all(tasks, Room(self._jobs), progress) if tasks else []


def _saved(pipe: str, folder: str) -> str:
    import shutil

    os.mkdir(folder)
    saved = os.path.join(folder, "stdin" if pipe == "-" else os.path.basename(pipe))
    source = sys.stdin.fileno() if pipe == "-" else pipe
    with open(source, "rb", closefd=pipe != "-") as stream, open(saved, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    return saved


def _distinct(names: Name | Iterable[Name]) -> list[str]:
    several = [names] if isinstance(names, str | os.PathLike) else names
    return list(dict.fromkeys(map(text, several)))

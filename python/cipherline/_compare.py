"""Every scheme on every workload, relative to no protection."""

from __future__ import annotations

import os
import sys

from . import _native
from ._choices import choices, text
from ._native import InputError
from ._program import Program
from ._run import simulate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pandas import DataFrame

    from ._native import Choices
    from ._types import Document, Name, Quantity, Settings

BASELINE = "none"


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
    progress: bool = False,
) -> DataFrame:
    """Runs `none` and each scheme on each workload, and returns a row for each run.

    With `out`, that folder gets the figure and the results as CSV and JSON.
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
    comparison = Comparison(workloads, schemes, machine)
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
    ) -> None:
        _, system, changes = machine
        # The baseline stays unprotected whatever parts the other schemes are given.
        baseline = (BASELINE, system, [c for c in changes if not _is_part(c[0])])
        names = _distinct(schemes.split(",") if isinstance(schemes, str) else schemes)
        others = [name.strip() for name in names if name.strip()]
        given = [workloads] if isinstance(workloads, str | os.PathLike | Program) else workloads
        self._workloads = [*dict.fromkeys(w if isinstance(w, Program) else text(w) for w in given)]
        if not others or not self._workloads:
            raise InputError("a comparison needs at least one workload and one scheme")
        self._schemes = [baseline]
        self._schemes += [(n, system, changes) for n in _distinct(others) if n.lower() != BASELINE]
        self._pipes = set()
        for workload in self._workloads:
            for scheme in self._schemes:
                if isinstance(workload, Program):
                    _native.check(scheme, "-")
                elif not _native.check(scheme, workload):
                    self._pipes.add(workload)
        for pipe in self._pipes:
            if pipe != "-" and not os.path.exists(pipe):
                raise InputError(f"{pipe}: a pipe in a mix cannot be read once for each scheme")

    def run(self, progress: bool) -> list[list[Document]]:
        """For each workload, the result of each scheme, the baseline first."""
        groups = [self._run_one(workload, progress) for workload in self._workloads]
        for results in groups:
            baseline = results[0]["simulated_ns"]
            for result in results:
                result["normalized_time"] = result["simulated_ns"] / baseline if baseline else None
        return groups

    def _run_one(self, workload: str | Program, progress: bool) -> list[Document]:
        if isinstance(workload, Program):
            from ._tracer.live import simulate_live

            return simulate_live(self._schemes, workload, workload._name if progress else None)
        if workload in self._pipes:
            return self._run_piped(workload, progress)
        return self._run_all(workload, workload, progress)

    def _run_all(self, workload: str, source: str, progress: bool) -> list[Document]:
        done = self._workloads.index(workload) * len(self._schemes)
        total = len(self._workloads) * len(self._schemes)
        results = []
        for number, scheme in enumerate(self._schemes, done + 1):
            label = f"[{number}/{total}] {scheme[0]} on {os.path.basename(workload)}"
            results.append(simulate(scheme, source, label if progress else None))
        return results

    def _run_piped(self, workload: str, progress: bool) -> list[Document]:
        """Each scheme needs the whole trace, so a pipe is first saved to a temporary file."""
        import shutil
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            saved = os.path.join(folder, "stdin" if workload == "-" else os.path.basename(workload))
            source = sys.stdin.fileno() if workload == "-" else workload
            with open(source, "rb", closefd=workload != "-") as pipe, open(saved, "wb") as copy:
                shutil.copyfileobj(pipe, copy)
            try:
                return self._run_all(workload, saved, progress)
            except InputError as error:
                raise InputError(str(error).replace(folder + os.sep, "")) from None


def _is_part(key: str) -> bool:
    return key.strip().lower() == "scheme.family"


def _distinct(names: Name | Iterable[Name]) -> list[str]:
    several = [names] if isinstance(names, str | os.PathLike) else names
    return list(dict.fromkeys(map(text, several)))

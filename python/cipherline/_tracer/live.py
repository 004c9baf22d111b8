"""Simulating a program as it runs. One pass feeds every scheme, each on a thread of its own."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from .. import _native
from .._program import Program
from .._progress import outcome_of
from .._run import note_host
from .._types import Document
from .tracee import Tracee

if TYPE_CHECKING:
    from .._native import Choices


def simulate_live(schemes: list[Choices], program: Program, label: str | None) -> list[Document]:
    for scheme in schemes:
        # Standard input stands for any pipe.
        _native.plan(scheme, "-")
    started = time.perf_counter()
    with Tracee.running(program, readers=len(schemes), lanes=1, keeps_stdout=False) as tracee:
        results: list[Document] = outcome_of(_Together(schemes, tracee), label)
        warnings = tracee.conclude()
    for result in results:
        result["workload"]["program"] = program._facts()
        result["warnings"] += warnings
        result["host"]["paths"] = []
        if command := program._kept_command():
            result["host"]["command"] = command
        note_host(result, started)
    return results


class _Together:
    """Several simulations, waited for as one."""

    def __init__(self, schemes: list[Choices], tracee: Tracee) -> None:
        self._tracee = tracee
        # A format that was chosen for a comparison's trace files does not apply.
        schemes = [(a, b, [*changes, ("run.format", "auto")]) for a, b, changes in schemes]
        self._jobs = [*map(_native.start_run, schemes, tracee.paths)]
        self._documents: dict[int, str] = {}

    def wait(self, milliseconds: int) -> str | None:
        for index, job in enumerate(self._jobs):
            if index not in self._documents:
                if (document := job.wait(milliseconds)) is not None:
                    self._documents[index] = document
                    self._tracee.hang_up(index)
                milliseconds = 0
        if len(self._documents) < len(self._jobs):
            return None
        return f"[{','.join(document for _, document in sorted(self._documents.items()))}]"

    def progress(self) -> tuple[str, float | None]:
        return self._jobs[-1].progress()

    def overall(self) -> float:
        return min(job.overall() for job in self._jobs)

    def stop(self) -> None:
        for job in self._jobs:
            job.stop()

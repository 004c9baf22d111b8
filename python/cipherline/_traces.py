"""Recording, inspecting and converting traces."""

from __future__ import annotations

import os

from . import _native
from ._choices import text
from ._program import Program
from ._progress import outcome_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._native import Job, Source
    from ._types import Document, Name

MOST_THREADS = 64
MILLISECONDS_TO_CLEAN_UP = 1000


def trace(program: Program | Iterable[Name], output: Name, *, progress: bool = False) -> Document:
    """Records a `Program`, or all of a command, as a native trace, and says what it wrote."""
    chosen = program if isinstance(program, Program) else Program(program)
    return record(chosen, output, progress=progress, keeps_stdout=True)


def inspect(
    workload: Name, *, format: str | None = None, seed: int | str = 1, progress: bool = False
) -> Document:
    """Reads a trace or a built-in program to its end, and gives its format and counts."""
    job = _native.start_inspect(_source(workload, format, seed))
    document: Document = outcome_of(job, _label(workload, progress))
    return document


def convert(
    workload: Name,
    output: Name,
    *,
    format: str | None = None,
    seed: int | str = 1,
    progress: bool = False,
) -> Document:
    """Writes a trace or a built-in program as a native trace, and says what it wrote."""
    job = _native.start_convert(_source(workload, format, seed), os.fspath(output))
    return _written(job, _label(workload, progress))


def record(program: Program, output: Name, *, progress: bool, keeps_stdout: bool) -> Document:
    from ._tracer.tracee import Tracee

    with Tracee.running(program, readers=1, lanes=MOST_THREADS, keeps_stdout=keeps_stdout) as run:
        summary = convert(run.paths[0], output, progress=progress)
        summary["warnings"] += run.conclude()
    return summary


def _written(job: Job, label: str | None) -> Document:
    import contextlib

    try:
        document: Document = outcome_of(job, label)
    except KeyboardInterrupt:
        # The job removes its unfinished file as it stops.
        with contextlib.suppress(Exception, KeyboardInterrupt):
            job.wait(MILLISECONDS_TO_CLEAN_UP)
        raise
    return document


def _source(workload: Name, format: str | None, seed: int | str) -> Source:
    is_detected = format is None or format.strip().lower() == "auto"
    return text(workload), None if is_detected else text(format), text(seed)


def _label(workload: Name, progress: bool) -> str | None:
    return os.path.basename(text(workload)) if progress else None

"""Recording, inspecting and converting traces."""

from __future__ import annotations

import json
import os

from . import _native
from ._choices import changes_of, text
from ._jobs.executor import outcome_of
from ._notebook import IN_NOTEBOOK
from ._program import Program
from ._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from pathlib import Path
    from typing import Any, BinaryIO

    from ._native import Source
    from ._types import Document, Name, Settings

MOST_THREADS = 64
MAGIC = b"\x89CLT\r\n\x1a\n"


def trace(
    program: Program | Iterable[Name],
    output: Name,
    *,
    contents: bool = False,
    force: bool = False,
    progress: bool = IN_NOTEBOOK,
    **options: Any,
) -> Document:
    """Records a `Program` or a command as a native trace, and says what it wrote.

    `options` are those of `Program`. With `contents` the trace holds memory's values, secrets
    included. `force` replaces a file that is not a trace, but never one that the program uses.
    """
    if not isinstance(program, Program):
        program = Program(program, **options)
    elif options:
        program = Program(program.command, **program._keywords() | options)
    summary = record(
        program, output, contents=contents, force=force, progress=progress, keeps_stdout=True
    )
    issue_warnings([summary])
    return summary


def inspect(
    workload: Name,
    *,
    format: str | None = None,
    settings: Settings | None = None,
    seed: int | str = 1,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Reads a trace or a built-in program to its end, and gives its format and counts.

    `settings` are those of `trace.*`.
    """
    document = count(source_of(workload, format, seed, settings), progress=progress)
    issue_warnings([document])
    return document


def convert(
    workload: Name,
    output: Name,
    *,
    format: str | None = None,
    settings: Settings | None = None,
    seed: int | str = 1,
    contents: bool = False,
    keep_arguments: bool = False,
    force: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Writes a trace or a built-in program as a native trace, and says what it wrote.

    Memory's values are left out without `contents`, and a traced program's arguments without
    `keep_arguments`. `force` replaces a file that is not a trace, but never the input.
    `settings` are those of `trace.*`.
    """
    keeps = {"contents": contents, "keep_arguments": keep_arguments}
    source = source_of(workload, format, seed, settings)
    summary = rewrite(source, output, **keeps, force=force, progress=progress)
    issue_warnings([summary])
    return summary


def count(source: Source, *, progress: bool) -> Document:
    job = _native.start_inspect(source)
    document: Document = outcome_of(job, _label(source[0], progress))
    return document | {"read_with": _origin(source)}


def _origin(source: Source) -> dict[str, str]:
    """All that decides what is read from it. Only a plain file has a digest."""
    workload, format, seed, changes = source
    origin = {"version": _native.VERSION, "source": os.path.basename(workload.rstrip("/"))}
    if os.path.isfile(workload):
        from ._study.identity import fingerprint

        origin["digest"] = fingerprint(workload)["digest"]
    elif workload != "-" and not os.path.exists(workload):
        origin["seed"] = seed
    return origin | ({"format": format} if format else {}) | dict(changes)


def rewrite(
    source: Source,
    output: Name,
    *,
    contents: bool,
    keep_arguments: bool,
    force: bool,
    progress: bool,
) -> Document:
    import glob

    from ._output.files import OutputFile, Sources

    # A name that does not exist is read without the spaces around it.
    names = [source[0], source[0].strip()]
    folders = [glob.escape(name) + inner for name in names if name for inner in ("/*", "/trace/*")]
    sources = Sources([*names, *(file for files in folders for file in glob.glob(files))])
    target = OutputFile(output, sources, is_ours=_is_trace, force=force)
    with target.writing(private=contents or keep_arguments) as file:
        keeps = contents, keep_arguments, _origin(source)
        job = _native.start_convert(source, _destination(file, output), *keeps)
        summary: Document = outcome_of(job, _label(source[0], progress))
    return summary


def record(
    program: Program,
    output: Name,
    *,
    contents: bool,
    force: bool,
    progress: bool,
    keeps_stdout: bool,
    environment: Mapping[str, str] = os.environ,
) -> Document:
    from ._output.files import OutputFile, require_writable
    from ._tracer.inputs import inputs_of
    from ._tracer.tracee import Tracee

    target = OutputFile(output, inputs_of(program.command), is_ours=_is_trace, force=force)
    label = program._name if progress else None
    with target.writing(private=contents or program._keeps_arguments) as file:
        destination = _destination(file, output)
        with Tracee.running(
            program,
            readers=1,
            lanes=MOST_THREADS,
            keeps_stdout=keeps_stdout,
            keeps_values=contents,
            output=target.path,
            environment=environment,
        ) as run:
            job = _native.start_convert(
                source_of(run.paths[0], None, 1, None), destination, contents, False, None
            )
            summary: Document = outcome_of(job, label)
            summary["warnings"] = run.conclude()
        notes = {
            "origin": {"version": _native.VERSION},
            "program": program._facts(),
            "command": program._kept_command(),
            "warnings": summary["warnings"],
        }
        summary["bytes"] = outcome_of(_native.start_annotate(destination, json.dumps(notes)), label)
        # The program may have made a file that its arguments name.
        require_writable(target.path, inputs_of(program.command), _is_trace, force)
    return summary


def _destination(file: BinaryIO, name: Name) -> tuple[int, str]:
    return file.fileno(), os.fsencode(name).decode(errors="backslashreplace")


def _is_trace(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def source_of(
    workload: Name, format: str | None, seed: int | str, settings: Settings | None
) -> Source:
    is_detected = format is None or format.strip().lower() == "auto"
    return text(workload), None if is_detected else text(format), text(seed), changes_of(settings)


def _label(workload: Name, progress: bool) -> str | None:
    return os.path.basename(text(workload)) if progress else None

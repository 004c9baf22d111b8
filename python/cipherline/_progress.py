"""Waiting for the Rust core, with a progress bar on standard error."""

from __future__ import annotations

import json
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._types import Work

POLL_MS = 50
# Shorter runs are over before a bar could be read, and need not pay for importing it.
QUIET_POLLS = 8


def outcome_of(job: Work, label: str | None) -> Any:
    """Waits for the job's document. A label asks for a bar. Any exception stops the job."""
    try:
        polls = 0
        while (document := job.wait(POLL_MS)) is None:
            polls += 1
            if label is not None and polls == QUIET_POLLS:
                return json.loads(_wait_with_bar(job, label))
        return json.loads(document)
    finally:
        job.stop()


def _wait_with_bar(job: Work, label: str) -> str:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[suffix]}"),
    )
    console = Console(file=sys.stderr)
    with progress.Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
        task, shown = None, None
        while (document := job.wait(2 * POLL_MS)) is None:
            phase, fraction = job.progress()
            if task is None or shown != (phase, fraction is None):
                if task is not None:
                    bar.remove_task(task)
                shown = (phase, fraction is None)
                total, suffix = (None, "") if fraction is None else (1, "left")
                task = bar.add_task(f"{label}: {phase or 'starting'}", total=total, suffix=suffix)
            bar.update(task, completed=fraction, refresh=True)
    return document

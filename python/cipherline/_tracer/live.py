"""Simulating a program as it runs. One pass feeds every scheme, each on a thread of its own."""

from __future__ import annotations

import time
from functools import partial
from typing import TYPE_CHECKING, Any

from .._host import note_host
from .._jobs.executor import Task, execute
from .._program import Program
from .._progress import Bar
from .tracee import Tracee

if TYPE_CHECKING:
    from collections.abc import Container

    from .._choices import Choices


def simulate_live(
    schemes: list[Choices], program: Program, label: str | None, essential: Container[int]
) -> list[Any]:
    """Each scheme's result or failure. That of one at an `essential` place ends all, raised."""
    # Standard input stands for any pipe.
    cores = min(scheme.plan("-")["settings"]["core.count"] for scheme in schemes)
    # A format that was chosen for a comparison's trace files does not apply.
    runs = [scheme.changed("run.format", "auto").simulation() for scheme in schemes]
    started, outcomes = time.perf_counter(), list[Any]([None] * len(schemes))

    def end(at: int, outcome: Any) -> None:
        if isinstance(outcome, Exception):
            if at in essential:
                raise outcome
            outcome = type(outcome)(str(outcome).replace(tracee.paths[at], program._name))
        outcomes[at] = outcome
        tracee.hang_up(at)

    with Tracee.running(program, readers=len(schemes), lanes=cores, keeps_stdout=False) as tracee:
        tasks = [
            Task(path, partial(runs[at].start_run, path), partial(end, at))
            for at, path in enumerate(tracee.paths)
        ]
        execute(tasks, Bar(label))
        warnings = tracee.conclude()
    for result in (outcome for outcome in outcomes if not isinstance(outcome, Exception)):
        result["workload"]["program"] = program._facts()
        result["warnings"] += warnings
        result["host"]["paths"] = []
        if command := program._kept_command():
            result["host"]["command"] = command
        note_host(result, started)
    return outcomes

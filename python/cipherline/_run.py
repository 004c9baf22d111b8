"""One simulation."""

from __future__ import annotations

import time

from . import _native
from ._choices import choices, text
from ._host import note_host
from ._jobs.executor import outcome_of
from ._program import Program
from ._result import Result
from ._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._native import Choices
    from ._types import Document, Name, Quantity, Settings


def run(
    workload: Name | Program,
    scheme: Name = "none",
    *,
    system: Name = "default",
    settings: Settings | None = None,
    mode: str | None = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
    repeat: bool = False,
    copies: int | None = None,
    format: str | None = None,
    seed: int | None = None,
    progress: bool = False,
) -> Result:
    """Simulates one scheme on one workload.

    `settings` maps keys to values, as `--set` does. Bad input raises `InputError`.
    """
    chosen = choices(
        scheme,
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
    document = simulate(chosen, workload, chosen[0] if progress else None)
    issue_warnings([document])
    return Result(document)


def simulate(chosen: Choices, workload: Name | Program, label: str | None) -> Document:
    if isinstance(workload, Program):
        from ._tracer.live import simulate_live

        result: Document = simulate_live([chosen], workload, label, essential=[0])[0]
        return result
    started = time.perf_counter()
    document: Document = outcome_of(_native.start_run(chosen, text(workload)), label)
    note_host(document, started)
    return document

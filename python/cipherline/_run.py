"""One simulation."""

from __future__ import annotations

import resource
import sys
import time

from . import _native
from ._choices import choices, text
from ._progress import outcome_of
from ._result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._native import Choices
    from ._types import Document, Name, Quantity, Settings


def run(
    workload: Name,
    scheme: Name = "none",
    *,
    system: Name = "default",
    settings: Settings | None = None,
    mode: str | None = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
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
        copies=copies,
        format=format,
        seed=seed,
    )
    return Result(simulate(chosen, text(workload), chosen[0] if progress else None))


def simulate(chosen: Choices, workload: str, label: str | None) -> Document:
    started = time.perf_counter()
    document: Document = outcome_of(_native.start_run(chosen, workload), label)
    document["host"]["wall_seconds"] = time.perf_counter() - started
    document["host"]["peak_memory_bytes"] = _peak_memory_bytes()
    return document


def _peak_memory_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

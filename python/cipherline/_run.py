"""One simulation."""

from __future__ import annotations

import time

from ._choices import BASELINE, Choices, choices, text
from ._host import note_host
from ._jobs.executor import outcome_of
from ._notebook import IN_NOTEBOOK
from ._plugins.registry import Registry
from ._program import Program
from ._result import Result
from ._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._native import Changes
    from ._types import Document, Name, Plugins, Quantity, Scheme, Settings


def run(
    workload: Name | Program,
    scheme: Scheme = "none",
    *,
    system: Name = "default",
    settings: Settings | None = None,
    plugins: Plugins = None,
    mode: str | None = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
    repeat: bool = False,
    simpoints: Name | None = None,
    copies: int | None = None,
    format: str | None = None,
    seed: int | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Result:
    """Simulates one scheme on one workload.

    `settings` maps keys to values, as `--set` does, and `plugins` names files, as `--plugin`
    does. Bad input raises `InputError`.
    """
    chosen = choices(
        scheme,
        system,
        settings,
        plugins,
        mode=mode,
        warmup=warmup,
        instructions=instructions,
        repeat=repeat or None,
        simpoints=simpoints,
        copies=copies,
        format=format,
        seed=seed,
    )
    document = simulate(chosen, workload, chosen.scheme if progress else None)
    issue_warnings([document])
    return Result(document)


def simulate(chosen: Choices, workload: Name | Program, label: str | None) -> Document:
    chosen = chosen.without_idle_plugins()
    if isinstance(workload, Program):
        from ._tracer.live import simulate_live

        result: Document = simulate_live([chosen], workload, label, essential=[0])[0]
        return result
    started = time.perf_counter()
    document: Document = outcome_of(chosen.simulation().start_run(text(workload)), label)
    note_host(document, started)
    return document


def simulate_apart(changes: Changes, plugins: list[tuple[str, str]], workload: str) -> Document:
    """The run of resolved settings, in a process that has yet to load its plug-ins."""
    return simulate(Choices(BASELINE, "default", changes, Registry.again(plugins)), workload, None)

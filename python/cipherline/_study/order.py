"""What a sweep's child process does with the order for one run."""

from __future__ import annotations

import os
import time

from .. import _native
from .._host import note_host
from .._jobs.executor import outcome_of
from .._native import InputError, SimulationError
from .._plugins.registry import Registry
from .._variants import CHAINED, chosen, needs_range, note_variant
from .identity import fingerprint, note_origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._types import Document

OTHER_BUILD = "its worker has another build of Cipherline"


def carry_out(order: Document) -> Document:
    """The run's record: a `result` or an `error`."""
    try:
        return {"result": _simulate(order)}
    except (InputError, SimulationError, OSError) as error:
        # The cause goes into tables that are shared.
        cause = str(error)
        for path in sorted([*order["traces"], order["checkpoint"] or ""], key=len, reverse=True):
            cause = cause.replace(path, os.path.basename(path))
        return {"error": cause}


def _simulate(order: Document) -> Document:
    if fingerprint(_native.__file__, order["build"])["digest"] != order["build"]["digest"]:
        raise SimulationError(OTHER_BUILD)
    traces, registry = _unchanged(order["traces"]), Registry.again(order["plugins"])
    checkpoint, shelf, started = None, None, time.perf_counter()
    # A worker that does not share the sweep's folder warms up for itself.
    if order["shelf"] is not None and os.access(order["shelf"], os.W_OK):
        code = " ".join([order["build"]["digest"], *(digest for _, digest in order["plugins"])])
        checkpoint, shelf = order["checkpoint"], (order["shelf"], code)

    def run(variant: str | None) -> Document:
        simulation = chosen(order["settings"], registry, variant).simulation()
        job = simulation.start_run(order["workload"], checkpoint, shelf)
        found: Document = outcome_of(job, None)
        return found

    result = run(None)
    if needs_range(result):
        note_variant(result, CHAINED, run(CHAINED))
    note_host(result, started)
    note_origin(result, order["inputs"], order["build"])
    _unchanged(traces)
    return result


def _unchanged(traces: Document) -> Document:
    """Otherwise a result would be kept under the key of other content."""
    now = {path: fingerprint(path, known) for path, known in traces.items()}
    for path, known in traces.items():
        if now[path]["digest"] != known["digest"]:
            raise SimulationError(f"{path} is not what it was when the sweep began")
    return now

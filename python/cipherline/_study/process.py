"""One run, in a process of its own that a worker starts and watches.

A run that crashes or exhausts memory then takes no worker with it, its peak memory is its own,
and that memory is free when it ends.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import time

from .. import _native
from .._native import InputError, SimulationError
from .._progress import outcome_of
from .._run import note_host
from .._variants import CHAINED, chosen, needs_range, note_variant
from .identity import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._types import Document

POLL_SECONDS = 0.2
START = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import main; main()"


def supervise(order: Document, is_unwanted: Callable[[], bool]) -> Document:
    """Gives a `result` or an `error`, and whether the run `was_killed`."""
    import subprocess

    home = os.path.dirname(os.path.dirname(_native.__file__))
    # The process ends when this pipe closes, as it does however the worker dies.
    lifeline, held = os.pipe()
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", START, home, json.dumps(order)],
            stdin=lifeline,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=0,
        )
        while True:
            try:
                output, errors = child.communicate(timeout=POLL_SECONDS)
                break
            except subprocess.TimeoutExpired:
                if is_unwanted():
                    child.kill()
    finally:
        os.close(lifeline)
        os.close(held)
    if child.returncode == 0:
        record: Document = json.loads(output)
        return record
    lines = errors.decode(errors="replace").strip().splitlines()
    said = [line for line in lines if not line.startswith("note:")][-1:]
    return {"error": ": ".join([_ending(child.returncode), *said]), "was_killed": True}


def main() -> None:
    threading.Thread(target=_end_with_worker, daemon=True).start()
    order = json.loads(sys.argv[2])
    try:
        json.dump({"result": _simulate(order)}, sys.stdout)
    except (InputError, SimulationError, OSError) as error:
        # The cause goes into tables that are shared.
        cause = str(error)
        for path in sorted([*order["traces"], order["checkpoint"] or ""], key=len, reverse=True):
            cause = cause.replace(path, os.path.basename(path))
        json.dump({"error": cause}, sys.stdout)


def _simulate(order: Document) -> Document:
    if fingerprint(_native.__file__, order["build"])["digest"] != order["build"]["digest"]:
        raise SimulationError("its worker has another build of Cipherline")
    traces = _unchanged(order["traces"])
    checkpoint, started = order["checkpoint"], time.perf_counter()
    # A worker that does not share the sweep's folder warms up for itself.
    if checkpoint is not None and not os.access(os.path.dirname(checkpoint), os.W_OK):
        checkpoint = None

    def run(variant: str | None) -> Document:
        job = _native.start_run(chosen(order["settings"], variant), order["workload"], checkpoint)
        found: Document = outcome_of(job, None)
        return found

    result = run(None)
    if needs_range(result):
        note_variant(result, CHAINED, run(CHAINED))
    note_host(result, started)
    _unchanged(traces)
    return result


def _unchanged(traces: Document) -> Document:
    """Otherwise a result would be kept under the key of other content."""
    now = {path: fingerprint(path, known) for path, known in traces.items()}
    for path, known in traces.items():
        if now[path]["digest"] != known["digest"]:
            raise SimulationError(f"{path} is not what it was when the sweep began")
    return now


def _end_with_worker() -> None:
    os.read(0, 1)
    os._exit(1)


def _ending(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process was killed, as happens when memory runs out"
    if status < 0:
        return f"its process died ({signal.strsignal(-status)})"
    return f"its process ended with status {status}"

"""Runs on a Dask cluster."""

from __future__ import annotations

import contextlib
import logging
import threading
import uuid
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._native import SimulationError
from .process import supervise

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from .._types import Document
    from .slurm import Allocation
    from .workers import Report

# This process only waits for others, so Dask's watch on it would take their time and show nothing.
IDLE = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "30s",
}
# A scheduler always has an HTTP server, which asks for no key.
NO_PAGES: Document = {"distributed.scheduler.http.routes": []}
CONNECT_SECONDS = 10
LOST = "the Dask scheduler was lost; finished runs are kept, and the same command resumes"


@dataclass(frozen=True)
class Remote:
    client: Any
    jobs: int | None
    allocation: Allocation | None = None
    room: None = None

    def census(self) -> int:
        try:
            threads: int = sum(self.client.nthreads().values())
        except Exception:
            raise SimulationError(LOST) from None
        if self.allocation is not None:
            self.allocation.tend(threads)
        return threads

    def admits(self, need: int, running: Collection[int], threads: int) -> bool:
        return len(running) < (self.jobs or max(threads, 1))

    def start(self, order: Document, report: Report) -> None:
        def fetch() -> None:
            record = _record_of(future)
            future.release()
            report(record)

        # If the worker dies first, fetching waits for the run to be made again.
        def fetch_aside(_: object) -> None:
            threading.Thread(target=fetch, daemon=True).start()

        future = self.client.submit(_task, order, key=f"cipherline-{uuid.uuid4().hex}")
        future.add_done_callback(fetch_aside)


def connect(target: Any) -> Any:
    from distributed import Client

    try:
        return Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise SimulationError(f"cannot reach the Dask scheduler at {target}: {error}") from None


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Dask logs tracebacks for what the sweep handles and reports in its own words."""
    import dask
    import distributed

    names = [distributed.__name__, "distributed.client", "tornado.application", "asyncio"]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        with dask.config.set(IDLE | NO_PAGES):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _task(order: Document) -> Document:
    return supervise(order, _is_unwanted)


def _is_unwanted() -> bool:
    """Dask cannot stop a running task, so the task looks whether its sweep has gone."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return task is None or task.state == "cancelled" or worker.status.name.startswith("clos")


def _record_of(future: Any) -> Document | None:
    """None if the scheduler has gone."""
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        record: Document = future.result()
    except KilledWorker:
        # The scheduler has already tried it on other workers.
        return {"error": "every worker that took it died, as happens when memory runs out"}
    except CancelledError:
        return None
    except Exception as error:
        return {"error": f"the worker could not run it: {type(error).__name__}: {error}"}
    return record

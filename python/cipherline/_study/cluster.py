"""Runs on a Dask cluster."""

from __future__ import annotations

import contextlib
import json
import logging
import time
import uuid
from concurrent.futures import CancelledError
from functools import partial
from typing import TYPE_CHECKING, Any

from .._jobs.executor import Task, execute
from .._jobs.process import CrashError, ProcessJob
from .._native import SimulationError
from .._progress import Bar
from .order import carry_out

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from .._progress import Tally
    from .._types import Document
    from .slurm import Allocation

# This process only waits for others, so Dask's watch on it would take their time and show nothing.
IDLE = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "30s",
}
# A scheduler always has an HTTP server, which asks for no key.
NO_PAGES: Document = {"distributed.scheduler.http.routes": []}
CONNECT_SECONDS, FETCH_SECONDS, CENSUS_SECONDS = 10, 10, 2
LOST = "the Dask scheduler was lost; finished runs are kept, and the same command resumes"


class Remote:
    def __init__(
        self, client: Any, jobs: int | None, allocation: Allocation | None, tally: Tally
    ) -> None:
        self.client, self._jobs, self._allocation, self._tally = client, jobs, allocation, tally
        self._threads, self._census_due = 0, time.monotonic()

    def admits(self, need: int, running: Collection[int]) -> bool:
        """Runs are handed over only as they can start, which keeps their order ours."""
        return len(running) < (self._jobs or max(self._threads, 1))

    def count_workers(self) -> None:
        if time.monotonic() < self._census_due:
            return
        try:
            self._threads = sum(self.client.nthreads().values())
        except Exception:
            raise SimulationError(LOST) from None
        if self._allocation is not None:
            self._allocation.tend(self._threads)
        self._tally.note("" if self._threads else "waiting for workers")
        self._census_due = time.monotonic() + CENSUS_SECONDS


class DaskJob:
    def __init__(self, remote: Remote, order: Document) -> None:
        self._remote = remote
        self._future = remote.client.submit(_task, order, key=f"cipherline-{uuid.uuid4().hex}")

    def wait(self, milliseconds: int) -> str | None:
        from distributed import KilledWorker

        self._remote.count_workers()
        if not self._future.done():
            time.sleep(milliseconds / 1000)
            return None
        try:
            outcome = self._future.result(FETCH_SECONDS)
        except TimeoutError:
            # Its worker died before it was fetched, and the run is made again.
            return None
        except CancelledError:
            raise SimulationError(LOST) from None
        except KilledWorker:
            # The scheduler has already tried it on other workers.
            outcome = {"error": "every worker that took it died, as happens when memory runs out"}
        except Exception as error:
            outcome = {"error": f"the worker could not run it: {type(error).__name__}: {error}"}
        if isinstance(outcome, Exception):
            raise outcome
        return json.dumps(outcome)

    def stop(self) -> None:
        self._future.release()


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


def _task(order: Document) -> Document | Exception:
    outcomes: list[Document | Exception] = [CrashError("its worker was closed")]
    start = partial(ProcessJob, carry_out, order)
    execute([Task("", start, outcomes.append, is_wanted=_is_wanted)], Bar(None))
    return outcomes[-1]


def _is_wanted() -> bool:
    """Dask cannot stop a running task, so the task looks whether its sweep has gone."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return not (task is None or task.state == "cancelled" or worker.status.name.startswith("clos"))

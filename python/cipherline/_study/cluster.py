"""Runs on a Dask cluster."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import logging
import time
import uuid
import warnings
from concurrent.futures import CancelledError
from functools import partial
from typing import TYPE_CHECKING, Any

from .._jobs.executor import Task, execute
from .._jobs.process import CrashError, ProcessJob
from .._native import VERSION, SimulationError
from .._progress import Bar
from .order import OTHER_BUILD, carry_out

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
# The scheduler unpickles each task and may lack this package, so a task is a built-in and text.
TASK = f"__import__('importlib').import_module('{__name__}').run_order(order)"
SHARED_PACKAGES = ("distributed", "dask", "python")


class Remote:
    def __init__(
        self, client: Any, jobs: int | None, allocation: Allocation | None, tally: Tally
    ) -> None:
        self.client, self._jobs, self._allocation, self._tally = client, jobs, allocation, tally
        self._threads, self._census_due = 0, time.monotonic()
        tally.note(mismatch(client) or "")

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
        names, key = {"order": json.dumps(order)}, f"cipherline-{uuid.uuid4().hex}"
        self._future = remote.client.submit(eval, TASK, names, key=key)

    def wait(self, milliseconds: int) -> str | None:
        from distributed import KilledWorker

        self._remote.count_workers()
        if not self._future.done():
            time.sleep(milliseconds / 1000)
            return None
        try:
            outcome = json.loads(self._future.result(FETCH_SECONDS))
        except TimeoutError:
            # Its worker died before it was fetched, and the run is made again.
            return None
        except CancelledError:
            raise SimulationError(LOST) from None
        except KilledWorker:
            # The scheduler has already tried it on other workers.
            outcome = {"error": "every worker that took it died, as happens when memory runs out"}
        except (ImportError, AttributeError) as error:
            has_none = getattr(error, "name", None) == "cipherline"
            raise _unfit("no Cipherline" if has_none else "another version of Cipherline") from None
        except Exception as error:
            cause = mismatch(self._remote.client) or f"{type(error).__name__}: {error}"
            raise SimulationError(f"the Dask cluster cannot start a run: {cause}") from None
        if "crash" in outcome:
            raise CrashError(outcome["crash"])
        if "fault" in outcome:
            raise SimulationError(outcome["fault"])
        if outcome.get("error") == OTHER_BUILD:
            raise _unfit("another build of Cipherline")
        return json.dumps(outcome)

    def stop(self) -> None:
        self._future.release()


def connect(target: Any) -> Any:
    import distributed

    class Client(distributed.Client):
        def __del__(self) -> None:
            """One that failed to start would wait here, and then print a traceback."""

    try:
        return Client(target, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError as error:
        cause = str(error)
    except Exception as error:
        cause = (isinstance(target, str) and _scheduler_mismatch(target)) or str(error)
    raise SimulationError(f"cannot reach the Dask scheduler at {target}: {cause}")


def mismatch(client: Any) -> str | None:
    versions = client.get_versions()
    workers = {f"the worker {address}": found for address, found in versions["workers"].items()}
    return _first_mismatch({"the scheduler": versions["scheduler"], **workers})


def _scheduler_mismatch(address: str) -> str | None:
    """Asks without a client, which cannot talk to every version."""
    from distributed import Security, rpc

    async def ask() -> Any:
        keys = Security().get_connection_args("client")
        async with rpc(address, timeout=CONNECT_SECONDS, connection_args=keys) as scheduler:
            return await scheduler.versions()

    with contextlib.suppress(Exception):
        return _first_mismatch({"it": asyncio.run(ask())})
    return None


def _first_mismatch(versions: Document) -> str | None:
    from distributed.versions import get_versions

    here = get_versions()
    for name, (place, there) in itertools.product(SHARED_PACKAGES, versions.items()):
        ours, theirs = (it["packages"][name] for it in (here, there))
        if ours.split(".")[:2] != theirs.split(".")[:2]:
            return f"{place} has {name} {theirs} and this machine {ours}; install the same version"
    return None


def _unfit(what: str) -> SimulationError:
    return SimulationError(
        f"a Dask worker has {what}; install this machine's build of {VERSION} on every worker"
    )


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Dask logs tracebacks for what the sweep handles and reports in its own words."""
    import dask
    import distributed.versions

    names = [distributed.__name__, "distributed.client", "tornado.application", "asyncio"]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        with dask.config.set(IDLE | NO_PAGES), warnings.catch_warnings():
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def run_order(order: str) -> str:
    """What a worker does with a task. Both ways it is JSON."""
    outcomes: list[Document | Exception] = [CrashError("its worker was closed")]
    start = partial(ProcessJob, carry_out, json.loads(order))
    execute([Task("", start, outcomes.append, is_wanted=_is_wanted)], Bar(None))
    outcome = outcomes[-1]
    if isinstance(outcome, Exception):
        outcome = {"crash" if isinstance(outcome, CrashError) else "fault": str(outcome)}
    return json.dumps(outcome)


def _is_wanted() -> bool:
    """Dask cannot stop a running task, so the task looks whether its sweep has gone."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return not (task is None or task.state == "cancelled" or worker.status.name.startswith("clos"))

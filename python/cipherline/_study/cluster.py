"""Where runs happen: a local Dask cluster, an existing scheduler, or jobs on Slurm."""

from __future__ import annotations

import contextlib
import logging
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._host import Room, job_count
from .._native import InputError, SimulationError
from .slurm import DEFAULT_RUNS, Allocation, Slurm

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from pathlib import Path

    from .._types import Quantity, Settings

LOOPBACK = "127.0.0.1"
ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:.%]+\]):\d{1,5}", re.ASCII)
# This process only waits for others, so Dask's watch on it would take their time and show nothing.
IDLE = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "30s",
}
CONNECT_SECONDS = 10
LOST = "the Dask scheduler was lost; finished runs are kept, and the same command resumes"


@dataclass(frozen=True)
class Workers:
    client: Any
    jobs: int | None
    room: Room | None = None
    """Of this machine, if the runs happen on it."""
    allocation: Allocation | None = None

    def census(self) -> int:
        """How many runs the workers can do at once."""
        try:
            threads: int = sum(self.client.nthreads().values())
        except Exception:
            raise SimulationError(LOST) from None
        if self.allocation is not None:
            self.allocation.tend(threads)
        return threads

    def admits(self, need: int, running: Collection[int], threads: int) -> bool:
        """Runs are handed over only as they can start, which keeps their order ours."""
        if self.room is not None:
            return self.room.admits(need, running)
        return len(running) < (self.jobs or max(threads, 1))


class Site:
    """The user's choice of workers, validated. Nothing starts before `workers` is entered."""

    def __init__(
        self,
        jobs: Quantity | None = None,
        scheduler: str | None = None,
        slurm: Settings | None = None,
    ) -> None:
        if scheduler is not None and slurm is not None:
            raise InputError("choose either a scheduler or Slurm, not both")
        if scheduler is not None and not ADDRESS.fullmatch(str(scheduler)):
            raise InputError(f"scheduler: expected tcp://HOST:PORT, got {scheduler!r}")
        self._jobs, self._scheduler = job_count(jobs), scheduler
        self._slurm = None if slurm is None else Slurm(slurm)

    @contextlib.contextmanager
    def workers(self, runs: int, folder: Path) -> Iterator[Workers]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_quiet())
            if self._scheduler is not None:
                yield Workers(stack.enter_context(_connect(self._scheduler)), self._jobs)
            elif self._slurm is not None:
                jobs = min(self._jobs or DEFAULT_RUNS, runs)
                allocation = stack.enter_context(self._slurm.allocation(jobs, folder))
                client = stack.enter_context(_connect(allocation.cluster))
                yield Workers(client, jobs, allocation=allocation)
            else:
                room = Room(self._jobs)
                room.jobs = min(room.jobs, runs)
                cluster = stack.enter_context(_local(room.jobs))
                yield Workers(stack.enter_context(_connect(cluster)), room.jobs, room)


def _local(threads: int) -> Any:
    """Whoever reaches a scheduler can run code on it, so it takes loopback and one-off keys."""
    from distributed import LocalCluster

    # The runs are processes already. Workers in processes too would re-import a user's script.
    return LocalCluster(
        n_workers=1,
        threads_per_worker=threads,
        processes=False,
        memory_limit=0,
        host=LOOPBACK,
        protocol="tls://",
        security=True,
        dashboard_address=None,
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
    )


def _connect(target: Any) -> Any:
    from distributed import Client

    try:
        return Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise SimulationError(f"cannot reach the Dask scheduler at {target}: {error}") from None


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for what the sweep handles and reports in its own words."""
    import dask
    import distributed

    names = [distributed.__name__, "distributed.client", "tornado.application", "asyncio"]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        with dask.config.set(IDLE):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)

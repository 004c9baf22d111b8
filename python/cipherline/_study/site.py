"""Where runs happen: on this machine, on an existing Dask cluster, or in jobs on Slurm."""

from __future__ import annotations

import contextlib
import re
from functools import partial
from typing import TYPE_CHECKING

from .._host import Room, job_count
from .._jobs.process import ProcessJob
from .._native import InputError
from . import cluster
from .order import carry_out
from .slurm import DEFAULT_RUNS, Slurm

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator

    from .._output.folder import Folder
    from .._progress import Tally
    from .._types import Document, Job, Quantity, Settings

    Workers = tuple[Callable[[int, Collection[int]], bool], Callable[[Document], Job]]
    """Whether there is room for a run beside those that are running, and how it is started."""

ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:.%]+\]):\d{1,5}", re.ASCII)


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
    def workers(self, runs: int, folder: Folder, tally: Tally) -> Iterator[Workers]:
        if self._scheduler is None and self._slurm is None:
            # Nothing listens on any port.
            yield Room(self._jobs).admits, partial(ProcessJob, carry_out)
            return
        with cluster.quiet(), contextlib.ExitStack() as stack:
            jobs, allocation = self._jobs, None
            if self._slurm is not None:
                jobs = min(jobs or DEFAULT_RUNS, runs)
                allocation = stack.enter_context(self._slurm.allocation(jobs, folder))
            with cluster.connect(allocation.cluster if allocation else self._scheduler) as client:
                remote = cluster.Remote(client, jobs, allocation, tally)
                yield remote.admits, partial(cluster.DaskJob, remote)

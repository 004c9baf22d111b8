"""Where runs happen: on this machine, on an existing Dask cluster, or in jobs on Slurm."""

from __future__ import annotations

import contextlib
import re
from typing import TYPE_CHECKING

from .._host import Room, job_count
from .._native import InputError
from . import cluster
from .slurm import DEFAULT_RUNS, Slurm
from .workers import Local

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._output.folder import Folder
    from .._types import Quantity, Settings
    from .workers import Workers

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
    def workers(self, runs: int, folder: Folder) -> Iterator[Workers]:
        if self._scheduler is not None:
            with cluster.quiet(), cluster.connect(self._scheduler) as client:
                yield cluster.Remote(client, self._jobs)
        elif self._slurm is not None:
            jobs = min(self._jobs or DEFAULT_RUNS, runs)
            with (
                cluster.quiet(),
                self._slurm.allocation(jobs, folder) as allocation,
                cluster.connect(allocation.cluster) as client,
            ):
                yield cluster.Remote(client, jobs, allocation)
        else:
            with contextlib.closing(Local(Room(self._jobs))) as local:
                yield local

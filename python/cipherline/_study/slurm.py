"""Workers in Slurm jobs, through dask-jobqueue."""

from __future__ import annotations

import contextlib
import getpass
import math
import shutil
import subprocess
import time
from typing import TYPE_CHECKING, Any

from .._native import InputError, SimulationError

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from .._types import Document, Settings

DEFAULT_RUNS = 16
GIB_PER_CORE = 4
WALLTIME = "04:00:00"
TEXTS = ("queue", "account", "memory", "walltime", "interface", "host", "python")
LISTS = {"directive": "job_extra_directives", "prologue": "job_script_prologue"}
# Asking Slurm often is a burden on everyone's controller.
QUEUE_POLL_SECONDS = 30


class Slurm:
    """Validated options. What they leave open comes from the user's jobqueue.yaml."""

    def __init__(self, given: Settings) -> None:
        self._options: Document = {}
        for key, value in given.items():
            if key in TEXTS:
                self._options[key] = str(value)
            elif key in LISTS:
                self._options[LISTS[key]] = value.splitlines() if isinstance(value, str) else value
            elif key != "cores":
                known = ", ".join(["cores", *TEXTS, *LISTS])
                raise InputError(f'slurm: unknown option "{key}"; there are {known}')
            elif str(value).isdecimal() and int(value) > 0:
                self._options[key] = int(value)
            else:
                raise InputError(f"slurm: cores must be 1 or more, got {value!r}")
        if not shutil.which("sbatch"):
            raise InputError("slurm: there is no sbatch on the PATH; run this on a login node")

    @contextlib.contextmanager
    def allocation(self, runs: int, folder: Path) -> Iterator[Allocation]:
        from dask_jobqueue.slurm import SLURMCluster

        logs = folder.absolute() / "slurm"
        logs.mkdir(exist_ok=True)
        options = self._completed()
        options |= {"log_directory": str(logs), "job_name": "cipherline"}
        # The scheduler has to listen on the cluster's network, so only holders of its keys get in.
        try:
            cluster = SLURMCluster(security=True, shared_temp_directory=str(logs), **options)
        except (TypeError, ValueError) as error:
            raise InputError(f"slurm: {error}") from None
        try:
            yield Allocation(cluster, math.ceil(runs / options["cores"]), logs)
        finally:
            # Closing cancels the jobs, and then complains of any that was never accepted.
            with contextlib.suppress(AssertionError, RuntimeError):
                cluster.close()

    def _completed(self) -> Document:
        import dask

        configured, options = dask.config.get("jobqueue.slurm"), dict(self._options)
        cores = options.setdefault("cores", configured["cores"] or 1)
        options.setdefault("memory", configured["memory"] or f"{GIB_PER_CORE * cores}GiB")
        options.setdefault("walltime", WALLTIME)
        scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        scheduler |= configured.get("scheduler-options") or {}
        if "host" in options:
            scheduler["host"] = options.pop("host")
        return options | {"processes": 1, "scheduler_options": scheduler}


class Allocation:
    def __init__(self, cluster: Any, jobs: int, logs: Path) -> None:
        self.cluster, self._jobs, self._logs = cluster, jobs, logs
        self._asked_at = time.monotonic()

    def tend(self, threads: int) -> None:
        """Submits jobs, and later replaces those that reach their time limit."""

        async def settle() -> None:
            self.cluster.scale(jobs=self._jobs)
            await self.cluster

        try:
            self.cluster.sync(settle)
        except (RuntimeError, ValueError) as error:
            said = str(error).rpartition("stderr:")[2].strip()
            raise SimulationError(f"Slurm refused a job: {said}") from None
        if threads:
            self._asked_at = time.monotonic()
        elif time.monotonic() - self._asked_at > QUEUE_POLL_SECONDS:
            self._asked_at = time.monotonic()
            if self._have_all_ended():
                raise SimulationError(f"the Slurm jobs ended without working; see {self._logs}")

    def _have_all_ended(self) -> bool:
        command = ["squeue", "--noheader", "--format=%i", f"--user={getpass.getuser()}"]
        try:
            queued = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            return False
        return not {job.job_id for job in self.cluster.workers.values()} & set(queued.split())

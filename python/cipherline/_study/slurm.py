"""Workers in Slurm jobs, through dask-jobqueue."""

from __future__ import annotations

import contextlib
import getpass
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from typing import TYPE_CHECKING, Any

from .._native import InputError, SimulationError

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from .._output.folder import Folder
    from .._types import Document, Settings

DEFAULT_RUNS = 16
GIB_PER_CORE = 4
LOGS, JOB_NAME = "slurm", "cipherline"
WALLTIME = "04:00:00"
# These go into a job's script as they are, so each is one plain word.
WORDS = ("queue", "account", "walltime", "interface", "host")
TEXTS = (*WORDS, "memory", "python")
LISTS = {"directive": "job_extra_directives", "prologue": "job_script_prologue"}
# Asking Slurm often is a burden on everyone's controller.
QUEUE_POLL_SECONDS = 30


class Slurm:
    """Validated options. What they leave open comes from the user's jobqueue.yaml."""

    def __init__(self, given: Settings) -> None:
        self._options: Document = {}
        for key, value in given.items():
            if key in WORDS and not re.fullmatch(r"[\w.,:@+/\[\]-]+", str(value), re.ASCII):
                raise InputError(f"slurm: {key} must be one plain word, got {value!r}")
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
    def allocation(self, runs: int, folder: Folder) -> Iterator[Allocation]:
        from dask_jobqueue.slurm import SLURMCluster

        own = _configured()
        options = self._completed(own, folder.path.absolute() / LOGS)
        logs = folder.subfolder(LOGS).absolute()
        shared = own["shared-temp-directory"] or logs
        # The scheduler has to listen on the cluster's network, so only holders of its keys get in.
        with tempfile.TemporaryDirectory(prefix=".keys-", dir=shared) as private:
            try:
                cluster = SLURMCluster(security=_keys_in(private), job_cls=_job_class(), **options)
            except (TypeError, ValueError) as error:
                raise InputError(f"slurm: {error}") from None
            try:
                jobs = math.ceil(runs / options["cores"])
                yield Allocation(cluster, jobs, own["log-directory"] or logs)
            finally:
                # Closing cancels the jobs, and then complains of any that was never accepted.
                with contextlib.suppress(AssertionError, RuntimeError):
                    cluster.close()

    def _completed(self, own: Document, logs: Path) -> Document:
        options = dict(self._options)
        cores = options.setdefault("cores", own["cores"] or 1)
        options.setdefault("memory", own["memory"] or f"{GIB_PER_CORE * cores}GiB")
        options.setdefault("walltime", own["walltime"] or WALLTIME)
        python = options.get("python") or own["python"] or sys.executable
        options["python"] = _word(os.path.expanduser(python))
        # Slurm fills in what follows a percent sign.
        log = f"{str(logs).replace('%', '%%')}/{JOB_NAME}-%J"
        to_logs = [f"-o {_word(log + '.out')}", f"-e {_word(log + '.err')}"]
        options["job_extra_directives"] = [
            *([] if own["log-directory"] else to_logs),
            *(own["job-extra-directives"] or []),
            *options.get("job_extra_directives", []),
        ]
        options["job_script_prologue"] = [
            *(own["job-script-prologue"] or []),
            *options.get("job_script_prologue", []),
        ]
        scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        scheduler |= own["scheduler-options"] or {}
        if "host" in options:
            scheduler["host"] = options.pop("host")
        return options | {
            "job_name": own["name"] or JOB_NAME,
            "processes": min(own["processes"] or 1, cores),
            "scheduler_options": scheduler,
        }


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


def _configured() -> Document:
    """What the user chose, and not what dask-jobqueue would: half an hour is too short a job."""
    import dask.config

    stock, written = dask.config.merge(*dask.config.defaults), dask.config.collect()

    def chosen(path: str) -> Any:
        value = dask.config.get(path)
        is_changed = value != dask.config.get(path, config=stock)
        return value if is_changed else dask.config.get(path, None, config=written)

    return {key: chosen(f"jobqueue.slurm.{key}") for key in stock["jobqueue"]["slurm"]}


def _word(path: str) -> str:
    """Quoted for the shell and for `sbatch`, which differ on backslashes and line ends."""
    if "\\" in path or not path.isprintable():
        raise InputError(f"slurm: {path!r} holds a backslash or a control character; rename it")
    return shlex.quote(path)


def _keys_in(folder: str) -> Any:
    """A key and its certificate, made for this sweep, in files that its jobs can read."""
    from distributed.security import Security

    made = Security.temporary()
    key, certificate = os.path.join(folder, "key.pem"), os.path.join(folder, "certificate.pem")
    for path, contents in ((key, made.tls_worker_key), (certificate, made.tls_worker_cert)):
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(contents)
    return _security(key, certificate)


def _security(key: str, certificate: str) -> Any:
    from distributed.security import Security

    files = {"tls_ca_file": certificate}
    for role in ("client", "scheduler", "worker"):
        files |= {f"tls_{role}_key": key, f"tls_{role}_cert": certificate}
    return Security(require_encryption=True, **files)


def _job_class() -> Any:
    from dask_jobqueue.slurm import SLURMJob

    class Job(SLURMJob):
        """The library joins the worker's command without quoting it."""

        def __init__(self, *given: Any, security: Any, **options: Any) -> None:
            quoted = _security(_word(security.tls_worker_key), _word(security.tls_worker_cert))
            super().__init__(*given, security=quoted, **options)  # type: ignore[no-untyped-call]

    return Job

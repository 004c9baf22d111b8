"""The cores and memory of this machine, how many runs they hold, and what a run took."""

from __future__ import annotations

import contextlib
import math
import os
import resource
import sys
import time

from ._native import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ._types import Document, Quantity

GROUPS, OWN_GROUPS = "/sys/fs/cgroup", "/proc/self/cgroup"
MIB = 1 << 20
# Caches, page tables and counters; and all of that for a trace, whose footprint is unknown.
MODEL_BYTES, TRACE_BYTES = 256 * MIB, 1024 * MIB
# A built-in holds its data for real, and scratch space while it makes its input.
DATA_FACTOR = 1.5


class Room:
    """Admits runs while there are cores and memory for them. One run is always admitted."""

    def __init__(self, jobs: int | None) -> None:
        self.jobs, self.memory = jobs or cores(), free_memory()

    def admits(self, need: int, running: Collection[int]) -> bool:
        return not running or (len(running) < self.jobs and need + sum(running) <= self.memory)


def memory_need(data_bytes: int | None) -> int:
    """An estimate of a run's peak."""
    if data_bytes is None:
        return TRACE_BYTES
    return MODEL_BYTES + int(DATA_FACTOR * data_bytes)


def note_host(result: Document, started: float) -> None:
    """A result from another process keeps that one's figures."""
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    result["host"].setdefault("wall_seconds", time.perf_counter() - started)
    result["host"].setdefault("peak_memory_bytes", peak)


def job_count(jobs: Quantity | None) -> int | None:
    if jobs is None:
        return None
    written = str(jobs).strip()
    if not (written.isascii() and written.isdigit() and 1 <= int(written[:9]) <= 100_000):
        raise InputError(f"jobs: expected a whole number from 1 to 100000, got {jobs!r}")
    return int(written)


def cores() -> int:
    """Those that this process may use, within a container's quota and a Slurm job's share."""
    affinity = getattr(os, "sched_getaffinity", None)
    count = len(affinity(0)) if affinity else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([count, *(math.ceil(quota / period) for quota, period in quotas), *_slurm_cores()])


def free_memory() -> int:
    import psutil

    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    shares = _from_slurm("SLURM_MEM_PER_NODE") + [
        mib * count for mib in _from_slurm("SLURM_MEM_PER_CPU") for count in _slurm_cores()
    ]
    free = psutil.virtual_memory().available
    return min([free, *(limit for (limit,) in limits), *(mib * MIB for mib in shares)])


def _slurm_cores() -> list[int]:
    return _from_slurm("SLURM_CPUS_PER_TASK") or _from_slurm("SLURM_CPUS_ON_NODE")


def _from_slurm(name: str) -> list[int]:
    """Some clusters state a job's share and do not enforce it. Zero means all."""
    value = os.environ.get(name, "")
    return [int(value)] if value.isdecimal() and int(value) else []


def _limits(controller: str, *names: str) -> list[list[int]]:
    """The numbers in some files of this process's control group, and of each above it.

    Version 1 has a tree for each controller, and version 2 one without a name.
    """
    group, found = "/", []
    with contextlib.suppress(OSError), open(OWN_GROUPS) as groups:
        entries = (line.rstrip("\n").split(":", 2) for line in groups)
        group = next((it[2] for it in entries if controller in it[1].split(",")), group)
    parts = group.rstrip("/").split("/")
    for depth in range(len(parts)):
        with contextlib.suppress(OSError, ValueError):
            numbers: list[int] = []
            for name in names:
                with open(os.path.join(GROUPS, controller, *parts[: depth + 1], name)) as file:
                    numbers += map(int, file.read().split())
            # No limit reads "max" or -1.
            found += [numbers] * (min(numbers) > 0)
    return found

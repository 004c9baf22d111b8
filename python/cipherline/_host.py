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
    """Those that this process may use, within a container's quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    count = len(affinity(0)) if affinity else os.cpu_count() or 1
    for quota, period in _limits("cpu.max"):
        count = min(count, math.ceil(quota / period))
    return count


def free_memory() -> int:
    import psutil

    limits = [*_limits("memory.max"), *_limits("memory/memory.limit_in_bytes")]
    return min([psutil.virtual_memory().available, *(limit for (limit,) in limits)])


def _limits(name: str) -> list[list[int]]:
    """The numbers in one file of this process's control group and of those above it."""
    group, found = "/", []
    with contextlib.suppress(OSError), open("/proc/self/cgroup") as groups:
        group = next((line[3:].strip() for line in groups if line.startswith("0::")), group)
    parts = group.rstrip("/").split("/")
    for depth in range(len(parts)):
        path = os.path.join("/sys/fs/cgroup", *parts[: depth + 1], name)
        # No limit reads "max".
        with contextlib.suppress(OSError, ValueError), open(path) as file:
            found.append([int(word) for word in file.read().split()])
    return found

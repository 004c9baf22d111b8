"""Handing runs to workers in an order that shares warm-ups, and keeping what comes back."""

from __future__ import annotations

import queue
import time
from collections import Counter, deque
from typing import TYPE_CHECKING

from .._native import SimulationError
from .cluster import LOST
from .store import put

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._output.folder import Folder
    from .._progress import Tally
    from .._types import Document
    from .checkpoints import Checkpoints
    from .plan import Run
    from .workers import Workers

POLL_SECONDS = 0.1
CENSUS_SECONDS = 2.0
ATTEMPTS = 3


class Backlog:
    """Runs that wait, in groups that share a warm-up.

    One run of a group warms up while the rest wait for its checkpoint. Earlier groups go first,
    so that few checkpoints are needed at once.
    """

    def __init__(self, runs: Iterable[Run], checkpoints: Checkpoints) -> None:
        self._checkpoints = checkpoints
        self.groups: dict[str, deque[Run]] = {}
        self._warming: dict[str, str] = {}
        self._warmed: set[str] = set()
        for run in runs:
            self.add(run)

    def add(self, run: Run) -> None:
        self.groups.setdefault(self._group_of(run), deque()).append(run)

    def next(self) -> Run | None:
        for group, runs in self.groups.items():
            if group in self._warming and self._checkpoints.has(group):
                self._warmed.add(group)
            if group in self._warmed or group not in self._warming:
                return runs[0]
        return None

    def start(self, run: Run) -> None:
        group = self._group_of(run)
        self.groups[group].popleft()
        if not self.groups[group]:
            del self.groups[group]
        self._warming.setdefault(group, run.key)

    def finish(self, run: Run, succeeded: bool) -> None:
        group = self._group_of(run)
        if self._warming.get(group) == run.key:
            del self._warming[group]
        if succeeded:
            # Even if it left no checkpoint here, there is nothing more to wait for.
            self._warmed.add(group)

    def _group_of(self, run: Run) -> str:
        return run.warmup_key if run.warmup_key and self._checkpoints.cap_bytes else run.key


class Dispatcher:
    def __init__(
        self, workers: Workers, folder: Folder, checkpoints: Checkpoints, tally: Tally
    ) -> None:
        self._workers, self._folder, self._checkpoints = workers, folder, checkpoints
        self._tally = tally
        self._running: dict[str, Run] = {}
        self._finished: queue.SimpleQueue[tuple[Run, Document | None]] = queue.SimpleQueue()
        self._attempts: Counter[str] = Counter()
        self._threads, self._counted_at = 0, -CENSUS_SECONDS

    def run(self, runs: Iterable[Run]) -> None:
        backlog = Backlog(runs, self._checkpoints)
        while backlog.groups or self._running:
            self._count_workers()
            while (run := backlog.next()) and self._admits(run):
                backlog.start(run)
                self._submit(run)
            try:
                run, record = self._finished.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            self._collect(run, record, backlog)
            in_use = {run.warmup_key for run in self._running.values()}
            self._checkpoints.trim({*backlog.groups, *in_use})

    def _count_workers(self) -> None:
        if time.monotonic() - self._counted_at >= CENSUS_SECONDS:
            self._threads, self._counted_at = self._workers.census(), time.monotonic()
            self._tally.note("" if self._threads else "waiting for workers")

    def _admits(self, run: Run) -> bool:
        needs = [self._need(other) for other in self._running.values()]
        return self._workers.admits(self._need(run), needs, self._threads)

    def _need(self, run: Run) -> int:
        """A run that was killed may have lacked memory, so it is tried again alone."""
        room, is_retry = self._workers.room, self._attempts[run.key] > 0
        return room.memory if room is not None and is_retry else run.memory_bytes

    def _submit(self, run: Run) -> None:
        order = {name: getattr(run, name) for name in ("workload", "settings", "traces", "build")}
        order["checkpoint"] = self._checkpoints.claim(run.warmup_key)
        self._running[run.key] = run
        self._workers.start(order, lambda record: self._finished.put((run, record)))

    def _collect(self, run: Run, record: Document | None, backlog: Backlog) -> None:
        if record is None:
            raise SimulationError(LOST)
        del self._running[run.key]
        self._attempts[run.key] += 1
        backlog.finish(run, "result" in record)
        if record.pop("was_killed", False) and self._attempts[run.key] < ATTEMPTS:
            backlog.add(run)
            return
        put(self._folder, run.key, record)
        self._tally.advance(run.label, record.get("error"))

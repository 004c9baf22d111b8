"""Handing runs to workers in an order that shares warm-ups, and keeping what comes back."""

from __future__ import annotations

import sys
from collections import deque
from functools import partial
from typing import TYPE_CHECKING

from .._jobs.executor import Task
from .._jobs.process import CrashError
from .store import put

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from .._output.folder import Folder
    from .._progress import Tally
    from .._types import Document, Job
    from .checkpoints import Checkpoints
    from .plan import Run

ATTEMPTS = 3
ALL_MEMORY = sys.maxsize


class Backlog:
    """The tasks that wait for the executor, in groups that share a warm-up.

    One run of a group warms up while the rest wait for its checkpoint. Earlier groups go first,
    so that few checkpoints are needed at once.
    """

    def __init__(
        self,
        runs: Iterable[Run],
        start: Callable[[Document], Job],
        folder: Folder,
        checkpoints: Checkpoints,
        tally: Tally,
    ) -> None:
        self._start_job, self._folder = start, folder
        self._checkpoints, self._tally = checkpoints, tally
        self._groups: dict[str, deque[Task]] = {}
        self._group_of: dict[Task, str] = {}
        self._running: list[str] = []
        self._warmed: set[str] = set()
        for run in runs:
            self._add(run, 1)

    def __len__(self) -> int:
        return len(self._group_of)

    def __iter__(self) -> Iterator[Task]:
        for group, tasks in self._groups.items():
            if group in self._warmed or group not in self._running or self._checkpoints.has(group):
                yield tasks[0]

    def remove(self, task: Task) -> None:
        self._running.append(group := self._group_of.pop(task))
        self._groups[group].remove(task)
        if not self._groups[group]:
            del self._groups[group]

    def _add(self, run: Run, attempt: int) -> None:
        group = run.warmup_key if run.warmup_key and self._checkpoints.cap_bytes else run.key
        # A run that was killed may have lacked memory, so it is tried again alone.
        need = run.memory_bytes if attempt == 1 else ALL_MEMORY
        start, end = partial(self._start, run), partial(self._end, run, group, attempt)
        self._group_of[task := Task(run.label, start, end, need)] = group
        self._groups.setdefault(group, deque()).append(task)

    def _start(self, run: Run) -> Job:
        fields = ("workload", "settings", "traces", "inputs", "build", "plugins")
        order = {name: getattr(run, name) for name in fields}
        order["shelf"] = self._checkpoints.shelf()
        return self._start_job(order | {"checkpoint": self._checkpoints.claim(run.warmup_key)})

    def _end(self, run: Run, group: str, attempt: int, outcome: Document | Exception) -> None:
        self._running.remove(group)
        if isinstance(outcome, CrashError):
            if attempt < ATTEMPTS:
                self._add(run, attempt + 1)
                return
            outcome = {"error": str(outcome)}
        if isinstance(outcome, Exception):
            # A run's own failure comes in its record, so this is that of the workers.
            raise outcome
        if "result" in outcome:
            # Even if it left no checkpoint here, there is nothing more to wait for.
            self._warmed.add(group)
        put(self._folder, run.key, outcome)
        self._tally.advance(run.label, outcome.get("error"))
        self._checkpoints.trim({*self._groups, *self._running})

"""Starting jobs as there is room, waiting for them, and stopping them."""

from __future__ import annotations

import json
import time

from .._native import InputError, SimulationError
from .._progress import Bar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator
    from typing import Any, Protocol

    from .._progress import Tally
    from .._types import Job

    class Waiting(Protocol):
        """A list will do. Iteration gives the tasks that may start, which need not be all."""

        def __len__(self) -> int: ...
        def __iter__(self) -> Iterator[Task]: ...
        def remove(self, task: Task, /) -> None: ...


# Polls thin out while nothing ends, so that neither short jobs nor long ones pay much for them.
SHORTEST_POLL_MS, LONGEST_POLL_MS, POLL_MS_PER_QUIET_SECOND = 5, 50, 10


class Task:
    """How to start a job. `end` gets its document, or its `InputError` or `SimulationError`.

    A task that is no longer wanted is stopped or never started, and `end` is not called.
    """

    def __init__(
        self,
        label: str,
        start: Callable[[], Job],
        end: Callable[[Any], None],
        memory_bytes: int = 0,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        self.label, self.start, self.end = label, start, end
        self.memory_bytes, self.is_wanted = memory_bytes, is_wanted


def execute(
    waiting: Waiting,
    display: Bar | Tally,
    admits: Callable[[int, Collection[int]], bool] = lambda need, running: True,
) -> None:
    """Runs tasks in their order until none waits. Any exception stops all of their jobs."""
    running: dict[Task, Job] = {}

    def has_ended(task: Task, milliseconds: int) -> bool:
        if not task.is_wanted():
            return True
        try:
            if task not in running:
                running[task] = task.start()
            if (document := running[task].wait(milliseconds)) is None:
                return False
            outcome = json.loads(document)
        except (InputError, SimulationError) as error:
            outcome = error
        task.end(outcome)
        return True

    try:
        with display:
            ended_at = time.monotonic()
            while waiting or running:
                first = next(iter(waiting), None)
                if first and admits(first.memory_bytes, [it.memory_bytes for it in running]):
                    waiting.remove(first)
                    watched, pause = [first], 0
                else:
                    # Only a thread of the core can tell how far it is.
                    jobs: dict[str, Any] = {it.label: job for it, job in running.items()}
                    display.follow({key: it for key, it in jobs.items() if hasattr(it, "progress")})
                    quiet = int((time.monotonic() - ended_at) * POLL_MS_PER_QUIET_SECOND)
                    watched, pause = [*running], min(SHORTEST_POLL_MS + quiet, LONGEST_POLL_MS)
                for task in watched:
                    if has_ended(task, pause if task is watched[0] else 0) and task in running:
                        running.pop(task).stop()
                        ended_at = time.monotonic()
    finally:
        for job in running.values():
            job.stop()


def outcome_of(job: Job, label: str | None) -> Any:
    """Waits for one job's document, or raises its failure. A label asks for a bar."""
    outcomes: list[Any] = []
    execute([Task("", lambda: job, outcomes.append)], Bar(label))
    if isinstance(outcomes[0], Exception):
        raise outcomes[0]
    return outcomes[0]

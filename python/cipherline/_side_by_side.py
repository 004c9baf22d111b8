"""Several runs at once in this process. Each has a thread of the Rust core to itself."""

from __future__ import annotations

import json
import time

from . import _native
from ._progress import Tally
from ._run import note_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._host import Room
    from ._native import Choices, Job
    from ._types import Document

POLL_MS = 5


class Task:
    def __init__(self, label: str, chosen: Choices, workload: str, memory_bytes: int) -> None:
        self.label, self.chosen, self.workload = label, chosen, workload
        self.memory_bytes = memory_bytes


def simulate_all(tasks: list[Task], room: Room, progress: bool) -> list[Document]:
    """The results in the order of the tasks. The first failure stops the rest."""
    waiting = tasks[::-1]
    running: dict[Task, tuple[Job, float]] = {}
    results: dict[Task, Document] = {}
    try:
        with Tally(len(tasks), progress) as tally:
            while waiting or running:
                needs = [task.memory_bytes for task in running]
                if waiting and room.admits(waiting[-1].memory_bytes, needs):
                    task, started = waiting.pop(), time.perf_counter()
                    running[task] = _native.start_run(task.chosen, task.workload), started
                    continue
                tally.follow({task.label: job for task, (job, _) in running.items()})
                time.sleep(POLL_MS / 1000)
                for task, (job, started) in [*running.items()]:
                    if (document := job.wait(0)) is not None:
                        del running[task]
                        results[task] = json.loads(document)
                        note_host(results[task], started)
                        tally.advance(task.label)
    finally:
        for job, _ in running.values():
            job.stop()
    return [results[task] for task in tasks]

"""Several runs at once in this process. Each has a thread of the Rust core to itself."""

from __future__ import annotations

import json
import time

from . import _native
from ._native import InputError, SimulationError
from ._progress import Tally
from ._run import note_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._host import Room
    from ._native import Choices, Job
    from ._types import Document

    Failure = InputError | SimulationError

POLL_MS = 5


class Task:
    def __init__(self, label: str, chosen: Choices, workload: str, memory_bytes: int) -> None:
        self.label, self.chosen, self.workload = label, chosen, workload
        self.memory_bytes = memory_bytes


def simulate_all(
    tasks: list[Task], room: Room, progress: bool
) -> dict[str, list[Document] | Failure]:
    """Each workload's results in the order of its tasks, or the failure that stopped them."""
    waiting = tasks[::-1]
    running: dict[Task, tuple[Job, float]] = {}
    results: dict[Task, Document] = {}
    failures: dict[str, Failure] = {}

    def has_ended(task: Task) -> bool:
        if task.workload in failures:
            return True
        try:
            if task not in running:
                running[task] = _native.start_run(task.chosen, task.workload), time.perf_counter()
            job, started = running[task]
            if (document := job.wait(0)) is None:
                return False
            results[task] = json.loads(document)
            note_host(results[task], started)
            tally.advance(task.label)
        except (InputError, SimulationError) as error:
            failures[task.workload] = error
        return True

    try:
        with Tally(len(tasks), progress) as tally:
            while waiting or running:
                needs = [task.memory_bytes for task in running]
                if waiting and room.admits(waiting[-1].memory_bytes, needs):
                    watched = [waiting.pop()]
                else:
                    tally.follow({task.label: job for task, (job, _) in running.items()})
                    time.sleep(POLL_MS / 1000)
                    watched = [*running]
                for task in watched:
                    if has_ended(task) and task in running:
                        running.pop(task)[0].stop()
    finally:
        for job, _ in running.values():
            job.stop()
    groups: dict[str, list[Document]] = {}
    for task in tasks:
        if task.workload not in failures:
            groups.setdefault(task.workload, []).append(results[task])
    return {**groups, **failures}

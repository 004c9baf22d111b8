"""The one loop that runs jobs, and jobs in child processes."""

import os
import signal
import time
from functools import partial

import pytest

import cipherline
from cipherline._choices import choices
from cipherline._host import Room
from cipherline._jobs.executor import Task, execute, outcome_of
from cipherline._jobs.process import CrashError, ProcessJob
from cipherline._progress import Bar
from cipherline._run import simulate, simulate_apart


class Scripted:
    """A job that ends at its third poll, or never."""

    def __init__(self, log, name, outcome):
        self.log, self.name, self.polls = log, name, [outcome, None, None]
        log.append(f"start {name}")

    def wait(self, milliseconds):
        if isinstance(outcome := self.polls.pop() if self.polls else None, BaseException):
            raise outcome
        return outcome

    def stop(self):
        self.log.append(f"stop {self.name}")


def task(log, name, outcome, **options):
    return Task(name, partial(Scripted, log, name, outcome), log.append, **options)


def test_a_failure_ends_its_task_alone_and_makes_room():
    log, failure = [], cipherline.SimulationError("broken")
    execute([task(log, "a", failure), task(log, "b", "[2]")], Bar(None), Room(1).admits)
    assert log == ["start a", failure, "stop a", "start b", [2], "stop b"]


def test_an_interrupt_stops_every_job_and_starts_no_more():
    log = []
    tasks = [task(log, "a", None), task(log, "b", KeyboardInterrupt()), task(log, "c", "3")]
    with pytest.raises(KeyboardInterrupt):
        execute(tasks, Bar(None), Room(2).admits)
    assert log == ["start a", "start b", "stop a", "stop b"]


def test_unwanted_tasks_are_stopped_or_never_started():
    log = []
    others = [task(log, name, None, is_wanted=lambda: 1 not in log) for name in "bc"]
    execute([task(log, "a", "1"), *others], Bar(None), Room(2).admits)
    assert log == ["start a", "start b", 1, "stop a", "stop b"]


def test_a_run_in_a_child_gives_what_a_thread_gives(trace):
    table = choices("none", settings=cipherline.show("sgx1")["settings"])
    apart = outcome_of(ProcessJob(simulate_apart, table.changes, [], str(trace)), None)
    assert apart | {"host": None} == simulate(table, trace, None) | {"host": None}
    with pytest.raises(cipherline.InputError, match="absent"):
        outcome_of(ProcessJob(simulate_apart, table.changes, [], "absent.trace"), None)


def test_what_a_child_prints_is_not_its_outcome():
    assert outcome_of(ProcessJob(os.write, 1, b"noise"), None) == len("noise")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ((signal.raise_signal, signal.SIGKILL), "was killed"),
        ((os._exit, 0), "status 0"),
        ((int, "zebra"), "status 1: ValueError.*zebra"),
    ],
)
def test_a_child_that_crashes_says_how(call, cause):
    with pytest.raises(CrashError, match=cause):
        outcome_of(ProcessJob(*call), None)


def test_a_stopped_child_is_gone():
    job = ProcessJob(time.sleep, 600)
    assert job.wait(0) is None
    job.stop()
    assert job._child.returncode == -signal.SIGKILL

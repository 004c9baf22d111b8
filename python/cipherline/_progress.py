"""Waiting for the Rust core, with a progress bar on standard error."""

from __future__ import annotations

import json
import sys

from ._forecast import Forecast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rich.progress import Progress, TaskID

    from ._types import Work

POLL_MS = 50
# Shorter runs are over before a bar could be read, and need not pay for importing it.
QUIET_POLLS = 8


def outcome_of(job: Work, label: str | None) -> Any:
    """Waits for the job's document. A label asks for a bar. Any exception stops the job."""
    try:
        polls, forecast = 0, Forecast(False)
        while (document := job.wait(POLL_MS)) is None:
            polls += 1
            forecast.note(job.overall())
            if label is not None and polls == QUIET_POLLS:
                return json.loads(_wait_with_bar(job, label))
        return json.loads(document)
    finally:
        job.stop()


def _wait_with_bar(job: Work, label: str) -> str:
    with _bar() as bar:
        task, shown = None, None
        forecast = Forecast(True, bar.console.out)
        while (document := job.wait(2 * POLL_MS)) is None:
            forecast.note(job.overall())
            phase, fraction = job.progress()
            if task is None or shown != (phase, fraction is None):
                if task is not None:
                    bar.remove_task(task)
                shown = (phase, fraction is None)
                total, suffix = (None, "") if fraction is None else (1, "left")
                task = bar.add_task(f"{label}: {phase or 'starting'}", total=total, suffix=suffix)
            bar.update(task, completed=fraction, refresh=True)
    return document


class Tally:
    """Progress over many runs: a bar on a terminal, and otherwise a line for each, as for a log."""

    def __init__(self, total: int, is_shown: bool) -> None:
        self._total, self._is_shown = total, is_shown
        self._done, self._note = 0, ""
        self._bar: Progress | None = None
        self._rows: dict[str, TaskID] = {}
        self._forecast = Forecast(is_shown, self._print)

    def __enter__(self) -> Tally:
        if self._is_shown and sys.stderr.isatty():
            self._bar = _bar(auto_refresh=True)
            self._task = self._bar.add_task(self._title(), total=self._total, suffix="left")
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def advance(self, label: str, error: str | None = None) -> None:
        self._done += 1
        if error is not None:
            self._say(f"[{self._done}/{self._total}] {label} failed: {error}")
        elif self._bar is None:
            self._say(f"[{self._done}/{self._total}] {label}")
        self._forecast.note(self._done / self._total)
        self._redraw()

    def follow(self, jobs: dict[str, Work]) -> None:
        """Gives each running job a bar under the total."""
        self._forecast.note(
            (self._done + sum(job.overall() for job in jobs.values())) / self._total
        )
        if self._bar is None:
            return
        for label in self._rows.keys() - jobs.keys():
            self._bar.remove_task(self._rows.pop(label))
        for label, job in jobs.items():
            if label not in self._rows:
                self._rows[label] = self._bar.add_task(f"  {label}", total=1, suffix="")
            phase, fraction = job.progress()
            words = f"  {label}: {phase or 'starting'}"
            # A bar that reached its end would stay finished through the next phase.
            done = min(fraction or 0, 0.99)
            self._bar.update(self._rows[label], description=words, completed=done)

    def note(self, words: str) -> None:
        if words and words != self._note and self._bar is None:
            self._say(words)
        self._note = words
        self._redraw()

    def _title(self) -> str:
        return f"{self._done} of {self._total} runs" + (f", {self._note}" if self._note else "")

    def _redraw(self) -> None:
        if self._bar is not None:
            self._bar.update(self._task, completed=self._done, description=self._title())

    def _say(self, line: str) -> None:
        if self._is_shown:
            self._print(line)

    def _print(self, line: str) -> None:
        if self._bar is not None:
            self._bar.console.out(line, highlight=False)
        else:
            print(line, file=sys.stderr, flush=True)


def _bar(auto_refresh: bool = False) -> Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[suffix]}"),
        console=Console(file=sys.stderr),
        transient=True,
        auto_refresh=auto_refresh,
        refresh_per_second=2,
        # Runs end minutes apart, and the estimate needs several.
        speed_estimate_period=24 * 3600 if auto_refresh else 30,
    )

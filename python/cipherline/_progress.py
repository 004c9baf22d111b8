"""The progress of jobs, on standard error."""

from __future__ import annotations

import sys
import time

from ._forecast import Forecast, has_bars
from ._notebook import IN_NOTEBOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from ._native import Job

# Shorter runs are over before a bar could be read, and need not pay for importing it.
QUIET_SECONDS, REDRAW_SECONDS = 0.4, 0.1


class Bar:
    """Progress of one job, or of the slowest of several. Without a label, nothing is drawn."""

    def __init__(self, label: str | None) -> None:
        self._label, self._forecast = label, Forecast(False)
        self._bar: Progress | None = None
        self._shown: tuple[str, bool] | None = None

    def __enter__(self) -> None:
        self._due = time.monotonic() + QUIET_SECONDS

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def follow(self, jobs: dict[str, Job]) -> None:
        if (job := min(jobs.values(), key=lambda job: job.overall(), default=None)) is None:
            return
        self._forecast.note(job.overall())
        if self._label is None or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + REDRAW_SECONDS
        if (bar := self._bar) is None:
            bar = self._bar = _bar()
            self._forecast = Forecast(True, bar.console.out)
            bar.start()
        phase, fraction = job.progress()
        if self._shown != (phase, fraction is None):
            self._shown = phase, fraction is None
            for task in bar.task_ids:
                bar.remove_task(task)
            total, suffix = (None, "") if fraction is None else (1, "left")
            bar.add_task(f"{self._label}: {phase or 'starting'}", total=total, suffix=suffix)
        bar.update(bar.task_ids[0], completed=fraction, refresh=True)


class Tally:
    """Progress over many runs: a bar on a terminal, and otherwise a line for each, as for a log."""

    def __init__(self, total: int, is_shown: bool) -> None:
        self._total, self._is_shown = total, is_shown
        self._done, self._note = 0, ""
        self._bar: Progress | None = None
        self._rows: dict[str, TaskID] = {}
        self._forecast = Forecast(is_shown, self._print)

    def __enter__(self) -> None:
        if self._is_shown and has_bars():
            self._bar = _bar(auto_refresh=True)
            self._task = self._bar.add_task(self._title(), total=self._total, suffix="left")
            self._bar.start()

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

    def follow(self, jobs: dict[str, Job]) -> None:
        """Gives each running job a bar under the total."""
        if partly := sum(job.overall() for job in jobs.values()):
            self._forecast.note((self._done + partly) / self._total)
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
        if IN_NOTEBOOK:
            # No thread redraws it there.
            self._bar.refresh()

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


class Chore:
    """Work that is usually over at once, and says what it is when it is not."""

    def __init__(self, label: str, is_shown: bool) -> None:
        import threading

        self._label, self._is_shown = label, is_shown
        self._bar: Progress | None = None
        self._timer = threading.Timer(QUIET_SECONDS, self._show)

    def __enter__(self) -> Chore:
        if self._is_shown:
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_shown:
            self._timer.cancel()
            self._timer.join()
        if self._bar is not None:
            self._bar.stop()

    def note(self, done: float) -> None:
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], total=1, completed=done, refresh=IN_NOTEBOOK)

    def _show(self) -> None:
        if has_bars():
            (bar := _bar(auto_refresh=True)).start()
            bar.add_task(self._label, total=None, suffix="")
            self._bar = bar
        else:
            print(self._label, file=sys.stderr, flush=True)


def _bar(auto_refresh: bool = False) -> Progress:
    from ._bars import bars

    return bars(auto_refresh)

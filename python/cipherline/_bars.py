"""Progress bars, on a terminal or in a notebook."""

from __future__ import annotations

import sys
import time
from html import escape

from rich import progress
from rich.console import Console

from ._notebook import IN_NOTEBOOK

# Each is a message to the browser.
NOTEBOOK_REDRAW_SECONDS = 0.5


def bars(auto_refresh: bool) -> progress.Progress:
    return (_InNotebook if IN_NOTEBOOK else progress.Progress)(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[suffix]}"),
        console=Console(file=sys.stderr, force_jupyter=False),
        transient=True,
        auto_refresh=auto_refresh,
        refresh_per_second=2,
        # Runs end minutes apart, and the estimate needs several.
        speed_estimate_period=24 * 3600 if auto_refresh else 30,
    )


class _InNotebook(progress.Progress):
    """The browser's own bars, since Rich's need widgets to be installed."""

    _due = 0.0

    def start(self) -> None:
        self._display = sys.modules["IPython"].display.DisplayHandle()
        self._display.display({"text/html": ""}, raw=True)

    def stop(self) -> None:
        self._display.update({"text/html": ""}, raw=True)

    def refresh(self) -> None:
        if hasattr(self, "_display") and time.monotonic() >= self._due:
            self._due = time.monotonic() + NOTEBOOK_REDRAW_SECONDS
            self._display.update({"text/html": "".join(map(_row, self.tasks))}, raw=True)


def _row(task: progress.Task) -> str:
    share = "" if task.total is None else f' value="{task.completed}" max="{task.total}"'
    left = progress.TimeRemainingColumn().render(task).plain
    words = f", {left} left" if task.fields["suffix"] and task.time_remaining else ""
    return f"<div><progress{share}></progress> {escape(task.description + words)}</div>"

"""Saying early that work will be long, from its pace in the first seconds."""

from __future__ import annotations

import sys
import time

from ._notebook import IN_NOTEBOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LONG_SECONDS = 60
SAMPLE_SECONDS = 2
TELLING_SHARE = 0.1
# A log has no bar, so it gets a line this often.
LOG_SECONDS = 30


class Forecast:
    is_always_wanted = False
    """A command says it even where it draws no bar. A function does only with `progress`."""

    def __init__(self, is_wanted: bool, say: Callable[[str], None] | None = None) -> None:
        self._is_wanted = is_wanted or self.is_always_wanted
        self._say = say or (lambda line: print(line, file=sys.stderr, flush=True))
        self._began = time.monotonic()
        self._first: tuple[float, float] | None = None
        self._said_at: float | None = None

    def note(self, done: float) -> None:
        """`done` is the share of all the work."""
        now = time.monotonic()
        if not self._is_wanted or not 0 < done < 1:
            return
        # What comes before the first sign of progress, such as building a graph, is not typical.
        since, done_then = self._first = self._first or (now, done)
        if now - since < SAMPLE_SECONDS or done <= done_then:
            return
        left = (1 - done) * (now - since) / (done - done_then)
        if self._said_at is None and now - self._began + left > LONG_SECONDS:
            # A program's first seconds say little of its pace.
            length = f"about {_roughly(left)}" if done > TELLING_SHARE else "a minute or more"
            self._say(f"this will take {length}; Ctrl-C stops it")
            self._said_at = now
        elif self._said_at and now - self._said_at > LOG_SECONDS and not has_bars():
            rest = f", about {_roughly(left)} left" if done > TELLING_SHARE else ""
            self._say(f"{done:.0%} done{rest}")
            self._said_at = now


def has_bars() -> bool:
    return IN_NOTEBOOK or sys.stderr.isatty()


def _roughly(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    if minutes >= 120:
        return f"{round(minutes / 60):,} hours"
    return "a minute" if minutes == 1 else f"{minutes} minutes"

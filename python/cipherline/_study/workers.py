"""What the dispatcher needs of the places where runs happen, and the place that is this machine."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Protocol

from .process import supervise

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from .._host import Room
    from .._types import Document

    Report = Callable[[Document | None], None]
    """Takes a run's record, from any thread, or None if the workers are lost."""


class Workers(Protocol):
    @property
    def room(self) -> Room | None:
        """Of this machine, if the runs happen on it."""

    def census(self) -> int:
        """How many runs they can do at once."""

    def admits(self, need: int, running: Collection[int], threads: int) -> bool:
        """Runs are handed over only as they can start, which keeps their order ours."""

    def start(self, order: Document, report: Report) -> None: ...


class Local:
    """A thread watches each run's process. Nothing listens on any port."""

    def __init__(self, room: Room) -> None:
        self.room = room
        self._is_over, self._watchers = threading.Event(), list[threading.Thread]()

    def close(self) -> None:
        self._is_over.set()
        for watcher in self._watchers:
            watcher.join()

    def census(self) -> int:
        return self.room.jobs

    def admits(self, need: int, running: Collection[int], threads: int) -> bool:
        return self.room.admits(need, running)

    def start(self, order: Document, report: Report) -> None:
        def watch() -> None:
            try:
                report(supervise(order, self._is_over.is_set))
            except (OSError, ValueError) as error:
                report({"error": f"its process could not be run: {error}"})

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        self._watchers = [*filter(threading.Thread.is_alive, self._watchers), watcher]

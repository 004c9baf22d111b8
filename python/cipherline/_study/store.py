"""The folder that keeps the result of every run under its key."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import json
import time
from typing import TYPE_CHECKING

from .._native import InputError
from .._output import make_folder, write_atomically
from .identity import fingerprint

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from .._types import Document

FORMAT_VERSION = 1
# A file written twice within one tick of its file system's clock keeps its stamp.
COARSEST_TICK_NS = 2_000_000_000


class Store:
    """Nothing is written before `writing` begins."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._remembered = (_read(folder / "runs" / "digests.json") or {}).get("files", {})
        self._seen: Document = {}
        self._began_ns = time.time_ns()

    def fingerprint(self, path: str) -> Document:
        """Traces can be huge, so an unchanged one is read by only the first sweep."""
        if path not in self._seen:
            try:
                self._seen[path] = fingerprint(path, self._remembered.get(path))
            except OSError as error:
                raise InputError(f"{path}: cannot read it: {error.strerror}") from None
        found: Document = self._seen[path]
        return found

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        runs = make_folder(make_folder(self.folder) / "runs")
        with (runs / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                # Some cluster file systems have no locks; results are safe without one.
                if error.errno in (errno.EAGAIN, errno.EACCES):
                    raise InputError(f"{self.folder}: another sweep is using it") from None
            for leftover in runs.glob(".*.partial"):
                leftover.unlink(missing_ok=True)
            settled = self._began_ns - COARSEST_TICK_NS
            files = {path: seen for path, seen in self._seen.items() if seen["stamp"][2] < settled}
            _write(runs / "digests.json", {"files": self._remembered | files})
            yield

    def get(self, key: str) -> Document:
        """A run's `result` or its `error`; neither if it has not run or its file is damaged."""
        record = _read(self.folder / "runs" / f"{key}.json") or {}
        return record if record.get("key") == key else {}

    def put(self, key: str, record: Document) -> None:
        _write(self.folder / "runs" / f"{key}.json", {"key": key, **record})


def _read(path: Path) -> Document | None:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    is_ours = isinstance(document, dict) and document.get("format_version") == FORMAT_VERSION
    return document if is_ours else None


def _write(path: Path, document: Document) -> None:
    write_atomically(path, json.dumps({"format_version": FORMAT_VERSION, **document}).encode())

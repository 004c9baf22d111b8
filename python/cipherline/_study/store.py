"""The result of every run, under its key and with a checksum."""

from __future__ import annotations

import contextlib
import fcntl
import json
import time
from typing import TYPE_CHECKING

from .. import _native
from .._native import InputError
from .._output.folder import lock
from .identity import fingerprint, key_of
from .stored import result_from, upgraded

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from .._output.folder import Folder
    from .._types import Document

RUNS, DIGESTS = "runs", "digests"
# A file written twice within one tick of its file system's clock keeps its stamp.
COARSEST_TICK_NS = 2_000_000_000


class Store:
    """It only reads. What it has seen of traces is kept once `writing` begins."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._remembered = self.get(DIGESTS).get("by_path", {})
        self._seen: Document = {}
        self._began_ns = time.time_ns()

    def fingerprint(self, path: str) -> Document:
        """Traces can be huge, so an unchanged one is read by only the first sweep."""
        # A folder gets shared, so it has no path of this machine.
        if (key := key_of(path)) not in self._seen:
            try:
                self._seen[key] = fingerprint(path, self._remembered.get(key))
            except OSError as error:
                raise InputError(f"{path}: cannot read it: {error.strerror}") from None
        found: Document = self._seen[key]
        return found

    def get(self, key: str) -> Document:
        """A run's `result` or its `error`, or neither if it has not run."""
        try:
            record, is_intact = self.held(key)
            if is_intact:
                return record
            cause = f"{name_of(key)} cannot be used (damaged: its checksum is wrong)"
        except InputError as error:
            cause = str(error)
        return {"error": f"{cause}; a sweep makes it again"}

    def held(self, key: str) -> tuple[Document, bool]:
        """The record as it is stored, and whether that is as it was written."""
        try:
            stored = json.loads((self._path / name_of(key)).read_bytes())
            record = upgraded("run", stored, {"key": str, "checksum": str | None})
            if record["key"] != key:
                raise InputError("it belongs to another run")
            if "result" in record:
                record["result"] = result_from(record["result"])
        except (FileNotFoundError, NotADirectoryError):
            return {}, True
        except (OSError, ValueError, RecursionError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"{name_of(key)} cannot be used ({cause})") from None
        contents = {name: value for name, value in stored.items() if name != "checksum"}
        return record, "checksum" not in stored or stored["checksum"] == key_of(contents)

    @contextlib.contextmanager
    def writing(self, folder: Folder) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            runs = folder.subfolder(RUNS)
            try:
                stack.enter_context(lock(runs, fcntl.LOCK_EX | fcntl.LOCK_NB))
            except BlockingIOError:
                raise InputError(f"{folder.path}: another sweep is using it") from None
            for leftover in runs.glob(".*.partial"):
                leftover.unlink(missing_ok=True)
            settled = self._began_ns - COARSEST_TICK_NS
            known = {key: seen for key, seen in self._seen.items() if seen["stamp"][2] < settled}
            put(folder, DIGESTS, {"by_path": self._remembered | known})
            yield


def name_of(key: str) -> str:
    return f"{RUNS}/{key}.json"


def put(folder: Folder, key: str, contents: Document) -> None:
    record = {"format_version": _native.version_of("run"), "key": key, **contents}
    folder.put(name_of(key), json.dumps(record | {"checksum": key_of(record)}).encode())

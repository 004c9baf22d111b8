"""An output folder: it holds one kind of thing, and a ledger of the files that are ours."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

from .. import _native
from .._native import InputError
from .cache import NO_SPACE, with_room
from .files import Partial, Sources, naming, partial_name, require_writable
from .kinds import NEXT, PLUGIN_FILES, kind_of, recognised

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Mapping

    from .._types import Name
    from .kinds import Kind

    Ledger = dict[str, list[str]]

LEDGER, EARLIER = ".cipherline.json", "earlier"


class Folder:
    """Known to be writable before any time is spent on runs, but made only by the first write."""

    def __init__(self, name: Name, kind: Kind, sources: Sources, *, force: bool) -> None:
        self.path, self._kind, self._sources, self._force = Path(name), kind, sources, force
        self._is_locked = False
        try:
            nearest = next(it for it in (self.path, *self.path.parents) if os.path.lexists(it))
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            if error.errno not in NO_SPACE:
                cause = "it is a file" if error.errno == errno.ENOTDIR else error.strerror
                raise InputError(f"{self.path}: cannot write into this folder: {cause}") from None
        self._require_kind()

    def require_writable(self, *globs: str) -> None:
        """Refuses now what `write` would refuse after the work."""
        ledger = self._ledger()
        for glob in globs:
            self.place(glob)
            for path in self.path.glob(glob):
                self._require_writable(str(path.relative_to(self.path)), ledger)

    def place(self, name: str) -> Path:
        """Where a file of that name goes. Neither the name nor a link may lead out."""
        parts = name.split("/")
        if "\0" in name or {"", ".", ".."} & {*parts}:
            raise InputError(f"{self.path}: {name!r} cannot be the name of a file in it")
        for depth in range(1, len(parts)):
            inner = self.path.joinpath(*parts[:depth])
            if inner.is_symlink() or (inner.exists() and not inner.is_dir()):
                raise InputError(f"{inner}: a link or a file stands where a folder goes; move it")
        return self.path / name

    def subfolder(self, name: str) -> Path:
        inner = self.place(f"{name}/*").parent
        with naming(inner):
            with_room(self.path, lambda: inner.mkdir(parents=True, exist_ok=True))
        return inner

    def write(self, files: Mapping[str, bytes], outdating: Collection[str] = ()) -> None:
        """All of the files or none. Our other files that match `outdating` go."""
        with self.locked():
            with_room(self.path, lambda: self._write(files, outdating))

    def _write(self, files: Mapping[str, bytes], outdating: Collection[str]) -> None:
        with contextlib.ExitStack() as stack:
            ledger = self._ledger()
            for name in files:
                self._require_writable(name, ledger)
            partials = [stack.enter_context(self._filled(*file)) for file in files.items()]
            fresh = {name: [hashlib.sha256(data).hexdigest()] for name, data in files.items()}
            # Whenever this process dies, the ledger knows the files that it leaves.
            self._record(ledger | {name: ledger.get(name, []) + fresh[name] for name in fresh})
            for partial in partials:
                partial.commit()
            for name in ledger.keys() - files.keys():
                if any(fnmatch(name, glob) for glob in outdating):
                    if self._is_ours(name, ledger) and not self._sources.include(self.path / name):
                        self.place(name).unlink()
                    del ledger[name]
            self._record(ledger | fresh)

    def put(self, name: str, contents: bytes) -> None:
        """For files that the ledger leaves out, since their names are digests."""

        def write() -> None:
            with self._filled(name, contents) as partial:
                partial.commit()

        with_room(self.path, write)

    def keep(self, files: Mapping[str, bytes]) -> None:
        """The same for those of `files` that are not there yet."""
        for name, contents in files.items():
            if not self.place(name).is_file():
                self.put(name, contents)

    def copy_aside(self, more: Collection[str] = ()) -> Path:
        """Copies our files, and those in `more`, to the next folder in `earlier`."""
        with self.locked():
            earlier = self.subfolder(EARLIER)
            numbers = (int(it.name) for it in earlier.iterdir() if it.name.isdecimal())
            kept = earlier / str(max(numbers, default=0) + 1)
            plugins = (str(it.relative_to(self.path)) for it in self.path.glob(PLUGIN_FILES))
            names = {self._kind.document, *self._ledger(), *plugins, *more} - {NEXT}
            with naming(kept):
                with_room(self.path, lambda: self._copy(names, kept))
        return kept

    def _copy(self, names: Collection[str], target: Path) -> None:
        hidden = target.with_name(partial_name())
        try:
            for name in names:
                if (path := self.place(name)).is_file():
                    (hidden / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(path, hidden / name, follow_symlinks=False)
            hidden.rename(target)
        finally:
            shutil.rmtree(hidden, ignore_errors=True)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Other commands wait to write here until the block ends."""
        if self._is_locked:
            yield
            return
        with naming(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        with lock(self.path, fcntl.LOCK_EX):
            self._require_kind()
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    def _require_kind(self) -> None:
        if (held := kind_of(self.path)) and held is not self._kind:
            raise InputError(
                f"{self.path}: it holds {held.noun} ({held.document}), so it cannot take"
                f" {self._kind.noun}; name another folder"
            )

    def _require_writable(self, name: str, ledger: Ledger) -> None:
        path = self.place(name)
        require_writable(path, self._sources, lambda _: self._is_ours(name, ledger), self._force)

    def _is_ours(self, name: str, ledger: Ledger) -> bool:
        if name == self._kind.document and name.endswith(".json") and self._kind.is_in(self.path):
            return True
        return name in ledger and digest_of(self.place(name)) in ledger[name]

    def _ledger(self) -> Ledger:
        """The digests that each of our files may have."""
        if (ledger := ledger_in(self.path)) is not None:
            return ledger
        digests = {name: digest_of(self.path / name) for name in recognised(self.path, self._kind)}
        return {name: [digest] for name, digest in digests.items() if digest}

    def _record(self, ledger: Ledger) -> None:
        document = {"format_version": _native.version_of("ledger"), "files": ledger}
        self.put(LEDGER, json.dumps(document, sort_keys=True).encode())

    @contextlib.contextmanager
    def _filled(self, name: str, contents: bytes) -> Iterator[Partial]:
        if inner := os.path.dirname(name):
            self.subfolder(inner)
        with Partial(self.place(name), self._sources) as partial:
            partial.finish(contents)
            yield partial


def ledger_in(folder: Path) -> Ledger | None:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        files = json.loads(_native.upgraded("ledger", (folder / LEDGER).read_text()))["files"]
        return {name: [*digests] for name, digests in files.items()}
    return None


def require_readable_ledger(folder: Path) -> None:
    if (folder / LEDGER).exists() and ledger_in(folder) is None:
        raise InputError(f"{folder / LEDGER}: damaged, or written by a later release")


@contextlib.contextmanager
def lock(folder: Path, how: int) -> Iterator[None]:
    """On the folder itself, so that no file is left. `BlockingIOError` means that it is taken."""
    number = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(number, how)
        except BlockingIOError:
            raise
        except OSError:
            # Some cluster file systems have no locks, and each file is whole without one.
            pass
        yield
    finally:
        os.close(number)


def digest_of(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

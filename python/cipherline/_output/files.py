"""Whether a file may be written, and the writing of it: whole or not at all."""

from __future__ import annotations

import contextlib
import os
import stat
from pathlib import Path

from .._native import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import BinaryIO

    from .._types import Name

PARTIAL_PREFIX, PARTIAL_SUFFIX = ".cipherline-", ".partial"
OWNER, GROUP, OTHERS = 0o600, 0o060, 0o006


class Sources:
    """The files that a command reads, by path or by descriptor. `-` is standard input."""

    def __init__(self, paths: Iterable[Name | int] = ()) -> None:
        self._files = []
        for path in paths:
            with contextlib.suppress(OSError, ValueError):
                if stat.S_ISREG((status := os.stat(0 if path == "-" else path)).st_mode):
                    self._files.append(status)

    def include(self, path: Path) -> bool:
        """Under any of its names."""
        return path.exists() and any(os.path.samestat(path.stat(), it) for it in self._files)

    def mode_for(self, group: int) -> int:
        """The widest mode that shows a file of that group to nobody who cannot read them all."""
        mode = OWNER | GROUP | OTHERS
        for source in self._files:
            if not source.st_mode & stat.S_IROTH:
                is_shared = source.st_mode & stat.S_IRGRP and source.st_gid == group
                mode &= OWNER | (GROUP if is_shared else 0)
        return mode


def require_writable(
    path: Path, sources: Sources, is_ours: Callable[[Path], bool], force: bool
) -> None:
    """The one decision on every output. A link is never followed, only replaced."""
    if not os.path.lexists(path):
        return
    if sources.include(path):
        raise InputError(f"{path}: it is also an input, so it is never replaced; name another")
    if not path.is_symlink() and not path.is_file():
        raise InputError(f"{path}: the output must be a regular file")
    if not force and (path.is_symlink() or not is_ours(path)):
        cause = "a link" if path.is_symlink() else "not as this command would have left it"
        raise InputError(f"{path}: it exists and is {cause}; move it, or replace it with --force")


class OutputFile:
    """A file that a command will write, known to be allowed before any work is done."""

    def __init__(
        self, name: Name, sources: Sources, *, is_ours: Callable[[Path], bool], force: bool
    ) -> None:
        self.path, self._sources = Path(name), sources
        self._is_ours, self._force = is_ours, force
        if os.path.basename(name) in ("", "-"):
            raise InputError(f"{os.fspath(name)}: the output must be a regular file")
        try:
            require_writable(self.path, sources, is_ours, force)
            with Partial(self.path, sources):
                pass
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None

    @contextlib.contextmanager
    def writing(self, *, private: bool = False) -> Iterator[BinaryIO]:
        """It takes the output's name only if the block ends well."""
        with Partial(self.path, self._sources, private=private) as partial:
            yield partial.file
            # Something may have appeared there meanwhile, as a traced program's own output does.
            require_writable(self.path, self._sources, self._is_ours, self._force)
            partial.finish()
            partial.commit()


class Partial:
    """A hidden file beside `path`, which is removed unless it is committed."""

    def __init__(self, path: Path, sources: Sources, *, private: bool = False) -> None:
        self._path, self._sources, self._is_private = path, sources, private
        self._hidden = path.with_name(partial_name())

    def __enter__(self) -> Partial:
        with naming(self._path):
            folder = self._path.parent.stat()
            group = folder.st_gid if folder.st_mode & stat.S_ISGID else os.getegid()
            # What its owner has made private stays so.
            mode = self._sources.mode_for(group) & Sources([self._path]).mode_for(group)
            flags = os.O_RDWR | os.O_CREAT | os.O_EXCL
            number = os.open(self._hidden, flags, OWNER if self._is_private else mode)
        self.file: BinaryIO = os.fdopen(number, "wb")
        return self

    def __exit__(self, *_: object) -> None:
        self._hidden.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.file.close()

    def finish(self, contents: bytes = b"") -> None:
        """Once this has passed, no lack of space can spoil the file."""
        with naming(self._path):
            self.file.write(contents)
            self.file.flush()
            os.fsync(self.file.fileno())
            self.file.close()

    def commit(self) -> None:
        with naming(self._path):
            self._hidden.replace(self._path)


def partial_name() -> str:
    return f"{PARTIAL_PREFIX}{os.urandom(6).hex()}{PARTIAL_SUFFIX}"


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """An error names the file that the user knows of."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot write it: {error.strerror}", str(path)) from None

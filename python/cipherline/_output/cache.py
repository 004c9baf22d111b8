"""A folder's checkpoints, which give way to anything else that needs the disk."""

from __future__ import annotations

import errno
import time
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

Outcome = TypeVar("Outcome")

CACHE, ENDING = "checkpoints", ".checkpoint"
FINISHED, UNFINISHED = "[0-9a-f]" * 32 + ENDING, ".*.partial"
NO_SPACE = (errno.ENOSPC, errno.EDQUOT)
# A run that is still writing a checkpoint frees its space only when it gives up.
PAUSES_SECONDS = (0, 0.2, 1)


def discard(folder: Path, *globs: str) -> None:
    if not (cache := folder / CACHE).is_symlink():
        for path in (path for glob in globs for path in cache.glob(glob)):
            path.unlink(missing_ok=True)


def with_room(folder: Path, write: Callable[[], Outcome]) -> Outcome:
    for pause in PAUSES_SECONDS:
        try:
            return write()
        except OSError as error:
            if error.errno not in NO_SPACE or not (folder / CACHE).is_dir():
                raise
        time.sleep(pause)
        discard(folder, FINISHED, UNFINISHED)
    return write()

"""What a result depends on, as digests: the build, the traces and the settings."""

from __future__ import annotations

import hashlib
import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._types import Document

KEY_DIGITS = 32


def key_of(*parts: object) -> str:
    """A file name for whatever follows from these JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:KEY_DIGITS]


def stamp_of(status: os.stat_result) -> list[int]:
    """Any write changes it."""
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def fingerprint(path: str, known: Document | None = None) -> Document:
    """A file's `digest`, and its `stamp`. `known` can spare the reading."""
    with open(path, "rb") as file:
        stamp = stamp_of(os.fstat(file.fileno()))
        if known is not None and known["stamp"] == stamp:
            return known
        return {"stamp": stamp, "digest": hashlib.file_digest(file, "sha256").hexdigest()}

"""A real program as a workload."""

from __future__ import annotations

import functools
import os

from . import _native
from ._choices import text
from ._native import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ._types import Name, Quantity

HIGHEST_STATUS = 255
DIGEST_BYTES = 4
# Anyone can test a guess at the arguments against the digest, so each guess is made to cost.
DIGEST_ROUNDS = 50_000


class Program:
    """A command to run under the tracer, and which part of it to record.

    `run` and `compare` take it as a workload, and `trace` records it to a file. Recording starts
    `skip` instructions after the function `start_at` is first called, and lasts for `length`.
    With `every`, a window starts that often, up to `windows` times. `l1_filter` is the size of a
    cache whose hits are left out. The program's threads share at most `threads` cores.

    A program that exits with another status than `expect_status` gives no result, nor does one
    with a child process at work while it is recorded, unless `parent_only` accepts that. Its
    arguments may be secret, so traces and results hold them only with `keep_arguments`.
    """

    def __init__(
        self,
        command: Iterable[Name],
        *,
        skip: Quantity | None = None,
        length: Quantity | None = None,
        start_at: str | None = None,
        windows: Quantity | None = None,
        every: Quantity | None = None,
        l1_filter: Quantity | None = None,
        threads: Quantity | None = None,
        expect_status: int | str | None = None,
        parent_only: bool = False,
        keep_arguments: bool = False,
    ) -> None:
        if isinstance(command, str | os.PathLike):
            raise InputError('a command is a list of words, such as ["sort", "big.txt"]')
        self.command = [os.fsdecode(w) if isinstance(w, os.PathLike) else str(w) for w in command]
        if not self.command:
            raise InputError("the program is missing: write it after --")
        if any("\0" in word for word in self.command):
            raise InputError("a word of the command holds a NUL character")
        chosen = {
            "skip": skip,
            "length": length,
            "start_at": start_at,
            "windows": windows,
            "every": every,
            "l1_filter": l1_filter,
            "threads": threads,
            "expect_status": expect_status,
            "parent_only": parent_only or None,
        }
        self._options = {name: value for name, value in chosen.items() if value is not None}
        self._texts = {name.replace("_", "-"): text(it) for name, it in self._options.items()}
        self._arguments = _native.tracer_arguments([*self._texts.items()])
        self._name = text(os.path.basename(self.command[0]))
        self._expected_status = 0 if expect_status is None else _status(text(expect_status))
        self._keeps_arguments = keep_arguments

    def __repr__(self) -> str:
        options = (f", {name}={value!r}" for name, value in self._keywords().items())
        return f"Program({self.command!r}{''.join(options)})"

    def _keywords(self) -> dict[str, Any]:
        return self._options | ({"keep_arguments": True} if self._keeps_arguments else {})

    @functools.cached_property
    def _digest(self) -> str:
        """Tells commands apart without showing them."""
        import hashlib

        words = b"\0".join(map(os.fsencode, self.command))
        return hashlib.pbkdf2_hmac(
            "sha256", words, b"cipherline", DIGEST_ROUNDS, DIGEST_BYTES
        ).hex()

    def _label(self) -> str:
        return f"{self._name}@{self._digest}"

    def _facts(self) -> dict[str, str]:
        """What results and traces may say of it."""
        return {"name": self._name, "digest": self._digest, **self._texts}

    def _kept_command(self) -> list[str] | None:
        words = (os.fsencode(word).decode(errors="backslashreplace") for word in self.command)
        return [*words] if self._keeps_arguments else None


def _status(written: str) -> int:
    digits = written.strip()
    if not (digits.isdecimal() and len(digits) <= 3 and int(digits) <= HIGHEST_STATUS):
        raise InputError(f"--expect-status: expected 0 to {HIGHEST_STATUS}, got {written:.20}")
    return int(digits)

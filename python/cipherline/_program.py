"""A real program as a workload."""

from __future__ import annotations

import os

from . import _native
from ._choices import text
from ._native import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._types import Name, Quantity


class Program:
    """A command to run under the tracer, and which part of it to record.

    `run` and `compare` take it as a workload, and `trace` records it to a file. Recording starts
    `skip` instructions after the function `start_at` is first called, and lasts for `length`.
    With `every`, a window starts that often, up to `windows` times. `l1_filter` is the size of a
    cache whose hits are left out. The program's threads share `threads` cores.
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
    ) -> None:
        if isinstance(command, str | os.PathLike):
            raise InputError('a command is a list of words, such as ["sort", "big.txt"]')
        self.command = [os.fsdecode(w) if isinstance(w, os.PathLike) else str(w) for w in command]
        if not self.command:
            raise InputError("the program is missing: write it after --")
        chosen = {
            "skip": skip,
            "length": length,
            "start-at": start_at,
            "windows": windows,
            "every": every,
            "l1-filter": l1_filter,
            "threads": threads,
        }
        self._options = {name: text(value) for name, value in chosen.items() if value is not None}
        self._arguments = _native.tracer_arguments([*self._options.items()])
        self._name = text(os.path.basename(self.command[0]))

    def __repr__(self) -> str:
        options = (f", {name.replace('-', '_')}={value!r}" for name, value in self._options.items())
        return f"Program({self.command!r}{''.join(options)})"

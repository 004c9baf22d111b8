"""A job in a child process.

One that crashes or exhausts memory then takes nothing else with it, its peak memory is its own,
and that memory is free when it ends.
"""

from __future__ import annotations

import json
import os
import pickle
import signal
import sys
import threading

from .. import _native
from .._native import InputError, SimulationError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

START = "import sys; sys.path.append({!a}); from {} import main; main({!a})"


class CrashError(SimulationError):
    """The process ended without an outcome, so another try may succeed."""


class ProcessJob:
    """Calls a function that a module defines. Its document is what that returns."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        # Not above, since every child loads this file.
        import subprocess

        home, pipe = os.path.dirname(os.path.dirname(_native.__file__)), subprocess.PIPE
        code = START.format(home, __name__, pickle.dumps((function, arguments)))
        words = [sys.executable, "-P", "-c", code]
        try:
            child = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0)
        except OSError as error:
            raise CrashError(f"its process could not be run: {error}") from None
        # The child ends when this pipe closes, as it does however the parent dies.
        self._child, self._lifeline, child.stdin = child, child.stdin, None

    def wait(self, milliseconds: int) -> str | None:
        from subprocess import TimeoutExpired

        try:
            # With no time at all, nothing would be read.
            output, errors = self._child.communicate(timeout=max(milliseconds, 1) / 1000)
        except TimeoutExpired:
            return None
        if self._child.returncode == 0 and output:
            if isinstance(outcome := pickle.loads(output), str):
                return outcome
            raise outcome
        lines = errors.decode(errors="replace").strip().splitlines()
        said = [line for line in lines if not line.startswith("note:")][-1:]
        raise CrashError(": ".join([_ending(self._child.returncode), *said]))

    def stop(self) -> None:
        self._child.stdin = self._lifeline
        with self._child:
            self._child.kill()


def main(call: bytes) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    function, arguments = pickle.loads(call)
    with os.fdopen(os.dup(1), "wb") as answer:
        # What the function prints must not pass for its outcome.
        os.dup2(2, 1)
        try:
            pickle.dump(json.dumps(function(*arguments)), answer)
        except (InputError, SimulationError) as error:
            pickle.dump(error, answer)


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _ending(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process was killed, as happens when memory runs out"
    if status < 0:
        return f"its process died ({signal.strsignal(-status)})"
    return f"its process ended with status {status}"

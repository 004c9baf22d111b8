"""Measuring whole processes, and printing what was measured."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Measurement:
    cpu_seconds: float
    peak_bytes: int
    output: bytes

    @property
    def result(self) -> Any:
        return json.loads(self.output)


def parser_for(description: str | None, *, repeats: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if repeats:
        parser.add_argument("--repeats", type=positive, default=3, help="rounds; the best counts")
    return parser


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def default_run(*arguments: str | Path) -> list[str]:
    return [sys.executable, "-m", "cipherline", "run", *map(str, arguments), "--json"]


def cipherline_run(*arguments: str | Path) -> list[str]:
    """One cold pass, unless the arguments say otherwise, so that the work is known."""
    return default_run("--warmup", "0", "--instructions", "all", *arguments)


def fastest(commands: Sequence[Sequence[str]], repeats: int) -> list[Measurement]:
    """Each command's best run. They take turns, so that a busy spell hurts all alike."""
    rounds = [[measure(command) for command in commands] for _ in range(repeats)]
    return [min(runs, key=lambda run: run.cpu_seconds) for runs in zip(*rounds, strict=True)]


def measure(command: Sequence[str]) -> Measurement:
    """User and system time of the process and the children that it waited for."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(command, stdout=output, stderr=errors)
        except OSError as error:
            sys.exit(f"{command[0]}: {error.strerror}")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{shlex.join(command)} failed:\n{errors.read().decode(errors='replace')}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Measurement(usage.ru_utime + usage.ru_stime, peak_bytes, output.read())


def print_header(*names: str) -> None:
    """Starts a Markdown table."""
    print_row(*names)
    print("|---|" + "--:|" * (len(names) - 1))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)

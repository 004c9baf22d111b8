"""`-- PROGRAM ARG...`, and the options that choose which part of it is recorded."""

from __future__ import annotations

from .._native import InputError
from .._program import Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .options import Parser

COMMANDS = ("run", "compare", "trace")
OPTIONS = {
    "skip": ("N", "instructions to run before recording, such as 2G"),
    "start_at": ("SYMBOL", "record, or count --skip, from the first call of this function"),
    "length": ("N", "instructions to record, of all threads; the program is then stopped"),
    "every": ("N", "record a window of --length this often"),
    "windows": ("N", "stop after this many windows"),
    "l1_filter": ("SIZE", "leave out the hits of an L1 of this size, such as 32KiB"),
    "threads": ("N", "cores that its threads share (default: as many as they keep busy)"),
    "expect_status": ("N", "the exit status with which it has done its work (default: 0)"),
}
SWITCHES = {
    "parent_only": "record it although the work of its child processes is left out",
    "keep_arguments": "store its arguments, which may be secret",
}


def split(arguments: list[str]) -> tuple[list[str], list[str] | None]:
    """Takes off the program, so that none of its words is read as an option of ours."""
    if "--" not in arguments or arguments[0] not in COMMANDS:
        return arguments, None
    at = arguments.index("--")
    return arguments[:at], arguments[at + 1 :]


def add_options(parser: Parser) -> None:
    group = parser.add_argument_group("tracing a program, given last as -- PROGRAM ARG...")
    for name, (metavar, meaning) in OPTIONS.items():
        group.add_argument(_flag(name), metavar=metavar, help=meaning)
    for name, meaning in SWITCHES.items():
        group.add_argument(_flag(name), action="store_true", help=meaning)


def program_of(options: Namespace) -> Program | None:
    chosen = {name: getattr(options, name) for name in [*OPTIONS, *SWITCHES]}
    if options.program is not None:
        return Program(options.program, **chosen)
    for name, value in chosen.items():
        if value not in (None, False):
            raise InputError(f"{_flag(name)} applies only to a program, given after --")
    return None


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"

"""The `cipherline` command: its subcommands and its exit status."""

from __future__ import annotations

import io
import os
import signal
import sys
import warnings
from importlib import import_module

from .._forecast import Forecast
from .._native import VERSION, InputError, SimulationError
from .._warnings import ResultWarning
from . import program
from .options import Parser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .options import Commands

# The modules that declare commands, each named after its own or after what several share.
COMMANDS = [
    "run",
    "compare",
    "sweep",
    "choose",
    "report",
    "audit",
    "explain",
    "listing",
    "show",
    "traces",
    "new",
    "check",
    "attack",
    "faults",
    "vectors",
    "reproduce",
    "completion",
]
ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


class _Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP, which everything handles as it does Ctrl-C."""


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser, _ = make_parser(arguments[0] if arguments else None)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        # A table may hold a name or a sign that the locale lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _terminate)
    # The commands print these in their own way.
    warnings.simplefilter("ignore", ResultWarning)
    Forecast.is_always_wanted = True
    try:
        ours, traced = program.split(arguments)
        options = parser.parse_args(ours)
        options.program = traced
        options.execute(options)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except _Terminated as ending:
        return _fail("terminated", 128 + ending.args[0])
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error, 1)
    except MemoryError:
        return _fail("out of memory", 1)
    except SimulationError as error:
        return _fail(error, 1)
    return 0


def make_parser(chosen: str | None = None) -> tuple[Parser, Commands]:
    """Declaring every command would be a tenth of a short run, so a `chosen` one stands alone."""
    parser = Parser(prog="cipherline", description="The open workbench for secure memory.")
    parser.add_argument("--version", action="version", version=f"cipherline {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    parser.set_defaults(parsers=(parser, commands))
    for name in [chosen] if chosen in COMMANDS and chosen != "completion" else COMMANDS:
        import_module(f"{__name__}.{name}").declare(commands)
    return parser, commands


def _terminate(number: int, _: object) -> None:
    # `timeout` and Slurm may send it again, which must not cut the cleaning up short.
    for ending in ENDING_SIGNALS:
        signal.signal(ending, lambda *_: None)
    raise _Terminated(number)


def _fail(cause: object, status: int) -> int:
    print(f"cipherline: {cause}", file=sys.stderr)
    return status

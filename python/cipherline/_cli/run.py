"""`cipherline run`."""

from __future__ import annotations

import sys

from .._native import InputError
from .._run import simulate
from .._summaries import tables_of_run
from . import options as shared
from . import program
from .printing import print_json, print_tables, print_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def declare(commands: shared.Commands) -> None:
    about = "simulate one scheme on one workload"
    parser = commands.add_parser("run", help=about, description=about)
    parser.add_argument("workload", nargs="?", metavar="WORKLOAD", help=shared.WORKLOAD_HELP)
    for add in (shared.add_scheme, shared.add_machine, shared.add_run, shared.add_json):
        add(parser)
    program.add_options(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    traced = program.program_of(options)
    if (traced is None) == (options.workload is None):
        raise InputError("run needs either a WORKLOAD or, last, -- PROGRAM ARG...")
    label = options.scheme if sys.stderr.isatty() else None
    result = simulate(shared.choices_of(options), traced or options.workload, label)
    print_warnings([result])
    if options.json:
        print_json(result)
    else:
        print_tables(tables_of_run(result))

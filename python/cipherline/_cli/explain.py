"""`cipherline explain`."""

from __future__ import annotations

import os
import sys

from .._explain import explained
from . import options as shared
from .printing import print_json, print_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .._types import Document


def declare(commands: shared.Commands) -> None:
    about = "show the fetches and cipher steps of chosen misses, and their critical path"
    parser = commands.add_parser("explain", help=about, description=about)
    parser.add_argument("workload", metavar="WORKLOAD", help=shared.WORKLOAD_HELP)
    parser.add_argument(
        "--miss",
        action="append",
        metavar="typical|slowest|N",
        help="which miss, counted from 1; repeatable (default: typical,slowest)",
    )
    parser.add_argument("--out", metavar="DIR", help="folder for a figure and a Perfetto trace")
    for add in (shared.add_scheme, shared.add_machine, shared.add_run, shared.add_force):
        add(parser)
    shared.add_json(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    chosen, progress = shared.choices_of(options), sys.stderr.isatty()
    document = explained(
        chosen, options.workload, options.miss, options.out, options.force, progress
    )
    print_warnings([document])
    (print_json if options.json else _print_timelines)(document)
    if options.out is not None:
        for what, name in (("figure", "explain.png"), ("Perfetto trace", "explain.perfetto.json")):
            print(f"{what}: {os.path.join(options.out, name)}", file=sys.stderr)


def _print_timelines(document: Document) -> None:
    from rich.console import Console

    from .._explain.terminal import WIDTH, timelines

    console = Console()
    console.print(
        timelines(document, console.width if sys.stdout.isatty() else WIDTH), soft_wrap=True
    )

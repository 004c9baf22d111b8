"""`cipherline vectors`."""

from __future__ import annotations

import sys

from .._vectors import vectors
from . import options as shared
from .printing import print_json, print_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

DEFAULT_FOLDER = "cipherline-vectors"


def declare(commands: shared.Commands) -> None:
    about = "write keys, operations, stored bytes and tampering, as JSON and for $readmemh"
    parser = commands.add_parser("vectors", help=about, description=about)
    parser.add_argument("--scheme", required=True, metavar="NAME|FILE.toml")
    parser.add_argument(
        "--out", metavar="DIR", help=f"the folder (default: {DEFAULT_FOLDER}; none with --json)"
    )
    parser.add_argument("--operations", metavar="N", help="random operations (default: 400)")
    parser.add_argument("--size", metavar="BYTES", help="protected memory (default: 2MiB)")
    shared.add_force(parser)
    shared.add_campaign(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    out = options.out or (None if options.json else DEFAULT_FOLDER)
    document = vectors(
        options.scheme,
        out=out,
        operations=options.operations,
        size=options.size,
        **shared.campaign_of(options),
        force=options.force,
        progress=sys.stderr.isatty(),
    )
    print_warnings([document])
    if options.json:
        print_json(document)
    else:
        summary = (
            "{keys:,} keys, {operations:,} operations of which {overflows:,} overflow a counter,"
            " {memory:,} stored lines and {tampering:,} cases of tampering are in {0}"
        )
        print(summary.format(out, **document["counts"]))

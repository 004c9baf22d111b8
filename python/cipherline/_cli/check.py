"""`cipherline check`."""

from __future__ import annotations

import sys

from .._campaigns import check
from .._native import SimulationError
from . import options as shared
from .printing import print_json, print_table, print_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def declare(commands: shared.Commands) -> None:
    about = "take a scheme through the conformance suite that every built-in one passes"
    parser = commands.add_parser("check", help=about, description=about)
    parser.add_argument("--scheme", required=True, metavar="NAME|FILE.toml")
    shared.add_campaign(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    document = check(options.scheme, **shared.campaign_of(options), progress=sys.stderr.isatty())
    print_warnings([document])
    if options.json:
        print_json(document)
    else:
        print_table((it["case"], it["violation"] or "passes") for it in document["cases"])
    if not document["conforms"]:
        raise SimulationError(f"{document['scheme']} does not conform")

"""`cipherline show`."""

from __future__ import annotations

from .._catalog import show
from .._notebook import Table
from .._summaries import tables_of_scheme
from . import options as shared
from .printing import print_json, print_tables, print_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace


def declare(commands: shared.Commands) -> None:
    about = "show a scheme's settings, tree, storage and cipher demand, without simulating"
    parser = commands.add_parser("show", help=about, description=about)
    for add in (shared.add_scheme, shared.add_machine, shared.add_json):
        add(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    changes = dict(options.set)
    document = show(options.scheme, system=options.system, settings=changes, plugins=options.plugin)
    print_warnings([document])
    if options.json:
        print_json(document)
        return
    settings = document["settings"].items()
    own = Table((key, value) for key, value in settings if not key.startswith("run."))
    print_tables([own, *tables_of_scheme(document)])

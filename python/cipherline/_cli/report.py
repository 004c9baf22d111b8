"""`cipherline report`."""

from __future__ import annotations

from .._report import report
from . import options as shared
from .printing import print_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

FORMAT_VERSION = 1


def declare(commands: shared.Commands) -> None:
    about = "draw the figures of a sweep or a comparison, and put them on one page"
    parser = commands.add_parser("report", help=about, description=about)
    parser.add_argument("folder", metavar="DIR", help="the --out of a sweep or a comparison")
    parser.add_argument("--out", metavar="DIR", help="folder for the report (default: the same)")
    parser.add_argument(
        "--at",
        action="append",
        default=[],
        type=shared.assignment,
        metavar="KEY=VALUE",
        help="a varied setting's value in the figures that do not vary it",
    )
    shared.add_baseline(parser)
    shared.add_force(parser)
    shared.add_json(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    page = report(
        options.folder,
        out=options.out,
        at=dict(options.at),
        baseline=options.baseline,
        force=options.force,
    )
    if options.json:
        paths = {"report": str(page), "figures": str(page.with_name("figures"))}
        print_json({"format_version": FORMAT_VERSION, **paths})
    else:
        print(page)

"""`cipherline list`."""

from __future__ import annotations

from .._catalog import list_of
from .._guarantees import summary
from . import options as shared
from .printing import print_json, print_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .._types import Document


def declare(commands: shared.Commands) -> None:
    about = "list the schemes, systems, workloads, formats or settings"
    parser = commands.add_parser("list", help=about, description=about)
    parser.add_argument("kind", metavar="schemes|systems|workloads|formats|settings")
    shared.add_plugins(parser)
    shared.add_json(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    entries = list_of(options.kind, plugins=options.plugin)
    if options.json:
        print_json(entries)
    else:
        print_table(map(_row, entries))


def _row(entry: Document) -> list[str]:
    words = entry["description"]
    if "protects_against" in entry:
        words += f". Stops {summary(entry)}"
    if "refused" in entry:
        words += f". Cannot be built: {entry['refused']}"
    if choices := entry.get("choices"):
        words += f" [{' | '.join(choices)}]"
    if parameters := entry.get("parameters"):
        words += f" ({', '.join(p['name'] + '=' + p['default'] for p in parameters)})"
    return [entry["name"], *([entry["default"]] if "default" in entry else []), words]

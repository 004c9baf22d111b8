"""`cipherline verify` and `diff`."""

from __future__ import annotations

import re
import sys

from .._audit import diff, verify
from .._machine import printable, written
from .._native import SimulationError
from .._rows import some_of
from . import options as shared
from .printing import print_json, print_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .._types import Document

MOST_ROWS, MOST_NAMES = 40, 3
# For each run that differs, the first of these that did is shown.
HEADLINES = ("time_over_baseline", "normalized_time", "ipc", "simulated_ns", "traffic.")


def declare(commands: shared.Commands) -> None:
    about = "make a study's or a comparison's runs again, and name what differs"
    parser = commands.add_parser("verify", help=about, description=about)
    parser.add_argument("folder", metavar="DIR")
    meaning = "where its traces are (default: in or beside DIR, or here); repeatable"
    parser.add_argument("--traces", action="append", metavar="DIR", help=meaning)
    meaning = "make only so many runs again, or a share such as 10%%"
    parser.add_argument("--sample", metavar="N", help=meaning)
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="of the sample")
    for add in (shared.add_plugins, shared.add_jobs, shared.add_json):
        add(parser)
    parser.set_defaults(execute=_verify)

    about = "show the versions, inputs, settings and figures that differ between two folders"
    parser = commands.add_parser("diff", help=about, description=about)
    parser.add_argument("folders", nargs=2, metavar="DIR")
    shared.add_json(parser)
    parser.set_defaults(execute=_diff)


def _verify(options: Namespace) -> None:
    chosen = {name: getattr(options, name) for name in ("traces", "sample", "seed", "jobs")}
    found = verify(options.folder, **chosen, plugins=options.plugin, progress=sys.stderr.isatty())
    if options.json:
        print_json(found)
    else:
        sample = f", drawn with seed {options.seed}" * bool(found["sample"])
        print(f"{len(found['made_again']):,} of {found['runs']:,} runs were made again{sample}")
        lines = [f"  {label}" for label in found["made_again"] if sample]
        lines += [f"note: {note}" for note in found["notes"]]
        lines += [f"{it['kind']} {it['name']}: {it['message']}" for it in found["differences"]]
        print(*map(printable, lines + ["all agrees"] * found["agrees"]), sep="\n")
    if not found["agrees"]:
        names = some_of((it["name"] for it in found["differences"]), MOST_NAMES, "; ")
        raise SimulationError(printable(f"{options.folder} does not verify: {names}"))


def _diff(options: Namespace) -> None:
    found = diff(*options.folders)
    if options.json:
        print_json(found)
        return
    if not found["differs"]:
        print(f"the same in all {found['compared']:,} runs")
    first, second = options.folders
    for kind in ("versions", "inputs", "settings"):
        rows = [[*_change(it), _reach(it, found["compared"])] for it in found[kind]]
        _print(rows, (kind, first, second, "in" * any(row[-1] for row in rows)))
    folders = {"first": first, "second": second}
    _print([[it["run"], folders[it["only_in"]]] for it in found["runs"]], ("runs", "only in"))
    rows = [
        [it["run"], *_change(min(it["figures"], key=_prominence)), f"{len(it['figures']) - 1:,}"]
        for it in found["figures"]
    ]
    _print(rows, ("runs", "figure", first, second, "others that differ"))


def _print(rows: list[list[str]], header: tuple[str, ...]) -> None:
    if rows:
        print_table(([*map(printable, row)] for row in rows[:MOST_ROWS]), header)
        more = len(rows) - MOST_ROWS
        print(f"and {more:,} more, which --json lists\n" * (more > 0))


def _change(entry: Document) -> list[str]:
    values = [entry["first"], entry["second"]]
    words = [
        "-" if it is None else f"{it:.6g}" if type(it) is float else written(it) for it in values
    ]
    # Rounding, or a file's name without its content, would show them alike.
    words = [*map(str, values)] if words[0] == words[1] else words
    return [entry["name"], *(re.sub(r"\b([0-9a-f]{12})[0-9a-f]{52}\b", r"\1", it) for it in words)]


def _reach(entry: Document, compared: int) -> str:
    runs = entry.get("runs", [])
    return "all runs" if len(runs) == compared > 0 else some_of(runs, MOST_NAMES, "; ")


def _prominence(figure: Document) -> int:
    places = (at for at, start in enumerate(HEADLINES) if figure["name"].startswith(start))
    return next(places, len(HEADLINES))

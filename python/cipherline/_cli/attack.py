"""`cipherline attack`."""

from __future__ import annotations

import sys

from .._campaigns import attack, weaknesses
from .._guarantees import details, exponent
from .._native import InputError, SimulationError
from .._summaries import figure
from . import options as shared
from .printing import print_json, print_table, print_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from .._types import Document

LEGEND = """\
stopped: promised, and no trial succeeded.  N%: not promised, and so many trials succeeded.
late: caught only by a deferred check.  BROKEN: promised, yet it failed.  ?: neither is shown.
untested: promised up to a chance that takes more trials to test.  bounded: it bears that out."""


def declare(commands: shared.Commands) -> None:
    about = "attack the model of a scheme, and compare the outcomes with its promises"
    parser = commands.add_parser("attack", help=about, description=about)
    parser.add_argument("--scheme", metavar="NAME|FILE.toml", help="default: a matrix of all")
    parser.add_argument(
        "--weaknesses",
        action="store_true",
        help="try the known weaknesses on published and hardened schemes instead",
    )
    parser.add_argument("--trials", metavar="N", help="of each (default: 100; 10 of a weakness)")
    shared.add_campaign(parser)
    parser.set_defaults(execute=execute)


def execute(options: Namespace) -> None:
    choices: Document = shared.campaign_of(options)
    choices |= {"trials": options.trials, "progress": sys.stderr.isatty()}
    if options.weaknesses:
        if options.scheme is not None:
            raise InputError("--weaknesses chooses its own schemes; leave out --scheme")
        (print_json if options.json else _print_weaknesses)(weaknesses(**choices))
        return
    document = attack(options.scheme, **choices)
    print_warnings(document["schemes"])
    if options.json:
        print_json(document)
    elif options.scheme is None:
        header, *rows = matrix(document)
        print_table(rows, header, range(1, len(header)))
        print(f"\n{document['trials']:,} trials each.\n{LEGEND}")
        if document["refused"]:
            print(f"Left out, as they refuse these settings: {', '.join(document['refused'])}.")
    else:
        _print_campaign(document["schemes"][0])
    broken = [
        f"{campaign['scheme']} under {row['attack']}"
        for campaign in document["schemes"]
        for row in campaign["attacks"]
        if row["verdict"] == "broken"
    ]
    if broken:
        raise SimulationError(f"a promise is broken: {', '.join(broken)}")


def matrix(document: Document) -> list[list[str]]:
    """A header, and a row for each scheme."""
    rows = [["scheme", *(row["attack"] for row in document["schemes"][0]["attacks"])]]
    for campaign in document["schemes"]:
        cells = (_cell(row, campaign["trials"]) for row in campaign["attacks"])
        rows.append([campaign["scheme"], *cells])
    return rows


def _cell(row: Document, trials: int) -> str:
    share = row["successes"] / trials
    held = "ok" if row["attack"] == "honest" else "stopped"
    return {
        "holds": "late" if row["detected_late"] and row["goal"] == "corrupt" else held,
        "exposed": f"{share:.0%}" if 0.01 <= share <= 0.99 or share == 1 else f"{share:.2%}",
        "bounded": "bounded",
        "untested": "untested",
        "broken": "BROKEN",
        "unshown": "?",
    }[row["verdict"]]


def _print_campaign(campaign: Document) -> None:
    outcomes = list(campaign["attacks"][0]["outcomes"])
    rows = [
        (
            row["attack"],
            "yes" if row["promised"] else "no",
            row["verdict"],
            f"2^{exponent(row['bound'])}" if row["bound"] else "-",
            *(f"{count:,}" for count in row["outcomes"].values()),
            figure(row["accesses_to_detection"]["mean"], "{:.1f}"),
        )
        for row in campaign["attacks"]
    ]
    header = ("attack", "promised", "verdict", "bound", *outcomes, "accesses to detect")
    print_table(details(campaign))
    print()
    print_table(rows, header, range(3, len(header)))
    needed = [row["trials_needed"] for row in campaign["attacks"] if row["verdict"] == "untested"]
    if needed:
        print(f"\nuntested: it takes {max(needed):,} trials to test the bound.")


def _print_weaknesses(document: Document) -> None:
    def cells(variant: Document) -> tuple[str, str]:
        return variant["scheme"], f"{variant['successes']} of {document['trials']}"

    rows = [
        (row["weakness"], *cells(row["published"]), *cells(row["hardened"]), row["about"])
        for row in document["weaknesses"]
    ]
    print_table(rows, ("weakness", "published", "succeeded", "hardened", "succeeded", ""))
